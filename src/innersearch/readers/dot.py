"""Graphviz's DOT. We check the text's size and mask its ids, and Graphviz then parses it."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from innersearch.errors import InputError
from innersearch.readers.named import TOO_MANY_NODES, NamedTree
from innersearch.readers.objects import Link, from_links
from innersearch.trees.codes import MAX_NODES

MOST_ATTRIBUTES = 200  # Graphviz stores each for every node
MOST_DEPTH = 100  # far deeper, Graphviz returns just the part that it has read
COMMENT = r"/\*.*?\*/|//[^\n]*|(?<![^\n])#[^\n]*"
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LEXEME = re.compile(
    rf"(?P<comment>{COMMENT})"
    rf"|(?P<quoted>{_QUOTED}(?:\s*\+\s*{_QUOTED})*+)"
    r"|<(?P<html>(?:[^<>]|<[^<>]*+>)*+)>"
    r"|->|--"
    r"|(?P<bare>-?(?:\.\d+|\d+\.?\d*)(?:[eE][-+]?\d+)?|(?:\w|[^\x00-\x7f\s])+)"
    r'|(?P<stray>/\*|["<])',
    re.DOTALL,
)
_KEYWORDS = {"digraph", "edge", "graph", "node", "strict", "subgraph"}
# Attributes whose numbers are for the drawing.
_DRAWING = re.compile(
    r"arrowsize|\w*color|distortion|\w*fontsize|gradientangle|group|(head|tail)port|height"
    r"|label(angle|distance)|layer|len|\w*lp|margin|minlen|orientation|penwidth|peripheries|pos"
    r"|rects|samplepoints|sides|skew|sortv|width|z"
)


class _Masked:
    """The text without comments, and with a plain word for each id.

    Graphviz would rename an id that starts with %, and decode the text anew by its `charset`.
    """

    def __init__(self, text: str):
        self._word_of: dict[str, str] = {}
        self.text = _LEXEME.sub(self._hide, text)
        self._id_of = {word: hidden for hidden, word in self._word_of.items()}

    def _hide(self, found: re.Match[str]) -> str:
        """Return what replaces one lexeme in the masked text. It keeps its line breaks."""
        kind = found.lastgroup
        line_breaks = "\n" * found[0].count("\n")
        if kind == "stray":
            line = found.string.count("\n", 0, found.start()) + 1
            raise InputError(f"line {line}: not DOT: a {found[0]} is not closed")
        if kind == "comment":
            return " " + line_breaks
        if kind is None or found[0].lower() in _KEYWORDS:
            return found[0]
        name = _unquoted(found[0]) if kind == "quoted" else found[kind]
        if not re.fullmatch("[a-z]+", name) or name in (*_KEYWORDS, "charset"):
            name = self._word_of.setdefault(name, f"ID{len(self._word_of)}")
        return f" {name} {line_breaks}"

    def restored(self, word: str) -> str:
        """Return the id that a word of the masked text stands for."""
        return self._id_of.get(word, word)


def _unquoted(text: str) -> str:
    """Return the text of quoted strings joined by `+`, with quotes and line ends unescaped."""
    joined = "".join(part[1:-1] for part in re.findall(_QUOTED, text, re.DOTALL))
    meaning = {'"': '"', "\n": "", "\r\n": ""}
    return re.sub(r"\\(\r\n|.)", lambda found: meaning.get(found[1], found[0]), joined, flags=re.S)


def read_dot(text: str, reward: str | None = None) -> NamedTree:
    """Return the tree in a DOT text. The nodes are named by their labels if those all differ."""
    import pygraphviz  # slow to import

    masked = _Masked(text)
    _check(masked.text)
    try:
        drawn = pygraphviz.AGraph(string=masked.text)
    except pygraphviz.DotError:
        raise InputError("not DOT that Graphviz can read") from None
    if len(drawn) > MAX_NODES:
        raise InputError(TOO_MANY_NODES)

    def fields(part: Any, defaults: Any) -> dict[str, str]:
        """Return a node's or an edge's attributes, without those that are blank or for drawing."""
        words = {key: part.attr[key] or "" for key in [*defaults, *part.attr]}
        given = {masked.restored(key): masked.restored(word) for key, word in words.items()}
        return {key: value for key, value in given.items() if value and not _DRAWING.fullmatch(key)}

    nodes = {str(node): fields(node, drawn.node_attr) for node in drawn}
    labels = {
        node: _label(each.pop("label", r"\N"), masked.restored(node))
        for node, each in nodes.items()
    }
    labels_are_names = len(set(labels.values())) == len(labels)
    name = labels if labels_are_names else {node: masked.restored(node) for node in nodes}
    for node, each in nodes.items():
        if labels[node] != name[node] or (reward == "label" and labels[node] != node):
            each["label"] = labels[node]

    place = {frozenset(ends): index for index, ends in enumerate(_edges_in_order(masked.text))}
    edges = sorted(drawn.edges(), key=lambda edge: place[frozenset(map(str, edge[:2]))])
    links = [Link(name[edge[0]], name[edge[1]], fields(edge, drawn.edge_attr)) for edge in edges]
    named_nodes = {name[node]: each for node, each in nodes.items()}
    return from_links(named_nodes, links, drawn.is_directed(), reward)


def _edges_in_order(text: str) -> Iterator[tuple[str, str]]:
    """Yield the two ends of each edge, in the order of the text.

    Graphviz itself lists the edges in the order of their nodes.
    """
    bare = re.sub(r"\[[^\]]*\]|\w+\s*=\s*\w+|:\s*\w+", " ", text)  # without attributes and ports
    node_list = r"\w++(?:\s*+,\s*+\w++)*+"
    for tails, heads in re.findall(
        rf"({node_list})(?:\s*+-[->]\s*+(?=({node_list}|{{[^}}]*)))?", bare
    ):
        for head in re.findall(r"\w+", heads):
            yield from ((tail, head) for tail in re.findall(r"\w+", tails))


def _label(written: str, node: str) -> str:
    """Return a label with its escapes replaced, or the node's id if that leaves it blank."""
    meaning = {"n": "\n", "l": "\n", "r": "\n", "N": node}
    return re.sub(r"\\(.)", lambda found: meaning.get(found[1], found[1]), written).strip() or node


def _check(text: str) -> None:
    """Refuse a masked text that is beyond our limits, or that we might read only in part."""
    if len(re.findall("->|--", text)) >= MAX_NODES or len(set(text.split())) > 8 * MAX_NODES:
        raise InputError(TOO_MANY_NODES)
    braces = list(re.finditer("[{}]", text))
    depths = list(accumulate(1 if brace[0] == "{" else -1 for brace in braces))
    if max(depths, default=0) > MOST_DEPTH:
        raise InputError(f"its braces are nested deeper than the limit of {MOST_DEPTH}")
    if 0 in depths and text[braces[depths.index(0)].end() :].strip("; \t\r\n\x1a"):
        raise InputError("expected one graph, but more follows its closing brace")
    bare = re.sub(r"\[[^\[\]]*+\]|:\s*+\w+", " ", text)
    starts_at_a_group = r"(\}|,\s*+\w++)\s*+-[->]"
    ends_in_a_subgraph = r"-[->]\s*+(subgraph\b|\{[^{}]*+\{)"
    if re.search(f"{starts_at_a_group}|{ends_in_a_subgraph}", bare, re.IGNORECASE):
        raise InputError(
            "an edge starts at a group of nodes, or ends in a subgraph; list each edge"
        )
    if len(set(re.findall(r"\b(\w+)\s*=", text))) > MOST_ATTRIBUTES:
        raise InputError(f"there are more than the limit of {MOST_ATTRIBUTES} kinds of attribute")
