// The panel beside the tree: the move, its reason, the heads and the token.
const COLOURS = ["#0173b2", "#de8f05", "#029e73", "#cc78bc", "#d55e00", "#56b4e9"];
const MOST_CANDIDATES = matchMedia("(max-width: 700px)").matches ? 4 : 12;
const STANDS_OUT = 0.51; // of a head's attention, so that two equal sources do not

function isReturn(step, id) {
  return !walk.over_tree && nodes[steps[step - 1].node]?.parent === id;
}

function moveText(step, id) {
  if (!id) return "Stop";
  if (!step) return `Start at ${nameOf(id)}`;
  if (walk.over_tree && nodes[id]?.parent !== steps[step - 1].node) return `Jump to ${nameOf(id)}`;
  return `${isReturn(step, id) ? "Back" : "Forward"} to ${nameOf(id)}`;
}

function showMove(step) {
  const id = steps[step].node, node = nodes[id], isOff = wrong !== null && step >= wrong.step;
  byId("move").textContent = moveText(step, id);
  byId("move").className = isOff ? "wrong" : "";
  const facts = [node?.label, node?.reward && `reward ${node.reward}`, goal && node === goal && "the goal"];
  byId("label").textContent = facts.filter(Boolean).join(" · ");
  byId("verdict").textContent = isOff ? verdictText(step) : step === lastStep ? walk.ending : "";
}

function verdictText(step) {
  if (step > wrong.step) return `Off the teacher's walk since step ${wrong.step}.`;
  const ours = moveText(step, steps[step].node), theirs = moveText(step, wrong.teacher);
  if (ours === theirs) return "The first wrong step. The teacher makes this move too, but the token names a wrong parent.";
  return `The first wrong step. The model: ${ours}. The teacher: ${theirs}.`;
}

// In best-first search they are all open nodes, shown with the chosen one's visited siblings.
function candidatesAt(step) {
  if (!walk.over_tree) return nodes[steps[step - 1].node]?.children ?? [];
  const chosen = nodes[steps[step].node];
  const isOpen = (node) => nodes[node.parent]?.firstStep < step && !(node.firstStep < step);
  return allNodes.filter((node) => isOpen(node) || node.parent === chosen?.parent).sort(byRank);
}

function reasonText(step, candidates, best) {
  const from = nameOf(steps[step - 1].node), chosen = nodes[steps[step].node];
  if (!best && walk.over_tree) return "No unvisited node is left.";
  if (!best && !candidates.length)
    return `${from} has no ${walk.is_generated ? "new " : ""}children, so none is left to visit.`;
  if (!best) return `Every child of ${from} has been visited, so none is left.`;
  const which = walk.over_tree ? "unvisited node below a visited one" : `unvisited child of ${from}`;
  if (chosen !== best) return `The best ${which} was ${best.name}.`;
  if (!best.reward) return `It is the first ${which}. Nodes without a reward keep their order.`;
  return `It is the best ${which}.` + (best.tied ? " Of tied nodes, the one listed first wins." : "");
}

function showReason(step) {
  const list = emptied("candidates");
  if (!step) return void (byId("why").textContent = "The first token is given.");
  const candidates = candidatesAt(step), chosen = nodes[steps[step].node];
  const best = candidates.find((node) => !(node.firstStep < step));
  byId("why").textContent = reasonText(step, candidates, best);
  const around = best ? candidates.indexOf(best) - MOST_CANDIDATES / 2 : Infinity;
  const start = Math.max(0, Math.min(around, candidates.length - MOST_CANDIDATES));
  if (start) add(list, "li", `… and ${start} visited before these`);
  for (const node of candidates.slice(start, start + MOST_CANDIDATES)) {
    const kind = node === chosen ? "chosen" : node.firstStep < step ? "visited" : "waiting";
    const row = add(list, "li", "", { class: kind });
    add(row, "span", fullName(node));
    add(row, "span", (node.reward || "no reward") + (node.tied ? " (tied)" : ""), { class: "reward" });
  }
  const rest = candidates.length - start - MOST_CANDIDATES;
  if (rest > 0) add(list, "li", `… and ${rest} more`);
}

const percent = (share) => `${Math.round(100 * share)}%`;

function sourceText(id, visits, lastVisit) {
  if (!visits) return `the edge ${nameOf(nodes[id]?.parent)} → ${nameOf(id)}`;
  return visits > 1 ? `the ${visits} steps at ${nameOf(id)}` : `step ${lastVisit}, at ${nameOf(id)}`;
}

function showHeads(step) {
  const heads = emptied("heads"), rings = emptied("rings");
  const names = Object.keys(walk.purposes);
  names.forEach((head, index) => {
    const colour = COLOURS[index % COLOURS.length];
    const box = add(heads, "div", "", { class: "head", "data-head": head, style: `border-color: ${colour}` });
    add(box, "b", head);
    if (step && index < walk.edge_heads) add(box, "span", `, for the edge into ${nameOf(steps[step - 1].node)}`);
    add(box, "div", walk.purposes[head], { class: "purpose" });
    if (!step) return;
    const { sources, on_edges: onEdges } = steps[step].heads[head];
    if (!(sources[0]?.at(-1) > STANDS_OUT))
      return void add(box, "div", `No node stands out. Edges get ${percent(onEdges)}, and steps ${percent(1 - onEdges)}.`);
    let rest = 1;
    for (const [id, visits, lastVisit, weight] of sources) {
      const node = nodes[id];
      add(box, "div", `${percent(weight)} on ${sourceText(id, visits, lastVisit)}`);
      rest -= weight;
      if (node && weight > 0.15)
        add(rings, "circle", "", { class: "ring", cx: node.x, cy: node.y, r: 9 + 2.5 * index, style: `stroke: ${colour}`, opacity: weight });
    }
    if (rest > 0.01) add(box, "div", `${percent(rest)} on other tokens`);
  });
}

function showToken(step) {
  const list = emptied("token");
  for (const [register, value] of Object.entries(steps[step].token)) {
    add(list, "dt", register);
    const cell = add(list, "dd", Array.isArray(value) ? nameOf(value[0]) : value);
    if (!Array.isArray(value)) continue;
    const strip = add(cell, "div", "", { class: "signs", title: "The sign of each coordinate" });
    for (const digit of value[1])
      for (const bit of [8, 4, 2, 1]) add(strip, "i", "", { class: parseInt(digit, 16) & bit ? "plus" : "" });
  }
}
