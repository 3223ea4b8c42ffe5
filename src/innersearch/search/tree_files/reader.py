"""From any supported source to a checked tree."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from innersearch.errors import InputError
from innersearch.plumbing.files import read_text
from innersearch.search.tree_files import objects
from innersearch.search.tree_files.edge_list import read_edge_list
from innersearch.search.tree_files.named import NamedTree
from innersearch.search.tree_files.nested import read_json, read_newick

MAX_BYTES = 2**24
READERS = {
    **dict.fromkeys([".csv", ".tsv"], read_edge_list),
    **dict.fromkeys([".nwk", ".newick", ".tre"], read_newick),
    ".json": read_json,
}
READERS_BY_FIRST_CHARACTER = {"{": read_json, "(": read_newick, "[": read_newick}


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
    if hasattr(source, "itertuples"):
        return objects.from_frame(source)
    if hasattr(source, "is_directed"):
        return objects.from_graph(source)
    if isinstance(source, Iterable) and not isinstance(source, Mapping):
        return objects.from_edges(source)
    raise InputError(f"expected a path, edges, a DataFrame or a graph, not {type(source).__name__}")


def _read_file(path: Path) -> NamedTree:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: save the sheet as CSV")
    # An accent may be a character of its own or part of its letter. Both spell the same name.
    text = unicodedata.normalize("NFC", read_text(path, MAX_BYTES))
    with blaming(path):
        if not text.strip():
            raise InputError("the file is empty")
        by_content = READERS_BY_FIRST_CHARACTER.get(text.lstrip()[0], read_edge_list)
        return READERS.get(path.suffix.lower(), by_content)(text)
