// Buttons, keys, the address and the search.
const ZOOM_STEP = 1.5, MOST_MATCHES = 8, LEAST_DRAG = 5, PAN_STEP = 80;
let shown = 0, timer = null, isHeld = false, dragged = 0;

function show(wanted) {
  shown = Math.max(0, Math.min(lastStep, wanted));
  byId("slider").value = shown;
  byId("sought").hidden = true;
  byId("count").textContent = `Step ${shown} of ${lastStep}`;
  if (timer && shown === lastStep) togglePlay();
  for (const part of [markTree, showMove, showReason, showHeads, showToken]) part(shown);
  // Browsers refuse a flood of new addresses, so a held key or slider waits for its release.
  // A notebook's frame has no address of its own.
  if (!isHeld && window === top) history.replaceState(null, "", `#step=${shown}`);
}

// A move by the reader, which ends any playing.
function go(wanted) {
  if (timer) togglePlay();
  show(wanted);
}

function release() {
  if (!isHeld) return;
  isHeld = false;
  show(shown);
}

const showAddress = () => show(Number(/^#step=(\d+)$/.exec(location.hash)?.[1] ?? 0));

function togglePlay() {
  if (!timer && shown === lastStep) show(0);
  timer = timer ? clearInterval(timer) : setInterval(() => show(shown + 1), 450);
  byId("play").textContent = timer ? "Pause" : "Play";
}

function setWhole(isWhole) {
  byId("fit").checked = isWhole;
  showWhole(isWhole);
  show(shown);
}

function zoomBy(factor) {
  if (isOverview) return void (factor > 1 && setWhole(false));
  byId("fit").checked = false;
  setZoom(zoom * factor);
  keepInView(nodes[steps[shown].node]);
}

function showMatches() {
  const list = emptied("matches"), typed = byId("search").value.trim().normalize();
  const sought = typed.toLowerCase();
  if (!sought) return;
  const found = allNodes.filter((node) => fullName(node).toLowerCase().includes(sought));
  const likeness = (node) => (node.name === typed) + (node.name.toLowerCase() === sought);
  found.sort((a, b) => likeness(b) - likeness(a));
  for (const node of found.slice(0, MOST_MATCHES)) {
    const where = node.firstStep === undefined ? "never entered" : `step ${node.firstStep}`;
    add(list, "button", `${fullName(node)} (${where})`).onclick = () => {
      closeMatches();
      byId("search").focus(); // the chosen button has gone
      goTo(node);
    };
  }
  if (!found.length) add(list, "div", "No node has such a name.");
  if (found.length > MOST_MATCHES) add(list, "div", `… and ${found.length - MOST_MATCHES} more`);
}

function goTo(node) {
  if (node.firstStep !== undefined) return go(node.firstStep);
  go(shown);
  keepInView(node);
  add(byId("rings"), "circle", "", { class: "sought", cx: node.x, cy: node.y, r: 12 });
  const about = `${fullName(node)}${node.reward && ` (${rewardText(node)})`}`;
  byId("sought").textContent = `The walk never enters ${about}, which has the dashed ring. What follows is about step ${shown}.`;
  byId("sought").hidden = false;
}

function closeMatches() {
  byId("search").value = "";
  showMatches();
}

const actions = {
  first: () => go(0),
  back: () => go(shown - 1),
  play: togglePlay,
  next: () => go(shown + 1),
  last: () => go(lastStep),
  wrong: () => go(wrong.step),
  smaller: () => zoomBy(1 / ZOOM_STEP),
  larger: () => zoomBy(ZOOM_STEP),
};
const keys = { Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "next", End: "last" };
const zoomKeys = { "-": "smaller", "+": "larger", "=": "larger" };
const panKeys = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function actionFor(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return undefined;
  if (event.key === " " && event.target.matches("button, [type=checkbox]")) return undefined;
  if (event.target === byId("search") && event.target.value) return undefined;
  if (event.shiftKey && panKeys[event.key]) return () => view.scrollBy(...panKeys[event.key].map((x) => PAN_STEP * x));
  if (event.target !== byId("search")) return actions[keys[event.key] ?? zoomKeys[event.key]];
  return actions[keys[event.key]];
}

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
document.onkeydown = (event) => {
  if (event.key === "Enter" && event.target === byId("search")) byId("matches").querySelector("button")?.click();
  if (event.key === "Enter" && event.target.matches("[type=checkbox]")) event.target.click();
  if (event.key === "Escape") closeMatches();
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  isHeld = event.repeat;
  action();
};
byId("slider").onpointerdown = () => (isHeld = true);
document.onkeyup = document.onpointerup = document.onpointercancel = release;
byId("slider").oninput = (event) => go(Number(event.target.value));
byId("search").oninput = showMatches;
byId("fit").onchange = ({ target }) => setWhole(target.checked);
byId("whole-names").onchange = () => {
  drawTree();
  setWhole(byId("fit").checked);
};
drawing.onclick = (event) => {
  const node = dragged < LEAST_DRAG && nodeAt(event);
  if (node) goTo(node);
};
window.onresize = () => byId("fit").checked && setWhole(true);
window.onhashchange = showAddress;
view.onpointerdown = () => (dragged = 0);
view.onpointermove = (event) => {
  if (event.pointerType !== "mouse" || event.buttons !== 1 || event.target === view) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  view.scrollBy(-event.movementX, -event.movementY);
};
view.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  if (isOverview) return zoomBy(Math.exp(-event.deltaY));
  const { left, top } = view.getBoundingClientRect();
  byId("fit").checked = false;
  setZoom(zoom * Math.exp(-event.deltaY / 200), event.clientX - left, event.clientY - top);
};

document.title = byId("title").textContent = walk.title;
const verdict = wrong ? `leaves the teacher's walk at step ${wrong.step}` : "matches the teacher";
byId("origin").textContent = walk.origin;
byId("model").textContent = `${walk.model} · ${allNodes.length} node${allNodes.length > 1 ? "s" : ""} · ${verdict}`;
byId("described").textContent = searchText();
byId("text").hidden = !text;
byId("key").textContent = walk.key;
byId("answer").textContent = answerText();
byId("slider").max = lastStep;
if (wrong) {
  byId("wrong").hidden = byId("wrong-mark").hidden = false;
  byId("wrong-mark").style.left = `calc(8px + (100% - 16px) * ${wrong.step / (lastStep || 1)})`; // the thumb is 16px wide
}
drawTree();
byId("whole-names").parentNode.hidden = allNodes.every((node) => node.caption === fullName(node));
showAddress();
