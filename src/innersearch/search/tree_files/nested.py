"""Nested JSON as d3 writes it, and Newick."""

import difflib
import json
import re
from collections.abc import Callable, Sequence
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from innersearch.errors import InputError
from innersearch.search.codes import MAX_NODES
from innersearch.search.tree_files.named import (
    MAX_NESTING,
    TOO_DEEP,
    TOO_MANY_NODES,
    Edge,
    NamedTree,
    assemble,
    deep_recursion,
    stable_ids,
)
from innersearch.search.tree_files.rewards import read_rewards

_JSON_KEYS = {
    "name": ("name", "id"),
    "reward": ("reward", "value", "score", "weight", "size"),
    "label": ("label",),
}
_QUOTED_OR_COMMENT = r"'[^']*+'?|\[[^\]]*+\]?"
_KNOWN_KEYS = {"children"}.union(*_JSON_KEYS.values())


class Node(NamedTuple):
    name: str
    reward: str
    label: str
    children: Sequence[Any]


def read_json(text: str) -> NamedTree:
    if re.sub(r'"(?:[^"\\]|\\.)*+"?', "", text).count("{") > 4 * MAX_NODES:
        raise InputError(TOO_MANY_NODES)
    # Numbers stay as they were written. The C scanner would overflow its stack on a long chain.
    decoder = json.JSONDecoder(
        object_pairs_hook=_keys, parse_float=str, parse_int=str, parse_constant=str, strict=False
    )
    decoder.scan_once = py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        with deep_recursion():
            root = decoder.decode(text)
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 15, 0) : error.pos + 15].strip()
        raise InputError(
            f"line {error.lineno}: not JSON near {near!r}: {error.msg}. "
            "JSON has no comments, single quotes or trailing commas"
        ) from None
    if isinstance(root, list):
        if len(root) != 1:
            shown = " and ".join(repr(_json_node(each).name) for each in root[:2])
            starting = f", starting with {shown}" if root else ""
            raise InputError(f"expected one root, but the list holds {len(root)}{starting}")
        (root,) = root
    if isinstance(root, dict) and not root.keys() & {"children", "_children"}:
        inner = [key for key, value in root.items() if isinstance(value, list | dict)]
        if inner or not _KNOWN_KEYS & root.keys():
            only = f", only {inner[0]!r}" if inner else ""
            raise InputError(f"the root has no 'children'{only}")
    return _unfold(root, _json_node)


def _keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keyed: dict[str, Any] = {}
    for written, value in pairs:
        if (key := written.strip().lower()) in keyed and key in _KNOWN_KEYS:
            raise InputError(f"an object has the key {written!r} twice")
        keyed[key] = value
    return keyed


def _json_node(node: Any) -> Node:
    if not isinstance(node, dict):
        shown = "a list" if isinstance(node, list) else json.dumps(node)[:60]
        raise InputError(f'expected a node such as {{"name": …}}, not {shown}')
    if isinstance(node.get("data"), dict):  # a node of d3.hierarchy wraps the user's own
        node = node["data"] | node
    fields: dict[str, str] = {}
    for role, keys in _JSON_KEYS.items():
        # A null name gives way to an id, but a null reward is a missing one.
        given = [node[key] for key in keys if key in node and (node[key] or role == "reward")]
        value = "" if not given or given[0] is None else given[0]
        if isinstance(value, list | dict):
            raise InputError(f"node {fields.get('name', '')!r}: its {role} is a list or an object")
        fields[role] = value.strip() if isinstance(value, str) else json.dumps(value)
    children = node.get("children") or node.get("_children") or []  # d3 parks collapsed ones there
    if isinstance(children, dict) and children.keys() & _KNOWN_KEYS:
        children = [children]
    if not isinstance(children, list):
        raise InputError(
            f"node {fields['name']!r}: its children are not a list: {str(children)[:60]}"
        )
    nests = [key for key, value in node.items() if value and isinstance(value, list)]
    if not children and (misspelt := difflib.get_close_matches("children", nests)):
        raise InputError(f"node {fields['name']!r} has {misspelt[0]!r}; the key is 'children'")
    return Node(**fields, children=children)


def read_newick(text: str) -> NamedTree:
    import dendropy  # slow to import, and only this format needs it

    bare = re.sub(_QUOTED_OR_COMMENT, "", text).strip()
    if bare.upper().startswith("#NEXUS"):
        raise InputError("this is a NEXUS file; export the tree as Newick")
    if bare.count("(") + bare.count(",") >= MAX_NODES:
        raise InputError(TOO_MANY_NODES)
    if slip := re.search(r":\s*-?\d+,\d+(?=[,)])", bare):
        raise InputError(f"{slip[0]!r} looks like a decimal comma; Newick needs a point")
    if slip := re.search(r":[^,():]*:[^,()]*", bare):
        raise InputError(f"{slip[0]!r} holds two branch lengths")
    # DendroPy drops a last leaf that has neither name nor length, so give it a missing length.
    text = re.sub(rf"({_QUOTED_OR_COMMENT})|(?<=[(,])(?=\s*[,)])", lambda m: m[1] or ":nan", text)
    try:
        with deep_recursion():
            trees = dendropy.TreeList.get(
                data=text if bare.endswith(";") else text + "\n;",
                schema="newick",
                preserve_underscores=True,
                suppress_leaf_node_taxa=True,
                extract_comment_metadata=False,
                edge_length_type=str,
            )
    except dendropy.utility.error.DataParseError as error:
        raise InputError(
            f"line {error.line_num}, column {error.col_num}: not Newick: {error.message}. "
            "A name with spaces or punctuation needs single quotes"
        ) from None
    if len(trees) != 1:
        raise InputError(f"expected one tree, ended by one semicolon, but there are {len(trees)}")
    return _unfold(
        trees[0].seed_node, lambda n: Node(n.label or "", n.edge.length or "", "", n.child_nodes())
    )


def _unfold(root: Any, describe: Callable[[Any], Node]) -> NamedTree:
    """In preorder, without recursion."""
    nodes: list[Node] = []
    parents: list[int | None] = []
    waiting: list[tuple[Any, int | None, int]] = [(root, None, 0)]
    while waiting:
        raw, parent, depth = waiting.pop()
        if len(nodes) == MAX_NODES or depth > MAX_NESTING:
            raise InputError(TOO_DEEP if depth > MAX_NESTING else TOO_MANY_NODES)
        nodes.append(describe(raw))
        parents.append(parent)
        waiting += [(child, len(nodes) - 1, depth + 1) for child in reversed(nodes[-1].children)]
    ids = stable_ids([node.name for node in nodes])
    rewards = read_rewards(
        [(n.reward, f"node {name!r}") for n, name in zip(nodes, ids, strict=True)]
    )
    return assemble(
        Edge(None if parent is None else ids[parent], name, reward, label=node.label)
        for parent, name, reward, node in zip(parents, ids, rewards, nodes, strict=True)
    )
