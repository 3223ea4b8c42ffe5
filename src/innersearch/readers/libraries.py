"""DOT, GraphML and YAML. A library parses each, once it is sure that a small file stays small."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from innersearch.errors import InputError
from innersearch.readers import objects
from innersearch.readers.json_trees import from_content
from innersearch.readers.named import TOO_MANY_NODES, NamedTree, deep_recursion
from innersearch.trees.codes import MAX_NODES

MOST_YAML_CHARACTERS = 2**21  # its parser is slow
MOST_DOT_ATTRIBUTES = 200  # Graphviz stores each for every node
MOST_DOT_DEPTH = 100  # far deeper, Graphviz returns just the part that it has read
DOT_COMMENT = r"/\*.*?\*/|//[^\n]*|(?<![^\n])#[^\n]*"
_DOT_TEXT = r'"(?:[^"\\]|\\.)*+"|=\s*<(?:[^<>]|<[^<>]*+>)*+>'
_DRAWING = {
    "arrowsize",
    "fontsize",
    "height",
    "labelangle",
    "labeldistance",
    "margin",
    "minlen",
    "penwidth",
    "peripheries",
    "width",
}


def read_dot(text: str, reward: str | None = None) -> NamedTree:
    import networkx  # these two are slow to import
    import pygraphviz

    _check_dot(text)
    try:
        drawn = pygraphviz.AGraph(string=text)
    except (pygraphviz.DotError, UnicodeError):
        raise InputError("not DOT that Graphviz can read") from None
    if len(drawn) > MAX_NODES:
        raise InputError(TOO_MANY_NODES)

    def fields(part: Any, defaults: Any) -> dict[str, str]:
        keys = dict.fromkeys([*defaults, *part.attr])
        return {key: part.attr[key] for key in keys if part.attr[key] and key not in _DRAWING}

    nodes = {str(node): fields(node, drawn.node_attr) for node in drawn}
    edges = [(str(edge[0]), str(edge[1]), fields(edge, drawn.edge_attr)) for edge in drawn.edges()]
    reward = _set_edge_labels_apart([each for _, _, each in edges], reward)
    labels = {node: _dot_label(each.pop("label", r"\N"), node) for node, each in nodes.items()}
    are_names = len(set(labels.values())) == len(labels) and reward != "label"
    name = labels if are_names else {node: node for node in nodes}
    graph = networkx.MultiDiGraph() if drawn.is_directed() else networkx.MultiGraph()
    for node, each in nodes.items():
        label = {} if name[node] == labels[node] else {"label": labels[node]}
        graph.add_nodes_from([(name[node], each | label)])
    graph.add_edges_from((name[parent], name[child], each) for parent, child, each in edges)
    return objects.from_graph(graph, reward, refuses=False)


def _set_edge_labels_apart(edges: Iterable[dict[str, Any]], reward: str | None) -> str | None:
    """One is no label of the child, but it may be the reward. Returns what `reward` then means."""
    for fields in edges:
        if "label" in fields:
            fields["edge label"] = fields.pop("label")
            reward = "edge label" if reward == "label" else reward
    return reward


def _dot_label(written: str, node: str) -> str:
    meaning = {"n": "\n", "l": "\n", "r": "\n", "N": node}
    return re.sub(r"\\(.)", lambda found: meaning.get(found[1], found[1]), written).strip() or node


def _check_dot(text: str) -> None:
    def blank(found: re.Match[str]) -> str:
        return {'"': " text ", "=": "= text "}.get(found[0][0], " ")

    bare = re.sub(f"{_DOT_TEXT}|{DOT_COMMENT}", blank, text, flags=re.DOTALL)
    if len(re.findall("->|--", bare)) >= MAX_NODES or len(set(bare.split())) > 8 * MAX_NODES:
        raise InputError(TOO_MANY_NODES)
    steps = (1 if brace == "{" else -1 for brace in re.findall("[{}]", bare))
    if max(accumulate(steps), default=0) > MOST_DOT_DEPTH:
        raise InputError(f"its braces are nested deeper than the limit of {MOST_DOT_DEPTH}")
    if re.search(r"\}\s*-[->]|-[->]\s*subgraph\b", bare, re.IGNORECASE):
        raise InputError(
            "an edge starts at a group of nodes, or ends in a subgraph; list each edge"
        )
    if len(set(re.findall(r"\b(\w+)\s*=", bare))) > MOST_DOT_ATTRIBUTES:
        raise InputError(
            f"there are more than the limit of {MOST_DOT_ATTRIBUTES} kinds of attribute"
        )
    if re.search(r"\}\s*+;?\s*+(strict\s+)?(di)?graph\b[^\[{;=]*\{", bare, re.IGNORECASE):
        raise InputError("expected one graph, but there are several")


def read_graphml(text: str, reward: str | None = None) -> NamedTree:
    import networkx

    if "<!ENTITY" in text:
        raise InputError("it defines XML entities, which can blow a small file up; remove them")
    if max(len(re.findall(f"<{tag}[\\s>]", text)) for tag in ("node", "edge")) > MAX_NODES:
        raise InputError(TOO_MANY_NODES)
    try:
        graph = networkx.parse_graphml(text.lstrip(), force_multigraph=True)
    except RecursionError:
        raise InputError("its graphs are nested too deep within each other") from None
    except (SyntaxError, ValueError, KeyError, TypeError, networkx.NetworkXError) as error:
        raise InputError(f"not GraphML: {error}") from None
    # networkx keeps the file's defaults apart.
    parts = {"node_default": graph.nodes.values(), "edge_default": graph.edges.values()}
    for default, every in parts.items():
        for fields in every:
            fields.update(graph.graph.get(default, {}) | fields)
    for fields in graph.nodes.values():
        if "name" in fields:  # as igraph writes it, beside ids that mean nothing
            fields.setdefault("label", fields.pop("name"))
    reward = _set_edge_labels_apart(graph.edges.values(), reward)
    return objects.from_graph(graph, reward, refuses=False)


def read_yaml(text: str, reward: str | None = None) -> NamedTree:
    from ruamel.yaml import YAML, YAMLError
    from ruamel.yaml.constructor import SafeConstructor

    class AsWritten(SafeConstructor):
        """So that `007` and `no` stay names, and rewards keep all their digits."""

        def construct_float(self, node: Any) -> str:
            return re.sub(r"(?i)\.(inf|nan)$", r"\1", node.value)

    AsWritten.add_constructor("tag:yaml.org,2002:float", AsWritten.construct_float)
    for kind in ("bool", "int", "timestamp"):
        AsWritten.add_constructor(f"tag:yaml.org,2002:{kind}", AsWritten.construct_yaml_str)
    if len(text) > MOST_YAML_CHARACTERS:
        raise InputError(
            f"YAML has a limit of {MOST_YAML_CHARACTERS:,} characters; use JSON or CSV"
        )
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = AsWritten
    try:
        with deep_recursion():
            document = yaml.compose(text)
            if document is None:
                raise InputError("the file holds only comments")
            if _expanded_size(document, {}) > 2 * len(text):
                raise InputError("its aliases would blow it up; write the nodes out")
            content = yaml.constructor.construct_document(document)
    except YAMLError as error:
        if "python/" in str(error):
            raise InputError(
                "it holds Python objects; write plain values, with safe_dump"
            ) from None
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise InputError(
            f"{f'line {mark.line + 1}: ' if mark else ''}not YAML: {problem}"
        ) from None
    return from_content(content, reward)


def _expanded_size(node: Any, known: dict[int, float]) -> float:
    """Its number of parts, if each alias were written out."""
    if id(node) not in known:
        known[id(node)] = float("inf")  # for an alias within the thing that it stands for
        if node.id == "mapping" and any(
            key.tag.endswith(":null") or key.id != "scalar" for key, _ in node.value
        ):
            raise InputError(f"line {node.start_mark.line + 1}: a key is not a plain name")
        inner = {"scalar": [], "sequence": node.value}.get(node.id)
        size = 1.0
        for part in [value for _, value in node.value] if inner is None else inner:
            size += _expanded_size(part, known)
        known[id(node)] = size
    return known[id(node)]
