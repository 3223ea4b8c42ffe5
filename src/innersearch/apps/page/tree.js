// The drawing of the tree, and the view of it.
const ROW = matchMedia("(pointer: coarse)").matches ? 44 : 26;
const LETTER = 7.5, LONGEST_CAPTION = 26, LARGEST_ZOOM = 3, SMALLEST_LEGIBLE = 0.7, MARGIN = 16;
const view = byId("view"), drawing = byId("tree"), size = { width: 0, height: 0 };
const FINGER = 22; // how far from a node a tap may land, in pixels
let zoom = 1, isOverview = false;

// Long names lose the start that all siblings share. Those that still look alike stay whole.
function captions(family) {
  const names = family.map((node) => [...fullName(node)]);
  if (byId("whole-names").checked) return family.map(fullName);
  let shared = 0;
  const isShared = (place) => names.every((name) => place < name.length && name[place] === names[0][place]);
  while (names.length > 1 && isShared(shared)) shared += 1;
  const cut = names.map((name) => {
    if (name.length <= LONGEST_CAPTION) return name.join("");
    const kept = shared > 12 ? [...name.slice(0, 6), "…", ...name.slice(shared - 4)] : name;
    return kept.length > LONGEST_CAPTION ? kept.slice(0, LONGEST_CAPTION - 1).join("") + "…" : kept.join("");
  });
  const uses = new Map();
  for (const caption of cut) uses.set(caption, (uses.get(caption) ?? 0) + 1);
  return cut.map((caption, index) => (uses.get(caption) > 1 ? names[index].join("") : caption));
}

// Leaves take rows in the order of their rewards, and a parent sits beside its best child.
function layOut() {
  for (const family of [[nodes[1]], ...allNodes.map((node) => node.children)])
    captions(family).forEach((caption, index) => (family[index].caption = caption));
  const waiting = [nodes[1]], columnWidths = [];
  let rows = 0;
  while (waiting.length) {
    const node = waiting.pop();
    node.depth = nodes[node.parent] ? nodes[node.parent].depth + 1 : 0;
    node.y = 30 + ROW * rows;
    columnWidths[node.depth] = Math.max(columnWidths[node.depth] ?? 0, 44 + LETTER * node.caption.length);
    if (!node.children.length) rows += 1;
    for (const child of [...node.children].reverse()) waiting.push(child);
  }
  const starts = [24];
  for (const width of columnWidths) starts.push(starts.at(-1) + width);
  for (const node of allNodes) node.x = starts[node.depth];
  Object.assign(size, { width: starts.at(-1), height: 40 + ROW * rows });
  if (!isOverview) return;
  // Rows and columns each fill the view, so that the shape shows however many leaves there are.
  const { clientWidth: width, clientHeight: height } = view;
  for (const node of allNodes) {
    node.x = MARGIN + ((width - 2 * MARGIN) * node.depth) / columnWidths.length;
    node.y = MARGIN + ((height - 2 * MARGIN) * (node.y - 30)) / ROW / Math.max(rows - 1, 1);
  }
  Object.assign(size, { width, height });
}

function drawTree() {
  layOut();
  emptied("tree").classList.toggle("overview", isOverview);
  // Deep and low nodes first, so that a node and the path to it lie above other edges.
  for (const node of [...allNodes].sort((a, b) => b.depth - a.depth || b.y - a.y)) {
    const { x, y } = node, parent = nodes[node.parent], group = add(drawing, "g");
    add(group, "title", [fullName(node), rewardText(node)].filter(Boolean).join("\n"));
    if (parent) add(group, "path", "", { d: `M${parent.x} ${parent.y}V${y}H${x}` });
    if (node === goal) add(group, "rect", "", { x: x - 10, y: y - 10, width: 20, height: 20 });
    add(group, "circle", "", { cx: x, cy: y, r: 4 });
    const isCramped = isOverview && x > size.width / 2;
    const side = isCramped ? { x: x - 18, "text-anchor": "end" } : { x: x + 18 };
    add(group, "text", node.caption, { ...side, y: y + (node.children.length ? -5 : 4) });
    Object.assign(node, { drawn: group, marks: "" });
  }
  add(drawing, "g", "", { id: "rings" });
  drawing.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  setZoom(Math.max(1, Math.min(1.6, view.clientWidth / size.width, view.clientHeight / size.height)), 0, 0);
}

// A tree that would be too small to read is drawn without its names.
function showWhole(isWhole) {
  if (isOverview) {
    isOverview = false;
    drawTree();
  }
  isOverview = isWhole && fittingZoom() < SMALLEST_LEGIBLE;
  view.style.overflow = isOverview ? "hidden" : "";
  if (isOverview) drawTree();
  setZoom(isWhole ? fittingZoom() : 1);
}

function markTree(step) {
  const current = nodes[steps[step].node], path = new Set();
  for (let node = current; node; node = nodes[node.parent]) path.add(node);
  for (const node of allNodes) {
    const marks = {
      node: true,
      seen: node.firstStep <= step,
      path: path.has(node),
      current: node === current,
      goal: node === goal,
      solution: path.has(node) && current === goal && !wrong,
    };
    const names = Object.keys(marks).filter((name) => marks[name]).join(" ");
    if (node.marks !== names) node.drawn.setAttribute("class", (node.marks = names));
  }
  if (isOverview) drawing.append(...[...path].reverse().map((node) => node.drawn), byId("rings"));
  keepInView(current);
}

// The node whose mark or name lies nearest to a click, if any is near.
function nodeAt({ clientX, clientY }) {
  const { left, top } = drawing.getBoundingClientRect();
  const x = (clientX - left) / zoom, y = (clientY - top) / zoom;
  const end = (node) => node.x + (isOverview ? 0 : 18 + LETTER * node.caption.length);
  const distance = (node) => Math.hypot(Math.max(node.x - x, 0, x - end(node)), node.y - y);
  const nearest = allNodes.reduce((best, node) => (distance(node) < distance(best) ? node : best));
  return zoom * distance(nearest) <= FINGER ? nearest : undefined;
}

function keepInView(node) {
  if (!node) return;
  const x = zoom * node.x, y = zoom * node.y;
  const room = Math.min(zoom * (30 + LETTER * node.caption.length), view.clientWidth - 60);
  if (x < view.scrollLeft + 20 || x + room > view.scrollLeft + view.clientWidth)
    view.scrollLeft = x - (view.clientWidth - room) / 2;
  if (y < view.scrollTop + 30 || y > view.scrollTop + view.clientHeight - 30)
    view.scrollTop = y - view.clientHeight / 2;
}

const fittingZoom = () => Math.min(1, view.clientWidth / size.width, view.clientHeight / size.height);

// The point (x, y) of the view stays where it is.
function setZoom(wanted, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  const { scrollLeft, scrollTop } = view, before = zoom;
  zoom = Math.max(Math.min(fittingZoom(), 0.5), Math.min(LARGEST_ZOOM, wanted));
  drawing.setAttribute("width", zoom * size.width);
  drawing.setAttribute("height", zoom * size.height);
  view.scrollTo(((scrollLeft + x) * zoom) / before - x, ((scrollTop + y) * zoom) / before - y);
}
