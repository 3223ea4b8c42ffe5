"""YAML, in any of JSON's shapes."""

import re
from typing import Any

from innersearch.errors import InputError
from innersearch.readers.json_trees import from_content
from innersearch.readers.named import NamedTree, deep_recursion

MOST_YAML_CHARACTERS = 2**21  # its parser is slow


def read_yaml(text: str, reward: str | None = None) -> NamedTree:
    """Return the tree in a YAML text."""
    from ruamel.yaml import YAML, YAMLError
    from ruamel.yaml.constructor import SafeConstructor

    class AsWritten(SafeConstructor):
        """A constructor that leaves numbers, booleans and dates as text.

        So `007` and `no` stay names, and rewards keep all their digits.
        """

        def construct_float(self, node: Any) -> str:
            return re.sub(r"(?i)\.(inf|nan)$", r"\1", node.value)

    AsWritten.add_constructor("tag:yaml.org,2002:float", AsWritten.construct_float)
    for kind in ("bool", "int", "timestamp"):
        AsWritten.add_constructor(f"tag:yaml.org,2002:{kind}", AsWritten.construct_yaml_str)
    if len(text) > MOST_YAML_CHARACTERS:
        raise InputError(
            f"YAML has a limit of {MOST_YAML_CHARACTERS:,} characters; use JSON or CSV"
        )
    if version := re.search(r"(?m)^%YAML\s+(?!1\.[12]\b)\S+", text):
        raise InputError(f"we read YAML 1.1 and 1.2, and this says {version[0]}; delete that line")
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
    except (YAMLError, TypeError) as error:
        if "python/" in str(error):
            raise InputError(
                "it holds Python objects; write plain values, with safe_dump"
            ) from None
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}: " if mark else ""
        problem = getattr(error, "problem", error)
        raise InputError(f"{where}not YAML: {problem}") from None
    return from_content(content, reward)


def _expanded_size(node: Any, known: dict[int, float]) -> float:
    """Return a YAML node's number of parts, if each alias were written out.

    `known` holds the sizes found so far, by the nodes' ids. A key that is no plain name is refused.
    """
    if id(node) not in known:
        known[id(node)] = float("inf")  # for an alias within the thing that it stands for
        if node.id == "mapping" and any(
            key.tag.endswith(":null") or key.id != "scalar" for key, _ in node.value
        ):
            raise InputError(f"line {node.start_mark.line + 1}: a key is not a plain name")
        if node.id == "mapping":
            parts = [value for _, value in node.value]
        elif node.id == "sequence":
            parts = node.value
        else:
            parts = []
        size = 1.0
        for part in parts:
            size += _expanded_size(part, known)
        known[id(node)] = size
    return known[id(node)]
