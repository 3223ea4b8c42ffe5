"""JSON: nested nodes, a list of records, or nodes and links."""

import difflib
import json
import re
from collections import defaultdict
from collections.abc import Callable
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any

from innersearch.errors import InputError
from innersearch.search.codes import MAX_NODES
from innersearch.search.tree_files import columns, json_dialects, objects
from innersearch.search.tree_files.named import TOO_MANY_NODES, NamedTree, deep_recursion
from innersearch.search.tree_files.nested import Node, unfold

# For each role its keys, as `columns.plain` spells them. The first that a node has is taken.
_KEYS = {
    "name": ("name", "id", "node"),
    "reward": ("reward", "value", "score", "weight", "size"),
    "label": ("label",),
}
_CHILDREN = {"children", "_children"}  # d3 parks collapsed ones in the second
_KNOWN_KEYS = _CHILDREN.union(*_KEYS.values())


def read_json(text: str) -> NamedTree:
    content = _parsed(text)
    if isinstance(content, dict) and content.keys() == {"values"}:  # as in a Vega specification
        content = content["values"]
    if _is_table(content):
        return objects.from_records([_unwrapped(record) for record in content])
    if json_dialects.is_node_link(content):
        return objects.from_graph(json_dialects.node_link_graph(content))
    root = _only_tree(json_dialects.trees_in(content))
    return _from_nested(root, json_dialects.translator_for(root))


def _parsed(text: str) -> Any:
    if re.sub(r'"(?:[^"\\]|\\.)*+"?', "", text).count("{") > 4 * MAX_NODES:
        raise InputError(TOO_MANY_NODES)
    # Numbers stay as they were written. The C scanner would overflow its stack on a long chain.
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_float=str, parse_int=str, parse_constant=str, strict=False
    )
    decoder.scan_once = py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        with deep_recursion():
            return decoder.decode(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise InputError(
                f"line {error.lineno}: more follows the end of the JSON; put records in one list"
            ) from None
        near = text[max(error.pos - 15, 0) : error.pos + 15].strip()
        raise InputError(
            f"line {error.lineno}: not JSON near {near!r}: {error.msg}. "
            "JSON has no comments, single quotes or trailing commas"
        ) from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen = set()
    for written, _ in pairs:
        key = written.strip().lower()
        if key in seen and key in _KNOWN_KEYS:
            raise InputError(f"an object has the key {written!r} twice")
        seen.add(key)
    return {key: value.strip() if isinstance(value, str) else value for key, value in pairs}


def _is_table(content: Any) -> bool:
    """A list of records that name their parents, as Vega and pandas write it."""
    if not isinstance(content, list) or not all(isinstance(each, dict) for each in content):
        return False
    keys = {key.strip().lower() for record in content for key in _unwrapped(record)}
    return not keys & _CHILDREN and any(columns.role_of(key) == "parent" for key in keys)


def _only_tree(trees: list[Any]) -> Any:
    if len(trees) != 1:
        translated = (json_dialects.translator_for(each)(each) for each in trees[:2])
        shown = " and ".join(repr(_node(_keyed(each)).name) for each in translated)
        starting = f", starting with {shown}" if trees else ""
        raise InputError(f"expected one root, but the list holds {len(trees)}{starting}")
    return trees[0]


def _from_nested(root: Any, translate: Callable[[Any], Any]) -> NamedTree:
    top = _keyed(translate(root))
    if not top.keys() & _CHILDREN:
        inner = [key for key, value in top.items() if isinstance(value, list | dict)]
        if inner or not _KNOWN_KEYS & top.keys():
            only = f", only {', '.join(map(repr, inner[:3]))}" if inner else ""
            raise InputError(
                f"the root has no 'children'{only}; save the root itself, with no key round it, "
                "or a list of records, as pandas writes it with orient='records'"
            )
    values_by_key = defaultdict(list)

    def describe(raw: Any) -> Node:
        keyed = _keyed(translate(raw))
        if raw is not root:
            for key, value in keyed.items():
                values_by_key[key].append(value)
        return _node(keyed)

    tree = unfold(root, describe)
    rewards = [key for key in _KEYS["reward"] if key in values_by_key]
    unused = {key: values for key, values in values_by_key.items() if key not in _KNOWN_KEYS}
    # Programs that were written against the first release pass such files, so they are not refused.
    if not rewards and (doubt := columns.unnamed_rewards(unused)):
        tree.notes.append(f"Warning: {doubt}; rename it if they are the rewards.")
    elif len(rewards) > 1:
        tree.notes.append(f"A node's reward is the first of {', '.join(rewards)} that it has.")
    for key, values in unused.items():
        if any(isinstance(each, list) and each and isinstance(each[0], dict) for each in values):
            tree.notes.append(f"Warning: the objects under {key!r} were not read as children.")
    return tree


def _unwrapped(node: dict[str, Any], respelt: Callable[[str], str] = str) -> dict[str, Any]:
    """With the contents of `data` and `attributes`, as d3.hierarchy and react-d3-tree have them."""
    for wrapper in ("data", "attributes"):
        if isinstance(node.get(wrapper), dict):
            node = {respelt(key.strip()): value for key, value in node[wrapper].items()} | node
    return node


def _keyed(node: Any) -> dict[str, Any]:
    """With the keys that we know in their plain spelling."""
    if not isinstance(node, dict):
        shown = "a list" if isinstance(node, list) else json.dumps(node)[:60]
        raise InputError(f'expected a node such as {{"name": …}}, not {shown}')
    lower = _unwrapped({key.strip().lower(): value for key, value in node.items()}, str.lower)
    keyed = {}
    for key, value in lower.items():
        plain = columns.plain(key)
        is_respelt = plain in _KNOWN_KEYS - lower.keys() and not isinstance(value, list | dict)
        keyed[plain if is_respelt else key] = value
    return keyed


def _node(node: dict[str, Any]) -> Node:
    fields: dict[str, str] = {}
    for role, keys in _KEYS.items():
        # A null name gives way to an id, but a null reward is a missing one.
        given = [node[key] for key in keys if key in node and (node[key] or role == "reward")]
        value = "" if not given or given[0] is None else given[0]
        if isinstance(value, list | dict):
            raise InputError(f"node {fields.get('name', '')!r}: its {role} is a list or an object")
        fields[role] = value.strip() if isinstance(value, str) else json.dumps(value)
    children = node.get("children") or node.get("_children") or []
    if isinstance(children, dict) and _keyed(children).keys() & _KNOWN_KEYS:
        children = [children]
    if not isinstance(children, list):
        raise InputError(
            f"node {fields['name']!r}: its children are not a list: {str(children)[:60]}"
        )
    nests = [key for key, value in node.items() if value and isinstance(value, list)]
    if not children and (misspelt := difflib.get_close_matches("children", nests)):
        raise InputError(f"node {fields['name']!r} has {misspelt[0]!r}; the key is 'children'")
    return Node(**fields, children=children)
