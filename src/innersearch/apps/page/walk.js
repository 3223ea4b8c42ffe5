"use strict";
// The walk's data. Names only ever reach the page through textContent.
const byId = (id) => document.getElementById(id);
const walk = JSON.parse(byId("data").textContent);
const { nodes, steps, wrong } = walk;
const allNodes = nodes.slice(1), goal = nodes[walk.goal], lastStep = steps.length - 1;
const byRank = (a, b) => a.rank - b.rank;

for (const node of allNodes) node.children = [];
for (const node of [...allNodes].sort(byRank)) nodes[node.parent]?.children.push(node);
steps.forEach(({ node }, index) => {
  if (nodes[node]) nodes[node].firstStep ??= index;
});

const nameOf = (id) => nodes[id]?.name ?? (id ? "(no node)" : "(dummy)");
const fullName = (node) => (node.label ? `${node.name}: ${node.label}` : node.name);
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
