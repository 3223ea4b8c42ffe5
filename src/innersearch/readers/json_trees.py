"""JSON: nested nodes, a list of records, or nodes and links."""

import difflib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any

from innersearch.errors import InputError
from innersearch.readers import columns, json_dialects, json_fields, objects
from innersearch.readers.json_fields import CHILDREN
from innersearch.readers.named import TOO_MANY_NODES, NamedTree, Node, deep_recursion, unfold
from innersearch.trees.codes import MAX_NODES

# For each role its keys, as `columns.plain` spells them. The first that a node has is taken.
_KEYS = {
    "name": ("name", "id", "node"),
    "reward": ("reward", "value", "score", "weight", "size"),
    "label": ("label",),
}
_KNOWN_KEYS = CHILDREN.union(*_KEYS.values())
MOST_WRAPPERS = 3


def read_json(text: str, reward: str | None = None) -> NamedTree:
    return from_content(_parsed(text), reward)


def from_content(content: Any, reward: str | None) -> NamedTree:
    """Of JSON or YAML, in which every number is still text."""
    if not _is_a_tree(content):
        found = dict(_wrapped_trees(content, MOST_WRAPPERS))
        if len(found) > 1:
            first, second, *_ = found
            raise InputError(f"both {first!r} and {second!r} hold a tree; save just one of them")
        content = next(iter(found.values()), content)
    if json_fields.is_table(content):
        records = json_fields.without_children(list(map(json_fields.flat, content)))
        return objects.from_records(records, reward)
    if json_dialects.is_node_link(content):
        return objects.from_graph(json_dialects.node_link_graph(content), reward)
    root = _only_tree(json_dialects.trees_in(content))
    return _from_nested(root, json_dialects.translator_for(root), reward)


def _is_a_tree(content: Any) -> bool:
    if isinstance(content, list):
        return json_fields.is_table(content) or (len(content) == 1 and _has_children(content[0]))
    return _has_children(content) or json_dialects.is_known(content)


def _has_children(node: Any) -> bool:
    return isinstance(node, dict) and bool(_keyed(node).keys() & CHILDREN)


def _wrapped_trees(content: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """Each with the keys that lead to it."""
    for key, value in content.items() if isinstance(content, dict) and depth else ():
        if _is_a_tree(value):
            yield key, value
        else:
            yield from (
                (f"{key}.{inner}", tree) for inner, tree in _wrapped_trees(value, depth - 1)
            )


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


def _only_tree(trees: list[Any]) -> Any:
    if len(trees) != 1:
        translated = (json_dialects.translator_for(each)(each) for each in trees[:2])
        shown = " and ".join(repr(_node(_keyed(each)).name) for each in translated)
        starting = f", starting with {shown}" if trees else ""
        raise InputError(f"expected one root, but the list holds {len(trees)}{starting}")
    return trees[0]


def _from_nested(root: Any, translate: Callable[[Any], Any], reward: str | None) -> NamedTree:
    top = _keyed(translate(root))
    if not top.keys() & CHILDREN:
        inner = [key for key, value in top.items() if isinstance(value, list | dict)]
        if inner or not _KNOWN_KEYS & top.keys():
            only = f", only {', '.join(map(repr, inner[:3]))}" if inner else ""
            raise InputError(
                f"the root has no 'children'{only}; save nodes that hold their children, "
                "or a list of records, as pandas writes it with orient='records'"
            )
    fields, rewards = defaultdict(list), set()  # the fields as the file spells them

    def describe(raw: Any) -> Node:
        keyed = _keyed(translate(raw))
        if raw is not root:
            rewards.update(keyed.keys() & _KEYS["reward"])
            for key, value in _fields_of(raw, translate).items():
                fields[key].append(value)
        return _node(keyed if reward is None else keyed | {"reward": None})

    tree = unfold(root, describe)
    unused = {key: cells for key, cells in fields.items() if _spelt(key) not in _KNOWN_KEYS}
    if reward is not None:
        key = columns.chosen_field(
            reward, {k: v for k, v in fields.items() if _spelt(k) not in CHILDREN}
        )
        tree = unfold(
            root,
            lambda raw: _node(
                _keyed(translate(raw)) | {"reward": _fields_of(raw, translate).get(key)}
            ),
        )
    elif not rewards:
        columns.refuse_unnamed_rewards(unused)
    elif len(rewards) > 1:
        listed = ", ".join(key for key in _KEYS["reward"] if key in rewards)
        tree.notes.append(f"A node's reward is the first of {listed} that it has.")
    for key, values in unused.items():
        if any(isinstance(each, list) and each and isinstance(each[0], dict) for each in values):
            tree.notes.append(f"Warning: the objects under {key!r} were not read as children.")
    return tree


def _fields_of(raw: Any, translate: Callable[[Any], Any]) -> dict[str, Any]:
    return json_fields.flat(translate(raw))


def _spelt(key: str) -> str:
    lower = key.strip().lower()
    return lower if lower in _KNOWN_KEYS else columns.plain(key)


def _keyed(node: Any) -> dict[str, Any]:
    """With the keys that we know in their plain spelling."""
    if not isinstance(node, dict):
        shown = "a list" if isinstance(node, list) else json.dumps(node)[:60]
        raise InputError(f'expected a node such as {{"name": …}}, not {shown}')
    fields = json_fields.flat(node).items()
    lower = {
        k.strip().lower(): value for k, value in fields if not isinstance(k, columns.InnerField)
    }
    keyed = {}
    for key, value in lower.items():
        plain = columns.plain(key)
        is_respelt = plain in _KNOWN_KEYS - lower.keys() and not isinstance(value, list | dict)
        keyed[plain if is_respelt else key] = value
    return keyed


def _is_one_node(children: dict[str, Any]) -> bool:
    """And not several that are keyed by their names."""
    return any(_spelt(key) in {*_KNOWN_KEYS, *json_fields.OWN_FIELDS} for key in children)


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
    if isinstance(children, dict) and _is_one_node(children):
        children = [children]
    if not isinstance(children, list):
        raise InputError(
            f"node {fields['name']!r}: its children are not a list: {str(children)[:60]}"
        )
    nests = [key for key, value in node.items() if value and isinstance(value, list)]
    if not children and (misspelt := difflib.get_close_matches("children", nests)):
        raise InputError(f"node {fields['name']!r} has {misspelt[0]!r}; the key is 'children'")
    return Node(**fields, children=children)
