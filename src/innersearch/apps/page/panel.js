// The panel beside the tree: the move, and its reason or its mistake.
const MOST_CANDIDATES = matchMedia("(max-width: 700px)").matches ? 4 : 12;
const LONGEST_PATH = 12; // in the header; the tree shows any path whole
const MISTAKES = {
  "early stop": "The model stopped before the end of the walk.",
  "no stop": "The model went on where the walk ends.",
  "illegal move": "That node is neither a child nor the parent of the current one.",
  "early return": "The model went back to the parent too soon.",
  revisit: "The model entered a node again.",
  "wrong node": "It is not that node's turn.",
  "wrong record": "Besides its move, a token notes where the search stands, and this one's note differs from the teacher's.",
};
const isOff = (step) => wrong !== null && step >= wrong.step;

function moveText(step, { node: id, candidate }) {
  if (candidate) return `Note the candidate ${nameOf(candidate)}`;
  if (!id) return "Stop";
  if (!step) return `Start at ${nameOf(id)}`;
  const from = steps[step - 1].node;
  if (nodes[id]?.parent === from) return `Forward to ${nameOf(id)}`;
  return `${!walk.over_tree && nodes[from]?.parent === id ? "Back" : "Jump"} to ${nameOf(id)}`;
}

function showMove(step) {
  const node = nodes[steps[step].node];
  byId("move").textContent = moveText(step, steps[step]);
  byId("move").className = isOff(step) ? "wrong" : "";
  const facts = [node?.label, node && rewardText(node), goal && node === goal && "the goal"];
  byId("label").textContent = facts.filter(Boolean).join(" · ");
  byId("word").textContent = text ? wordText(step) : "";
  const verdict = emptied("verdict");
  if (isOff(step)) for (const line of verdictLines(step)) add(verdict, "p", line);
  byId("ending").textContent = step === lastStep ? endingText() : "";
}

function answerText() {
  if (!goal || nodes[steps[lastStep].node] !== goal) return goal || walk.has_goal_test || walk.ending ? endingText() : "";
  if (wrong) return `The model came to the goal, ${goal.name}, only after a wrong step.`;
  const path = [];
  for (let node = goal; node; node = nodes[node.parent]) path.push(node.name);
  path.reverse();
  if (path.length > LONGEST_PATH) path.splice(2, path.length - 4, `${path.length - 4} more`);
  return `Answer: ${walk.answer || path.join(" → ")}`;
}

function endingText() {
  const end = walk.ending || (walk.finished ? "The walk has ended." : "The walk was cut off, since it did not end.");
  if (!goal) return walk.has_goal_test ? `${end} It found no goal.` : end;
  return `${end} It ${nodes[steps[lastStep].node] === goal ? "has reached" : "missed"} the goal, ${goal.name}.`;
}

function tieText(ours, theirs) {
  const compete = ours && theirs && ours !== theirs && (walk.over_tree || ours.parent === theirs.parent);
  if (!compete || !ours.tied || !theirs.tied || Number(ours.reward) !== Number(theirs.reward)) return "";
  return `Their ${REWARD}s are tied. The tie was broken by the order of the input, which puts ${[ours, theirs].sort(byRank)[0].name} first, and the model was given that order as ranks.`;
}

function verdictLines(step) {
  if (step > wrong.step) return [`The model left the teacher's walk at step ${wrong.step}, so this move is not judged.`];
  const went = steps[step], wanted = wrong.teacher, ours = nodes[went.node], parent = nodes[ours?.parent];
  const hasWrongParent = went.node && went.node === wanted.node && went.parent !== wanted.parent;
  const isOutOfReach = walk.over_tree && parent && !(parent.firstStep < step);
  if (hasWrongParent)
    return [
      `This is the first wrong step. The move is right, but the model's token gives the parent of ${nameOf(went.node)} as ${nameOf(went.parent)}, and the teacher as ${nameOf(wanted.parent)}.`,
      "The model needs that parent to find its way back.",
    ];
  return [
    "This is the first wrong step.",
    `The model: ${moveText(step, went)}.`,
    `The teacher: ${moveText(step, wanted)}.`,
    `Kind of mistake: ${wrong.kind}. ${went.node && !ours ? "The token names no node of the tree." : MISTAKES[wrong.kind]}`,
    isOutOfReach && `The jump is illegal, since its parent ${parent.name} has not been visited.`,
    tieText(ours, nodes[wanted.node]),
  ].filter(Boolean);
}

// In best-first search they are all open nodes, shown with the chosen one's visited siblings.
function candidatesAt(step) {
  if (!walk.over_tree) return nodes[steps[step - 1].node]?.children ?? [];
  const chosen = nodes[steps[step].node];
  const isOpen = (node) => nodes[node.parent]?.firstStep < step && !(node.firstStep < step);
  return allNodes.filter((node) => isOpen(node) || node.parent === chosen?.parent).sort(byRank);
}

function reasonText(step, candidates, best) {
  if (isOff(step)) return "";
  if (walk.has_users_teacher) return "Your teacher makes this move too.";
  const from = nameOf(steps[step - 1].node);
  if (!best && walk.over_tree) return "No unvisited node is left.";
  if (!best && !candidates.length)
    return `${from} has no ${walk.is_generated ? "new " : ""}children, so none is left to visit.`;
  if (!best && candidates.some((node) => node.isSkipped)) return `The search skips every unvisited child of ${from}.`;
  if (!best) return `Every child of ${from} has been visited, so none is left.`;
  if (text?.order) return `Of the unvisited children of ${from}, it comes first in the search's order.`;
  const which = walk.over_tree ? "unvisited node below a visited one" : `unvisited child of ${from}`;
  if (!best.reward) return `It is the first ${which}. Nodes without a ${REWARD} keep their order.`;
  return `It is the best ${which}.` + (best.tied ? " Of tied nodes, the one listed first wins." : "");
}

function showReason(step) {
  const list = emptied("candidates");
  byId("why").textContent = "";
  if (isOff(step - 1)) return;
  if (!step) {
    byId("why").textContent = text ? "The walk starts at the root, which the model has to find." : "The first token is given.";
    return;
  }
  const candidates = candidatesAt(step), chosen = nodes[steps[step].node];
  const best = candidates.find((node) => !(node.firstStep < step) && !node.isSkipped);
  byId("why").textContent = reasonText(step, candidates, best);
  const around = best ? candidates.indexOf(best) - MOST_CANDIDATES / 2 : Infinity;
  const start = Math.max(0, Math.min(around, candidates.length - MOST_CANDIDATES));
  if (start) add(list, "li", `… and ${start} visited before these`);
  for (const node of candidates.slice(start, start + MOST_CANDIDATES)) {
    let kind = node.firstStep < step ? "visited" : "waiting";
    if (isOff(step) && node === nodes[wrong.teacher.node]) kind = "wanted";
    if (node === chosen) kind = isOff(step) ? "mistaken" : "chosen";
    const row = add(list, "li", "", { class: kind });
    add(row, "span", fullName(node));
    add(row, "span", (node.reward || `no ${REWARD}`) + (node.tied ? " (tied)" : "") + (node.isSkipped ? " (skipped)" : ""), { class: "reward" });
  }
  const rest = candidates.length - start - MOST_CANDIDATES;
  if (rest > 0) add(list, "li", `… and ${rest} more`);
}

