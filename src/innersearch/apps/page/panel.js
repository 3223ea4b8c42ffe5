// The panel beside the tree: the move, its reason, the heads and the token.
const COLOURS = ["#0173b2", "#de8f05", "#029e73", "#cc78bc", "#222222", "#d52020", "#7a4b00"];
const DASHES = ["none", "5 3", "1.5 2.5"]; // with the colours, 21 heads look different
const MOST_CANDIDATES = matchMedia("(max-width: 700px)").matches ? 4 : 12;
const STANDS_OUT = 0.51; // of a head's attention, so that two equal sources do not

function moveText(step, id) {
  if (!id) return "Stop";
  if (!step) return `Start at ${nameOf(id)}`;
  const from = steps[step - 1].node;
  if (nodes[id]?.parent === from) return `Forward to ${nameOf(id)}`;
  return `${!walk.over_tree && nodes[from]?.parent === id ? "Back" : "Jump"} to ${nameOf(id)}`;
}

function showMove(step) {
  const id = steps[step].node, node = nodes[id], isOff = wrong !== null && step >= wrong.step;
  byId("move").textContent = moveText(step, id);
  byId("move").className = isOff ? "wrong" : "";
  const facts = [node?.label, node?.reward && `reward ${node.reward}`, goal && node === goal && "the goal"];
  byId("label").textContent = facts.filter(Boolean).join(" · ");
  byId("verdict").textContent = isOff ? verdictText(step) : "";
  byId("ending").textContent = step === lastStep ? endingText() : "";
}

function endingText() {
  const end = walk.ending || (walk.finished ? "The walk has ended." : "The walk was cut off, since it did not end.");
  if (!goal) return walk.has_goal_test ? `${end} It found no goal.` : end;
  return `${end} It ${nodes[steps[lastStep].node] === goal ? "has reached" : "missed"} the goal, ${goal.name}.`;
}

function tieText(ours, theirs) {
  const compete = ours && theirs && (walk.over_tree || ours.parent === theirs.parent);
  if (!compete || !ours.tied || !theirs.tied || Number(ours.reward) !== Number(theirs.reward)) return "";
  return ` Their rewards are tied. The tie was broken by the order of the input, which puts ${[ours, theirs].sort(byRank)[0].name} first, and the model was given that order as ranks.`;
}

function verdictText(step) {
  if (step > wrong.step) return `Off the teacher's walk since step ${wrong.step}.`;
  const ours = moveText(step, steps[step].node), theirs = moveText(step, wrong.teacher);
  if (ours === theirs) return "The first wrong step. The teacher makes this move too, but the token names a wrong parent.";
  const tie = tieText(nodes[steps[step].node], nodes[wrong.teacher]);
  return `The first wrong step. The model: ${ours}. The teacher: ${theirs}.${tie}`;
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
  if (!step) {
    const isWritten = Object.keys(steps[0].heads).length > 0; // as by a language model
    byId("why").textContent = isWritten ? "The model wrote this word." : "The first token is given.";
    return;
  }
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

function addRing(parent, index, place) {
  const style = `stroke: ${COLOURS[index % COLOURS.length]}; stroke-dasharray: ${DASHES[index % DASHES.length]}`;
  add(parent, "circle", "", { class: "ring", style, ...place });
}

function showHeads(step) {
  const heads = emptied("heads"), rings = emptied("rings"), ringsAt = new Map();
  walk.heads.forEach(({ name, purpose, on_edge: onEdge }, index) => {
    const box = add(heads, "div", "", { class: "head", "data-head": name });
    addRing(box.appendChild(document.createElementNS(drawing.namespaceURI, "svg")), index, { cx: 10, cy: 10, r: 8 });
    add(box, "b", name);
    if (step && onEdge) add(box, "span", `, for the edge into ${nameOf(steps[step - 1].node)}`);
    if (purpose) add(box, "div", purpose, { class: "purpose" });
    if (!step) return;
    const { reads, sources } = steps[step].heads[name];
    add(box, "div", `It read ${reads}.`, { class: "reads" });
    if (!(sources[0]?.at(-1) > STANDS_OUT)) return;
    for (const [id, visits, lastVisit, weight] of sources) {
      const node = nodes[id];
      add(box, "div", `${percent(weight)} on ${sourceText(id, visits, lastVisit)}`, { class: "source" });
      if (!node || weight <= 0.15) continue;
      ringsAt.set(node, (ringsAt.get(node) ?? 0) + 1);
      addRing(rings, index, { cx: node.x, cy: node.y, r: 7 + 3 * ringsAt.get(node), opacity: weight });
    }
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
