"use strict";
// The walk's data. Names only ever reach the page through textContent.
const byId = (id) => document.getElementById(id);
const walk = JSON.parse(byId("data").textContent);
const { nodes, steps, wrong, text } = walk;
const allNodes = nodes.slice(1), goal = nodes[walk.goal], lastStep = steps.length - 1;
const byRank = (a, b) => a.rank - b.rank;

allNodes.forEach((node, index) => {
  node.children = [];
  node.word = text?.words[index];
  if (!text?.order) return;
  const place = text.order.indexOf(text.levels[index]);
  node.isSkipped = place < 0;
  node.rank = node.isSkipped ? text.order.length : place;
});
for (const node of [...allNodes].sort(byRank)) nodes[node.parent]?.children.push(node);
steps.forEach(({ node }, index) => {
  if (nodes[node]) nodes[node].firstStep ??= index;
});

const nameOf = (id) => nodes[id]?.name ?? (id ? "(no node)" : "the top (above the root)");
const withWord = (node) => (node.word && node.word !== node.name ? `${node.name} (${node.word})` : node.name);
const fullName = (node) => (node.label ? `${withWord(node)}: ${node.label}` : withWord(node));
const REWARD = walk.is_generated ? "score" : "reward";
const rewardText = (node) => node.reward && `${REWARD}: ${node.reward}`;

function add(parent, tag, text = "", attributes = {}) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  element.textContent = text;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

function emptied(id) {
  byId(id).replaceChildren();
  return byId(id);
}
