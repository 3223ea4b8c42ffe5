"use strict";
// Names only ever reach the page through textContent.
const byId = (id) => document.getElementById(id);
const { title, model, nodes, memory, steps, firstWrong } = JSON.parse(byId("data").textContent);
const ROW = 26, LONGEST_NAME = 24;
const COLOURS = ["#0173b2", "#de8f05", "#029e73", "#cc78bc", "#d55e00", "#56b4e9"];
let step = 0, timer = null;

function add(parent, tag, text = "", attributes = {}) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  element.textContent = text;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

const nameOf = (id) => nodes[id]?.name ?? (id ? "(no node)" : "(dummy)");
const shorten = (text) => (text.length > LONGEST_NAME ? text.slice(0, LONGEST_NAME - 1) + "…" : text);

// Leaves take rows in the order of the search, and a parent sits beside its best child.
function drawTree() {
  const caption = (node) => shorten(node.label ? `${node.name}: ${node.label}` : node.name);
  const column = 48 + 6 * nodes.reduce((most, n) => Math.max(most, n ? caption(n).length : 0), 6);
  const waiting = [1];
  let rows = 0, width = 0;
  while (waiting.length) {
    const node = nodes[waiting.pop()], parent = nodes[node.parent];
    node.x = parent ? parent.x + column : 24;
    node.y = 30 + ROW * rows;
    width = Math.max(width, node.x + column);
    if (!node.children.length) rows += 1;
    for (const child of [...node.children].reverse()) waiting.push(child);

    node.drawn = add(byId("tree"), "g");
    byId("tree").prepend(node.drawn); // so that a node lies above its children's edges
    const reward = node.reward && `reward ${node.reward}`;
    add(node.drawn, "title", [node.name, node.label, reward].filter(Boolean).join("\n"));
    if (parent) add(node.drawn, "path", "", { d: `M${parent.x} ${parent.y}V${node.y}H${node.x}` });
    add(node.drawn, "circle", "", { cx: node.x, cy: node.y, r: 4 });
    add(node.drawn, "text", caption(node), { x: node.x + 18, y: node.y + (node.children.length ? -5 : 4) });
    node.drawn.onclick = () => node.firstStep !== undefined && show(node.firstStep);
  }
  add(byId("tree"), "g", "", { id: "rings" });
  const height = 40 + ROW * rows;
  for (const [name, value] of Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` }))
    byId("tree").setAttribute(name, value);
  steps.forEach(({ node }, index) => nodes[node] && (nodes[node].firstStep ??= index));
}

function showTree() {
  const current = nodes[steps[step].node], path = new Set();
  for (let node = current; node; node = nodes[node.parent]) path.add(node);
  for (const node of nodes.slice(1)) {
    const marks = ["node", node.firstStep <= step && "seen", path.has(node) && "path", node === current && "current"];
    const names = marks.filter(Boolean).join(" ");
    if (node.drawn.getAttribute("class") !== names) node.drawn.setAttribute("class", names);
  }
  const view = byId("view");
  if (!current) return;
  if (current.x < view.scrollLeft + 20 || current.x > view.scrollLeft + view.clientWidth - 160)
    view.scrollLeft = current.x - view.clientWidth / 2;
  if (current.y < view.scrollTop + 30 || current.y > view.scrollTop + view.clientHeight - 30)
    view.scrollTop = current.y - view.clientHeight / 2;
}

function showToken() {
  byId("token").replaceChildren();
  for (const [register, value] of Object.entries(steps[step].token)) {
    add(byId("token"), "dt", register);
    const cell = add(byId("token"), "dd", Array.isArray(value) ? nameOf(value[0]) : value);
    if (!Array.isArray(value)) continue;
    const strip = add(cell, "div", "", { class: "signs", title: "The sign of each coordinate" });
    for (const digit of value[1])
      for (const bit of [8, 4, 2, 1]) add(strip, "i", "", { class: parseInt(digit, 16) & bit ? "plus" : "" });
  }
}

function showHeads() {
  byId("heads").replaceChildren();
  byId("rings").replaceChildren();
  if (!step) add(byId("heads"), "p", "The first token is given.");
  Object.entries(steps[step].heads).forEach(([head, sources], index) => {
    const colour = COLOURS[index % COLOURS.length];
    const box = add(byId("heads"), "div", "", { class: "head", style: `color: ${colour}` });
    add(box, "b", head === "visited" ? `visited: ${nameOf(steps[step - 1].node)}?` : head);
    let rest = 1;
    for (const [source, weight] of sources) {
      const state = source - memory.length, id = state < 0 ? memory[source] : steps[state]?.node;
      const what = state < 0 ? `edge ${nameOf(nodes[id].parent)} → ${nameOf(id)}` : `step ${state}, at ${nameOf(id)}`;
      add(box, "div", `${Math.round(100 * weight)}%  ${what}`);
      rest -= weight;
      if (nodes[id] && weight > 0.15)
        add(byId("rings"), "circle", "", { cx: nodes[id].x, cy: nodes[id].y, r: 9 + 2.5 * index, stroke: colour, opacity: weight });
    }
    if (rest > 0.01) add(box, "div", `${Math.round(100 * rest)}%  spread over other tokens`);
  });
}

function show(wanted) {
  step = Math.max(0, Math.min(steps.length - 1, wanted));
  const id = steps[step].node, node = nodes[id], wrong = firstWrong !== null && step >= firstWrong;
  const verb = !step ? "Start at" : nodes[steps[step - 1].node]?.parent === id ? "Back to" : "Forward to";
  byId("move").textContent = `${verb} ${nameOf(id)}` + (wrong ? " (off the teacher's walk)" : "");
  byId("move").className = wrong ? "wrong" : "";
  byId("label").textContent = [node?.label, node?.reward && `reward ${node.reward}`].filter(Boolean).join(" · ");
  byId("slider").value = step;
  byId("count").textContent = `Step ${step} of ${steps.length - 1}`;
  if (timer && step === steps.length - 1) togglePlay();
  showTree();
  showToken();
  showHeads();
}

function togglePlay() {
  if (!timer && step === steps.length - 1) show(0);
  timer = timer ? clearInterval(timer) : setInterval(() => show(step + 1), 450);
  byId("play").textContent = timer ? "Pause" : "Play";
}

const actions = {
  first: () => show(0),
  back: () => show(step - 1),
  play: togglePlay,
  next: () => show(step + 1),
  last: () => show(Infinity),
};
const keys = { Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "next", End: "last" };
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
document.onkeydown = (event) => {
  const pressesControl = event.key === " " && event.target.matches("button, #fit");
  if (!keys[event.key] || pressesControl || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[keys[event.key]]();
};
byId("slider").max = steps.length - 1;
byId("slider").oninput = (event) => show(Number(event.target.value));
byId("fit").onchange = (event) => {
  byId("view").classList.toggle("fit", event.target.checked);
  showTree();
};
document.title = byId("title").textContent = title;
const verdict = firstWrong === null ? "matches the teacher" : `leaves the teacher's walk at step ${firstWrong}`;
byId("model").textContent = `${nodes.length - 1} nodes · ${model} · ${verdict}`;
drawTree();
show(0);
