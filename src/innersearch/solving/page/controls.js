// Buttons, keys, the address and the search.
const ZOOM_STEP = 1.5, MOST_MATCHES = 8;
let shown = 0, timer = null, isHeld = false;

function show(wanted) {
  shown = Math.max(0, Math.min(lastStep, wanted));
  byId("slider").value = shown;
  byId("count").textContent = `Step ${shown} of ${lastStep}`;
  if (timer && shown === lastStep) togglePlay();
  for (const part of [markTree, showMove, showReason, showHeads, showToken]) part(shown);
  // Browsers refuse a flood of new addresses, so a held key or slider waits for its release.
  if (!isHeld) history.replaceState(null, "", `#step=${shown}`);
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

function zoomTo(wanted, isWhole = false) {
  byId("fit").checked = isWhole;
  setZoom(wanted);
  keepInView(nodes[steps[shown].node]);
}

function showMatches() {
  const list = emptied("matches"), typed = byId("search").value.trim().normalize();
  const text = typed.toLowerCase();
  if (!text) return;
  const found = allNodes.filter((node) => fullName(node).toLowerCase().includes(text));
  const likeness = (node) => (node.name === typed) + (node.name.toLowerCase() === text);
  found.sort((a, b) => likeness(b) - likeness(a));
  for (const node of found.slice(0, MOST_MATCHES)) {
    const where = node.firstStep === undefined ? "never entered" : `step ${node.firstStep}`;
    add(list, "button", `${fullName(node)} (${where})`).onclick = () => goTo(node);
  }
  if (!found.length) add(list, "div", "No node has such a name.");
  if (found.length > MOST_MATCHES) add(list, "div", `… and ${found.length - MOST_MATCHES} more`);
}

function goTo(node) {
  // The list of matches stays open, since it says that the node is never entered.
  if (node.firstStep === undefined) return keepInView(node);
  byId("search").value = "";
  showMatches();
  show(node.firstStep);
}

const actions = {
  first: () => show(0),
  back: () => show(shown - 1),
  play: togglePlay,
  next: () => show(shown + 1),
  last: () => show(lastStep),
  wrong: () => show(wrong.step),
  smaller: () => zoomTo(zoom / ZOOM_STEP),
  larger: () => zoomTo(zoom * ZOOM_STEP),
};
const keys = { Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "next", End: "last" };
const zoomKeys = { "-": "smaller", "+": "larger", "=": "larger" };

function actionFor(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return undefined;
  if (event.target !== byId("search")) return actions[keys[event.key] ?? zoomKeys[event.key]];
  return event.target.value ? undefined : actions[keys[event.key]];
}

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
document.onkeydown = (event) => {
  if (event.key === "Enter" && event.target === byId("search")) byId("matches").querySelector("button")?.click();
  if (event.key === "Enter" && event.target === byId("fit")) event.target.click();
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  isHeld = event.repeat;
  action();
};
document.onkeyup = (event) => {
  if (actionFor(event)) event.preventDefault(); // or Space would press the focused button too
  release();
};
byId("slider").onpointerdown = () => (isHeld = true);
document.onpointerup = document.onpointercancel = release;
byId("slider").oninput = (event) => show(Number(event.target.value));
byId("search").oninput = showMatches;
byId("fit").onchange = ({ target }) => zoomTo(target.checked ? fittingZoom() : 1, target.checked);
window.onhashchange = showAddress;
view.onpointermove = (event) => {
  if (event.pointerType === "mouse" && event.buttons === 1 && event.target !== view) view.scrollBy(-event.movementX, -event.movementY);
};
view.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const { left, top } = view.getBoundingClientRect();
  byId("fit").checked = false;
  setZoom(zoom * Math.exp(-event.deltaY / 200), event.clientX - left, event.clientY - top);
};

document.title = byId("title").textContent = walk.title;
const verdict = wrong ? `leaves the teacher's walk at step ${wrong.step}` : "matches the teacher";
byId("model").textContent = byId("about").title = `${allNodes.length} nodes · ${verdict} · ${walk.model}`;
byId("slider").max = lastStep;
if (wrong) {
  byId("wrong").hidden = false;
  byId("wrong").style.left = `calc(8px + (100% - 16px) * ${wrong.step / lastStep})`; // the thumb is 16px wide
}
drawTree();
showAddress();
