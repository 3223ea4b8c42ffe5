"""Our own reader of GraphML.

That of networkx leaves out nested graphs, later graphs and some defaults.
"""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from innersearch.errors import InputError
from innersearch.readers.named import TOO_MANY_NODES, NamedTree
from innersearch.readers.objects import Link, from_links
from innersearch.trees.codes import MAX_NODES

MOST_KEYS = 200  # a default is stored for every node
UNREAD = {"hyperedge": "an edge with several ends", "locator": "a part in another file"}


def read_graphml(text: str, reward: str | None = None) -> NamedTree:
    """Return the tree in a GraphML text."""
    document = _parsed(text)
    nodes: dict[str, dict[str, str]] = {}
    links = []
    directions = set()  # holds True if any edge is directed, and False if any is not
    node_keys = _Keys(document, "node")
    edge_keys = _Keys(document, "edge")
    # A nested graph only groups its nodes. The edges alone make the tree.
    default_of: dict[Element, bool] = {}
    for graph in document.iterfind(".//{*}graph"):
        is_directed = graph.get("edgedefault") == "directed"
        default_of |= dict.fromkeys(graph.iterfind("{*}edge"), is_directed)
    for node in document.iterfind(".//{*}graph/{*}node"):
        if (name := _required(node, "id")) in nodes:
            raise InputError(f"two nodes have the id {name!r}")
        nodes[name] = fields = node_keys.fields(node)
        if "name" in fields:  # as igraph writes it, beside ids that mean nothing
            fields.setdefault("label", fields.pop("name"))
    if len(nodes) < len(document.findall(".//{*}node")):
        raise InputError("a node lies outside the graph")
    for edge in document.iterfind(".//{*}edge"):
        if edge not in default_of:
            raise InputError("an edge lies outside the graph")
        stated = edge.get("directed")
        directions.add(default_of[edge] if stated is None else stated in ("true", "1"))
        ends = _required(edge, "source"), _required(edge, "target")
        links.append(Link(*ends, edge_keys.fields(edge)))
        for end in ends:
            nodes.setdefault(end, {})
    if len(directions) > 1:
        raise InputError("some edges are directed and some are not")
    return from_links(nodes, links, directions != {False}, reward)


def _parsed(text: str) -> Element:
    """Parse the XML, and refuse it unless it is one graph, within our limits, that we can read."""
    if "<!ENTITY" in text:
        raise InputError("it defines XML entities, which can blow a small file up; remove them")
    for tag, most in {"node": MAX_NODES, "edge": MAX_NODES, "key": MOST_KEYS}.items():
        if len(re.findall(rf"<(?:\w+:)?{tag}[\s/>]", text)) > most:
            too_many_keys = f"there are more than the limit of {MOST_KEYS} keys"
            raise InputError(too_many_keys if tag == "key" else TOO_MANY_NODES)
    try:
        document = fromstring(text.strip())
    except ParseError as error:
        raise InputError(f"not GraphML: {error}") from None
    if (graphs := len(document.findall("{*}graph"))) != 1:
        raise InputError(f"expected one graph, but there are {graphs}")
    for tag, meaning in UNREAD.items():
        if document.find(f".//{{*}}{tag}") is not None:
            raise InputError(f"it holds a {tag}, which is {meaning}; list each edge in this file")
    return document


def _required(part: Element, attribute: str) -> str:
    """Return an element's attribute, trimmed, or raise an error if it is missing."""
    if attribute not in part.attrib:
        raise InputError(f"not GraphML: <{part.tag.rpartition('}')[2]}> has no {attribute}")
    return part.attrib[attribute].strip()


class _Keys:
    """The names and the defaults of the fields of nodes, or of edges."""

    def __init__(self, document: Element, domain: str):
        self._names = {}  # by the keys' ids
        self._defaults = {}  # by the fields' names
        for key in document.iterfind("{*}key"):
            name = self._names[key.get("id")] = key.get("attr.name") or _required(key, "id")
            default = (key.findtext("{*}default") or "").strip()
            if default and key.get("for", "all") in (domain, "all"):
                self._defaults[name] = default

    def fields(self, part: Element) -> dict[str, str]:
        """Return a node's or an edge's fields by their names, with the defaults filled in."""
        own: dict[str, str] = {}
        for data in part.iterfind("{*}data"):
            if data.get("key") not in self._names:
                raise InputError(f"not GraphML: the key {data.get('key')!r} is not declared")
            name = self._names[data.get("key")]
            value = data.text
            if len(data):  # yEd's drawing, which holds the label
                name = "label"
                value = data.findtext(".//{*}NodeLabel") or data.findtext(".//{*}EdgeLabel")
            if name in own and not len(data):
                raise InputError(f"one node or edge has two values for {name!r}")
            own.setdefault(name, (value or "").strip())
        return self._defaults | own
