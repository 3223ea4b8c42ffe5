"""Read a checked tree from any supported file or object."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import IOBase
from pathlib import Path
from typing import Any

from innersearch.errors import InputError, require
from innersearch.plumbing.files import read_decoded
from innersearch.readers import objects
from innersearch.readers.dot import COMMENT, read_dot
from innersearch.readers.edge_list import NoHeaderError, read_edge_list
from innersearch.readers.graphml import read_graphml
from innersearch.readers.json_trees import read_json
from innersearch.readers.named import NamedTree
from innersearch.readers.newick import COUNTS, read_newick
from innersearch.readers.yaml_trees import read_yaml
from innersearch.trees.tree import Tree

MAX_BYTES = 2**24
READERS = {
    **dict.fromkeys([".csv", ".tsv"], read_edge_list),
    **dict.fromkeys([".nwk", ".newick", ".tre", ".nex", ".nexus"], read_newick),
    **dict.fromkeys([".dot", ".gv"], read_dot),
    **dict.fromkeys([".yaml", ".yml"], read_yaml),
    ".graphml": read_graphml,
    ".json": read_json,
}
# The reader of a file with any other suffix, by a pattern for the start of its text.
READERS_BY_START = {
    r"\s*(\[\s*)?\{": read_json,
    rf"\s*([(\[]|#NEXUS)|{COUNTS}": read_newick,
    rf"(?s)(\s|{COMMENT})*+(strict\s+)?(di)?graph\b[^\[\n]*\s*\{{": read_dot,
    r"\s*(<[?!][^>]*>\s*)*<graphml\b": read_graphml,
}
FORMATS = "CSV, TSV, JSON, YAML, Newick, NEXUS, DOT or GraphML"
# Formats that we do not read. Binary ones are known by their suffixes, and text by its start.
NOT_TEXT = (".feather", ".gz", ".h5", ".npy", ".npz", ".parquet", ".pickle", ".pkl", ".pt", ".zip")
UNREAD_BY_START = {
    r"(?s)\s*<.{0,500}?<?gexf\b": "GEXF",
    r"(?s)\s*<.{0,500}?<?phyloxml\b": "phyloXML",
    r"\s*<": "XML or HTML",
    r"(?s).{0,200}?\bgraph\s*\[": "GML",
    r"\s*\*(network|vertices)": "Pajek",
    r"\s*(graph|flowchart) (TD|TB|LR|RL|BT)\b": "Mermaid",
}


@contextmanager
def blaming(source: Any) -> Iterator[None]:
    """Put a file's name before any error about its contents."""
    try:
        yield
    except InputError as error:
        if not isinstance(source, str | os.PathLike):
            raise
        raise InputError(f"{os.fspath(source)}: {error}") from None


def read_tree(source: Any, reward: str | None = None) -> NamedTree:
    """Return the checked tree in a file, edges, a DataFrame, a networkx graph or a `Tree`.

    `reward` names the column, key or attribute that holds the rewards. "none" asks for the order of
    the file, and by default the field is found by its name.
    """
    require(reward, str | None, "reward", "the name of a field")
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), reward)
    if isinstance(source, type | bytes | IOBase):
        raise _unsupported(source)
    if isinstance(source, Tree):
        parents = [parent or None for parent in source.parents.tolist()]
        source = list(zip(parents, source.nodes.tolist(), source.rewards.tolist(), strict=True))
    if hasattr(source, "itertuples"):
        return objects.from_frame(source, reward)
    graph = getattr(source, "_graph", source)  # `G.edges` stands for its graph
    if hasattr(graph, "is_directed"):
        return objects.from_graph(graph, reward)
    if isinstance(source, Iterable) and not isinstance(source, Mapping):
        return objects.from_rows(source, reward)
    raise _unsupported(source)


def _unsupported(source: Any) -> InputError:
    return InputError(
        f"expected a path, edges, a DataFrame, a graph or a Tree, not {type(source).__name__}"
    )


def _read_file(path: Path, reward: str | None) -> NamedTree:
    """Read a tree in the format that the file's suffix shows, or else the start of its text."""
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: save the sheet as CSV")
    if suffix in NOT_TEXT:
        raise InputError(f"{path}: we do not read {suffix} files; save the tree as {FORMATS}")
    text, encoding = read_decoded(path, MAX_BYTES)
    # An accent may be a character of its own or part of its letter. Both spell the same name.
    text = unicodedata.normalize("NFC", text)
    with blaming(path):
        if not text.strip():
            raise InputError("the file is empty")
        try:
            read = READERS.get(suffix) or _by_start(READERS_BY_START, text) or read_edge_list
            tree = read(text, reward)
        except NoHeaderError:
            if other := _by_start(UNREAD_BY_START, text):
                raise InputError(f"we do not read {other}; save the tree as {FORMATS}") from None
            raise
    if encoding == "Windows-1252" and not text.isascii():
        tree.notes.append("The file is not valid UTF-8, and was read as Windows-1252.")
    return tree


def _by_start(choices: Mapping[str, Any], text: str) -> Any:
    """Return the value of the first pattern that matches the start of a text, or None."""
    return next((each for start, each in choices.items() if re.match(start, text, re.I)), None)
