"""From any supported source to a checked tree."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import IOBase
from pathlib import Path
from typing import Any

from innersearch.errors import InputError
from innersearch.plumbing.files import read_decoded
from innersearch.search.tree_files import objects
from innersearch.search.tree_files.edge_list import read_edge_list
from innersearch.search.tree_files.json_trees import read_json
from innersearch.search.tree_files.named import NamedTree
from innersearch.search.tree_files.newick import COUNTS, read_newick

MAX_BYTES = 2**24
READERS = {
    **dict.fromkeys([".csv", ".tsv"], read_edge_list),
    **dict.fromkeys([".nwk", ".newick", ".tre", ".nex", ".nexus"], read_newick),
    ".json": read_json,
}
READERS_BY_START = {
    r"\s*(\[\s*)?\{": read_json,
    rf"\s*([(\[]|#NEXUS)|{COUNTS}": read_newick,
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


def read_tree(source: Any) -> NamedTree:
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source))
    if isinstance(source, type | bytes | IOBase):
        raise _unsupported(source)
    if hasattr(source, "itertuples"):
        return objects.from_frame(source)
    graph = getattr(source, "_graph", source)  # `G.edges` stands for its graph
    if hasattr(graph, "is_directed"):
        return objects.from_graph(graph)
    if isinstance(source, Iterable) and not isinstance(source, Mapping):
        return objects.from_rows(source)
    raise _unsupported(source)


def _unsupported(source: Any) -> InputError:
    return InputError(
        f"expected a path, edges, a DataFrame or a graph, not {type(source).__name__}"
    )


def _read_file(path: Path) -> NamedTree:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: save the sheet as CSV")
    text, encoding = read_decoded(path, MAX_BYTES)
    # An accent may be a character of its own or part of its letter. Both spell the same name.
    text = unicodedata.normalize("NFC", text)
    with blaming(path):
        if not text.strip():
            raise InputError("the file is empty")
        fitting = (read for start, read in READERS_BY_START.items() if re.match(start, text, re.I))
        tree = READERS.get(path.suffix.lower(), next(fitting, read_edge_list))(text)
    if encoding == "cp1252" and not text.isascii():
        tree.notes.append("The file is not valid UTF-8, and was read as Windows-1252.")
    return tree
