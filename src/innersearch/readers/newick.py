"""Newick as phylogenetics tools write it, alone or in a NEXUS file."""

import re
from collections import defaultdict

from innersearch.errors import InputError
from innersearch.readers.named import TOO_MANY_NODES, NamedTree, Node, deep_recursion, unfold
from innersearch.readers.rewards import is_reward_name, refuse_disagreement, reward_field
from innersearch.trees.codes import MAX_NODES

LENGTH = "length"  # the name by which --reward asks for the branch lengths
# A line of one or two counts, which PHYLIP and PAML put before the tree.
COUNTS = r"\s*\d+(?:[ \t]+\d+)?[ \t]*[\r\n](?=\s*[(\[])"
_COMMENT = r"\[(?:[^\[\]]|\[[^\]]*+\])*+\]"
_AT_A_LABELS_START = r"(?<![^\s(),=\]])"
_QUOTED = r"'(?:[^']|'')*+'|\"[^\"]*+\""
_ANNOTATION = r"[&,:]([\w.%!-]+)=([^,:\]{}]*)"
# Two characters of Unicode's private use area.
_MASK = "\ue000"  # it encloses the number that stands for a hidden text
_REWARD = "\ue001"  # it encloses the value of the annotation that holds a reward


class _Masked:
    """A text without comments, in which a number stands for each quoted label or apostrophe.

    DendroPy would take a quoted comma for a separator, and an apostrophe for an opening quote.
    """

    def __init__(self, text: str, reward: str | None):
        self._hidden: list[str] = []
        self._reward = reward
        self.annotations: dict[str, list[str]] = defaultdict(list)  # as in [&rate=2] and NHX
        parts = rf"({_COMMENT})|{_AT_A_LABELS_START}(?:({_QUOTED})|('))|['{_MASK}]"
        self.text = re.sub(parts, self._hide, text)

    def _hide(self, found: re.Match[str]) -> str:
        """Return what replaces a comment, quoted label or apostrophe, and note what it held."""
        comment, quoted, unclosed = found.groups()
        if unclosed:
            opening = found.string[found.start() : found.start() + 20]
            raise InputError(f"the apostrophe in {opening!r} opens a quote that is not closed")
        if comment:
            kept = ""
            annotations = re.findall(_ANNOTATION, comment) if comment.startswith("[&") else []
            for key, value in annotations:
                self.annotations[key].append(value)
                if key == self._reward:
                    self._hidden.append(f"{_REWARD}{value}{_REWARD}")
                    kept = f"{_MASK}{len(self._hidden) - 1}{_MASK}"
            return kept + "\n" * comment.count("\n")
        self._hidden.append(quoted[1:-1].replace("''", "'") if quoted else found[0])
        return f"{_MASK}{len(self._hidden) - 1}{_MASK}"

    def restored(self, text: str) -> str:
        """Return a part of the masked text, with what was hidden put back."""
        return re.sub(rf"{_MASK}(\d+){_MASK}", lambda found: self._hidden[int(found[1])], text)


def read_newick(text: str, reward: str | None = None) -> NamedTree:
    """Return the tree in a Newick or NEXUS text."""
    import dendropy  # slow to import, and only this format needs it

    masked = _Masked(text, None)
    reward = _reward_name(masked, reward)
    if reward not in (None, LENGTH):
        masked = _Masked(text, reward)
    newick = re.sub(f"^{COUNTS}", "\n", masked.text)
    leaf_names: dict[str, str] = {}
    if newick.lstrip().upper().startswith("#NEXUS"):
        newick, leaf_names = _from_nexus(newick)
    _check(newick)
    # DendroPy drops a last leaf that has neither name nor length, so give it a missing length.
    newick = re.sub(r"(?<=[(,])(?=\s*[,)])", ":nan", newick).rstrip()
    try:
        with deep_recursion():
            trees = dendropy.TreeList.get(
                data=newick.removesuffix(";") + ";",
                schema="newick",
                preserve_underscores=True,
                suppress_leaf_node_taxa=True,
                edge_length_type=str,
            )
    except dendropy.utility.error.DataParseError as error:
        raise InputError(
            f"line {error.line_num}: not Newick: {masked.restored(error.message)}. "
            "A name with spaces or punctuation needs single quotes"
        ) from None
    if len(trees) != 1:
        raise InputError(f"expected one tree, ended by one semicolon, but there are {len(trees)}")

    def describe(node: dendropy.Node) -> Node:
        name, length = (masked.restored(part or "") for part in (node.label, node.edge.length))
        value = length if reward else ""
        if reward not in (None, LENGTH):
            value = "".join(f"{name}{length}".split(_REWARD)[1:2])
            name = name.partition(_REWARD)[0]
        if node.is_leaf() and name in leaf_names:
            name = masked.restored(leaf_names[name])
        return Node(name, "", {"reward": value}, node.child_nodes())

    tree = unfold(trees[0].seed_node, describe, None)
    if not leaf_names and re.search(r"(?i)\bmatrix\b", masked.text) and "1" in tree.number:
        tree.notes.append(
            "Leaves keep their numbers, since the file has no TRANSLATE or TAXLABELS."
        )
    return tree


def _reward_name(masked: _Masked, asked: str | None) -> str | None:
    """Return the annotation that holds the rewards, or `LENGTH`, or None if there are none.

    By default the rewards are the branch lengths, if there are any.
    """
    fields = {key: dict(enumerate(values)) for key, values in masked.annotations.items()}
    lengths = re.findall(r":\s*([^,():;\s]+)(?=\s*[,)])", masked.text)
    fields[LENGTH] = dict(enumerate(lengths))
    if asked is not None or not lengths:
        return reward_field(fields, asked)
    for rival in filter(is_reward_name, fields):
        refuse_disagreement(fields, LENGTH, rival)
    return LENGTH


def _from_nexus(text: str) -> tuple[str, dict[str, str]]:
    """Return a NEXUS file's trees as Newick, and the leaves' names by their numbers."""
    trees = []
    names = {}
    for statement in text.split(";"):
        if tree := re.match(r"\s*u?tree\s[^=]*=", statement, re.IGNORECASE):
            trees.append(statement[tree.end() :] + ";")
        elif table := re.match(r"\s*translate\s", statement, re.IGNORECASE):
            entries = (entry.split(maxsplit=1) for entry in statement[table.end() :].split(","))
            names = {entry[0]: entry[-1].strip() for entry in entries if entry}
        elif taxa := re.match(r"\s*taxlabels\s", statement, re.IGNORECASE):
            labels = statement[taxa.end() :].split()
            names = {str(i): label for i, label in enumerate(labels, 1) if str(i) not in labels}
    if not trees:
        raise InputError("this NEXUS file holds no tree")
    return "".join(trees), names


def _check(newick: str) -> None:
    """Refuse a masked text that is too large, or has one of the common slips."""
    if newick.count("(") + newick.count(",") >= MAX_NODES:
        raise InputError(TOO_MANY_NODES)
    if slip := re.search(r":\s*-?\d+,\d+(?=[,)])", newick):
        raise InputError(f"{slip[0]!r} looks like a decimal comma; Newick needs a point")
    if slip := re.search(r":[^,():;]*:[^,()]*", newick):
        raise InputError(f"{slip[0]!r} holds two branch lengths")
    if "[" in newick:
        raise InputError("a comment is opened with [ and not closed")
    if newick.count("(") > newick.count(")"):
        raise InputError("not Newick: a parenthesis is not closed, so the file may be cut short")
