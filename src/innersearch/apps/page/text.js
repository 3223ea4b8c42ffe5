// A language model's text: its prompt, the words so far, and the triples that its heads read.
const wordOf = (id) => (id ? (text.words[id - 1] ?? "(another word)") : "<top>");

// `readers` gives the heads that read each node's triple, by the node.
function showText(step, readers) {
  if (!text) return;
  const prompt = emptied("prompt");
  for (let id = 1; id < nodes.length; id += 1) {
    const node = nodes[id], heads = readers.get(node) ?? [];
    const words = `${wordOf(node.parent)} ${wordOf(id)} ${text.levels[id - 1]}`;
    const triple = add(prompt, heads.length ? "mark" : "span", words, { title: edgeText(id) });
    for (const { name, colour } of heads) add(triple, "sup", name, { style: `color: ${colour}` });
    prompt.append(id < allNodes.length ? ", " : " <go>");
  }
  prompt.scrollTop = (prompt.querySelector("mark")?.offsetTop ?? 0) - 24;

  const written = emptied("written"), last = steps[step].node;
  written.append(steps.slice(0, step).map(({ node }) => `${wordOf(node)} `).join(""));
  add(written, "b", last ? wordOf(last) : "</s>");
  if (step === lastStep && last && text.has_ended) written.append(" </s>");
  written.scrollTop = written.scrollHeight;
}

function wordText(step) {
  const id = steps[step].node;
  if (!id) return "The model wrote </s>, which ends the text.";
  const isOwnName = !nodes[id] || nodes[id].name === wordOf(id);
  return `The model wrote ${wordOf(id)}${isOwnName ? "" : `, its word for ${nameOf(id)}`}.`;
}

function searchText() {
  if (!text?.search) return "";
  return `It is ${text.is_proved ? "proved to run" : "judged against"} this search. ${text.search}`;
}
