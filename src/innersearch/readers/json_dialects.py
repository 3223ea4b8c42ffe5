"""The JSON of XGBoost, LightGBM, treelib and networkx, put into the forms that we read."""

from collections.abc import Callable
from typing import Any

from innersearch.errors import InputError
from innersearch.readers.columns import role_of
from innersearch.readers.json_fields import CHILDREN, children_of, flat, refuse_hidden_nodes
from innersearch.readers.named import NamedTree
from innersearch.readers.objects import Link, from_links


def trees_in(content: Any) -> list[Any]:
    """Return the roots that a file holds. Refuse the known forms that we do not read."""
    if _has(content, "learner"):
        raise InputError(
            "this is a whole XGBoost model; save one tree of get_dump(dump_format='json')"
        )
    if _has(content, "adjacency") or _has(content, "elements"):
        raise InputError(
            "this is a graph in Cytoscape's or the adjacency form; save it as nodes and links, "
            "as networkx's node_link_data does"
        )
    trees = content["tree_info"] if _has(content, "tree_info") else content
    listed = trees if isinstance(trees, list) else [trees]
    return [tree["tree_structure"] if _has(tree, "tree_structure") else tree for tree in listed]


def translator_for(root: Any) -> Callable[[Any], Any]:
    """Return the function that puts one node of this root's tree into our own form.

    That has the keys `name`, `reward`, `label` and `children`.
    """
    if _has(root, "nodeid") and (_has(root, "split") or _has(root, "leaf")):
        return _from_xgboost
    if _has(root, "left_child") or _has(root, "leaf_value"):
        return _from_lightgbm
    if _is_treelib(root) and not _has(root, "children"):
        return _from_treelib
    return lambda node: node


def is_known(content: Any) -> bool:
    """Return whether the content is in one of these dialects, or one that `trees_in` refuses."""
    keys = ("learner", "adjacency", "elements", "tree_info", "tree_structure", "left_child")
    return any(_has(content, key) for key in keys) or is_node_link(content) or _is_treelib(content)


def _has(node: Any, key: str) -> bool:
    return isinstance(node, dict) and key in node


def _from_xgboost(node: Any) -> Any:
    """Translate a node of XGBoost. Only a leaf has a reward; other fields stay for --reward."""
    if not _has(node, "nodeid"):
        return node
    test = f"{node['split']} < {node['split_condition']}" if "split_condition" in node else ""
    return _without(node, "nodeid", "yes", "no", "missing") | {
        "name": node["nodeid"],
        "reward": node.get("leaf"),
        "label": test or node.get("split"),
        "children": node.get("children"),
    }


def _from_lightgbm(node: Any) -> Any:
    """Translate a node of LightGBM.

    Splits and leaves are numbered apart, so they get the names of LightGBM's own plots.
    """
    if _has(node, "leaf_value"):
        return node | {"name": f"leaf{node.get('leaf_index', 0)}", "reward": node["leaf_value"]}
    if not _has(node, "split_index"):
        raise InputError("a node of this LightGBM tree has neither split_index nor leaf_value")
    return _without(node, "left_child", "right_child") | {
        "name": f"split{node['split_index']}",
        "reward": node.get("internal_value"),
        "children": [node.get("left_child"), node.get("right_child")],
    }


def _is_treelib(node: Any) -> bool:
    """Return whether a node is written as treelib does, with its name as the only key."""
    if not isinstance(node, dict) or len(node) != 1:
        return False
    (inner,) = node.values()
    return isinstance(inner, dict) and bool(inner) and inner.keys() <= {"children", "data"}


def _from_treelib(node: Any) -> Any:
    """Translate a node of treelib, in which a leaf may be just its name."""
    if isinstance(node, str):
        return {"name": node}
    if not _is_treelib(node):
        raise InputError(f"the root is written as treelib does, but {str(node)[:60]} is not")
    ((name, inner),) = node.items()
    data = inner.get("data")
    attributes = data if isinstance(data, dict) else {"reward": data}
    return attributes | {"name": name, "children": inner.get("children")}


def is_node_link(content: Any) -> bool:
    """Return whether the content is a graph with a list of nodes and a list of links."""
    return _has(content, "nodes") and (_has(content, "edges") or _has(content, "links"))


def from_node_link(content: dict[str, Any], reward: str | None) -> NamedTree:
    """Return the tree in a graph of nodes and links, as networkx, d3 and Vega write it."""
    if content.get("edges") and content.get("links"):
        raise InputError("both 'edges' and 'links' could join the nodes; keep one of them")
    try:
        listed = list(map(flat, content["nodes"]))
        names = [node["id"] if "id" in node else node["name"] for node in listed]
        if len(set(names)) < len(names):
            raise InputError("two of the nodes have the same id")
        nodes = {name: _node_fields(node) for name, node in zip(names, listed, strict=True)}
        # Without ids, Vega's and d3's links count the nodes from 0.
        name_of = {str(i): name for i, name in enumerate(names) if "id" not in listed[i]}
        name_of |= {name: name for name in names}
        given = content.get("edges") or content.get("links") or []
        links = [_link(flat(link), number, name_of) for number, link in enumerate(given, 1)]
    except KeyError as error:
        raise InputError(f"a node or a link has no {error}") from None
    except (TypeError, AttributeError):
        raise InputError("nodes and links must be lists of objects, with plain ids") from None
    is_directed = str(content.get("directed", True)).lower() != "false"  # YAML's is text
    return from_links(nodes, links, is_directed, reward)


def _node_fields(node: dict[str, Any]) -> dict[str, Any]:
    """Return a graph's node's fields, without its id. A name beside an id becomes its label.

    The node may list its children's ids. That hides no node, since one without a link is refused.
    """
    lists_ids = all(isinstance(child, str) for child in children_of(node))
    refuse_hidden_nodes(node, read=CHILDREN if lists_ids else ())
    fields = _without(node, "id", "name")
    if node.keys() >= {"id", "name"} and not any(role_of(key) == "label" for key in node):
        fields["label"] = node["name"]
    return fields


def _link(link: dict[str, Any], number: int, name_of: dict[str, Any]) -> Link:
    """Return a link with its ends' names. `number` is its place in the file, for a message."""
    ends = ("from", "to") if "from" in link else ("source", "target")
    if unknown := [link[end] for end in ends if link[end] not in name_of]:
        raise InputError(f"link {number} names {unknown[0]!r}, which is not a node")
    source, target = (name_of[link[end]] for end in ends)
    return Link(source, target, _without(link, *ends, "key"))


def _without(attributes: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in attributes.items() if key not in keys}
