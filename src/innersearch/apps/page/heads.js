// What each head read in order to write a step, and the token that was written.
const COLOURS = ["#0173b2", "#de8f05", "#029e73", "#cc78bc", "#222222", "#d52020", "#7a4b00"];
const DASHES = ["none", "5 3", "1.5 2.5"]; // with the colours, 21 heads look different
const STANDS_OUT = 0.51; // of a head's attention, so that two equal sources do not

const percent = (share) => `${Math.round(100 * share)}%`;

function edgeText(id) {
  const parent = nodes[nodes[id]?.parent];
  return parent ? `the edge ${parent.name} → ${nameOf(id)}` : `the edge into ${nameOf(id)}`;
}

function statesText(id, before) {
  const visits = steps.slice(0, before).flatMap((step, number) => (step.node === id ? [number] : []));
  return visits.length > 1 ? `the ${visits.length} steps at ${nameOf(id)}` : `step ${visits[0]}, at ${nameOf(id)}`;
}

function queryText(id, isState) {
  if (!id) return "the word <go>";
  if (isState) return `the step at ${nameOf(id)}`;
  return walk.is_generated ? `a candidate that the model has noted, ${edgeText(id)}` : edgeText(id);
}

const silenceText = (kinds) =>
  ` is switched off${kinds.length ? ` for each ${kinds.join(" and each ")}` : ""}, so what it reads there is not used.`;

function addRing(parent, index, place) {
  const style = `stroke: ${COLOURS[index % COLOURS.length]}; stroke-dasharray: ${DASHES[index % DASHES.length]}`;
  add(parent, "circle", "", { class: "ring", style, ...place });
}

function showHeads(step) {
  const heads = emptied("heads"), rings = emptied("rings"), readers = new Map();
  Object.entries(steps[step].heads).forEach(([name, { query, reads, sources, is_vague, unlisted }], index) => {
    const box = add(heads, "div", "", { class: "head", "data-head": name });
    addRing(box.appendChild(document.createElementNS(drawing.namespaceURI, "svg")), index, { cx: 10, cy: 10, r: 8 });
    add(box, "b", name);
    if (text) add(box, "span", ` in the Llama's ${text.places[name]}`, { class: "place" });
    if (Object.hasOwn(walk.silenced, name)) add(box, "span", silenceText(walk.silenced[name]), { class: "wrong" });
    add(box, "div", `Its query is ${queryText(...query)}.`, { class: "query" });
    add(box, "div", `That token read ${reads}.`, { class: "reads" });
    if (!is_vague && !(sources[0]?.at(-1) > STANDS_OUT)) return;
    for (const [id, isState, weight] of sources) {
      const node = nodes[id], source = isState ? statesText(id, step) : edgeText(id);
      add(box, "div", `${percent(weight)} on ${source}`, { class: "source" });
      if (!node || weight <= 0.15) continue;
      readers.set(node, [...(readers.get(node) ?? []), { name, colour: COLOURS[index % COLOURS.length] }]);
      addRing(rings, index, { cx: node.x, cy: node.y, r: 7 + 3 * readers.get(node).length, opacity: weight });
    }
    if (is_vague && unlisted > 0.15) add(box, "div", `${percent(unlisted)} is spread over other nodes`, { class: "rest" });
  });
  showText(step, readers);
  byId("attention").hidden = !heads.children.length;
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
