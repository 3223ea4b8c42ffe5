"""JSON: nested nodes, a list of records, or nodes and links."""

import difflib
import json
import re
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
    "label": ("label",),
}
_KNOWN_KEYS = CHILDREN.union(*_KEYS.values(), " ".join(columns.NAMES["reward"]).split())
MOST_WRAPPERS = 3  # the most objects round a tree, as in {"result": {"tree": …}}


def read_json(text: str, reward: str | None = None) -> NamedTree:
    """Return the tree in a JSON text."""
    return from_content(_parsed(text), reward)


def from_content(content: Any, reward: str | None) -> NamedTree:
    """Return the tree in parsed JSON or YAML, in which every number is still text."""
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
        return json_dialects.from_node_link(content, reward)
    root = _only_tree(json_dialects.trees_in(content))
    return _from_nested(root, json_dialects.translator_for(root), reward)


def _is_a_tree(content: Any) -> bool:
    if isinstance(content, list):
        return json_fields.is_table(content) or (len(content) == 1 and _has_children(content[0]))
    return _has_children(content) or json_dialects.is_known(content)


def _has_children(node: Any) -> bool:
    return isinstance(node, dict) and bool(_keyed(node).keys() & CHILDREN)


def _wrapped_trees(content: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """Yield each tree within `depth` levels of objects, after the keys that lead to it."""
    if not isinstance(content, dict) or depth == 0:
        return
    for key, value in content.items():
        if isinstance(value, list | dict) and re.search(json_fields.LIKE_CHILDREN, key):
            json_fields.refuse_hidden_nodes({key: value})  # so this is a node, and no wrapper
        if _is_a_tree(value):
            yield key, value
        else:
            for inner, tree in _wrapped_trees(value, depth - 1):
                yield f"{key}.{inner}", tree


def _parsed(text: str) -> Any:
    """Parse JSON with its numbers left as text, after checking its size."""
    without_strings = re.sub(r'"(?:[^"\\]|\\.)*+"?', "", text)
    if without_strings.count("{") > 4 * MAX_NODES:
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
    """Return a JSON object with its texts trimmed. Refuse a key that is there twice."""
    seen = set()
    for written, _ in pairs:
        key = written.strip().lower()
        if written in seen or (key in seen and key in _KNOWN_KEYS):
            raise InputError(f"an object has the key {written!r} twice")
        seen |= {written, key} if key in _KNOWN_KEYS else {written}
    return {key: value.strip() if isinstance(value, str) else value for key, value in pairs}


def _only_tree(trees: list[Any]) -> Any:
    """Return the one root in a list, or raise an error if there is not exactly one."""
    if len(trees) != 1:
        translated = (json_dialects.translator_for(each)(each) for each in trees[:2])
        shown = " and ".join(repr(_node(each).name) for each in translated)
        starting = f", starting with {shown}" if trees else ""
        raise InputError(f"expected one root, but the list holds {len(trees)}{starting}")
    return trees[0]


def _from_nested(root: Any, translate: Callable[[Any], Any], reward: str | None) -> NamedTree:
    """Return the tree below a root whose nodes hold their children."""
    top = _keyed(translate(root))
    if not top.keys() & CHILDREN:
        inner = [key for key, value in top.items() if isinstance(value, list | dict)]
        if inner or not _KNOWN_KEYS & top.keys():
            only = f", only {', '.join(map(repr, inner[:3]))}" if inner else ""
            raise InputError(
                f"the root has no 'children'{only}; save nodes that hold their children, "
                "or a list of records, as pandas writes it with orient='records'"
            )
    return unfold(root, lambda raw: _node(translate(raw)), reward)


def _spelt(key: str) -> str:
    """Return a key in lower case if we know it so, and else in its plain spelling."""
    lower = key.strip().lower()
    return lower if lower in _KNOWN_KEYS else columns.plain(key)


def _keyed(node: Any) -> dict[str, Any]:
    """Return a node's own fields by keys in lower case, with those we know spelt plainly."""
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
    """Return whether an object of children is one node, and not several keyed by their names."""
    return any(_spelt(key) in {*_KNOWN_KEYS, *json_fields.OWN_FIELDS} for key in children)


def _node(raw: Any) -> Node:
    """Return a JSON object as a `Node`. Refuse children that are misshapen or misnamed."""
    keyed = _keyed(raw)
    fields = json_fields.flat(raw)
    name = _text(keyed, _KEYS["name"])
    label = _text(keyed, _KEYS["label"])
    for key in CHILDREN & keyed.keys():
        held = keyed[key]
        if held and not (isinstance(held, list) or (isinstance(held, dict) and _is_one_node(held))):
            raise InputError(f"node {name!r}: its children are not a list: {str(held)[:60]}")
    nests = [key for key, value in keyed.items() if value and isinstance(value, list)]
    if misspelt := difflib.get_close_matches("children", set(nests) - CHILDREN):
        raise InputError(f"node {name!r} has {misspelt[0]!r}; the key is 'children'")
    json_fields.refuse_hidden_nodes(fields, CHILDREN)
    others = {k: v for k, v in fields.items() if k.rpartition(".")[2].lower() not in CHILDREN}
    return Node(name, label, others, json_fields.children_of(fields))


def _text(node: dict[str, Any], keys: tuple[str, ...]) -> str:
    """Return the text under the first of the keys that has any, or else an empty text.

    So a null name gives way to an id.
    """
    for key in keys:
        if isinstance(node.get(key), list | dict):
            raise InputError(f"a node's {key!r} is a list or an object")
        if value := node.get(key):
            return value.strip() if isinstance(value, str) else json.dumps(value)
    return ""
