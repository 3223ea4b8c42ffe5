"""A dataset as a file of JSON Lines, which replaces only an unchanged dataset.

Each row's `id` is a hash of the row, of its place among the rows of its size, and of their number.
So the ids show whether a row was edited, added, moved or deleted.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from innersearch.benchmark.datasets import Dataset, Row
from innersearch.errors import InputError
from innersearch.plumbing.files import holds_anything, write_whole


def write_dataset(path: Path, dataset: Dataset) -> None:
    """Write every row of a dataset, unless the path holds a user's own work."""

    def lines() -> Iterator[bytes]:
        yield from map(_line_of, rows_with_ids(dataset))
        _refuse_to_replace_users_file(path)  # it may have been saved in the meantime

    _refuse_to_replace_users_file(path)
    write_whole(path, lines())


def rows_with_ids(dataset: Dataset) -> Iterator[Row]:
    """Yield a dataset's rows as its file has them."""
    return _with_ids(dataset.rows(), dict.fromkeys(dataset.sizes, dataset.count))


def _with_ids(rows: Iterable[Row], counts: Mapping[int, int]) -> Iterator[Row]:
    """Yield each row with its id. `counts` gives the number of rows of each size."""
    places: Counter[int] = Counter()
    for row in rows:
        nodes = row["nodes"]
        places[nodes] += 1
        content = json.dumps([places[nodes], counts[nodes], row])
        row_id = hashlib.blake2b(content.encode(), digest_size=8).hexdigest()
        yield row | {"id": row_id}


def _line_of(row: Row) -> bytes:
    return json.dumps(row).encode() + b"\n"


def _refuse_to_replace_users_file(path: Path) -> None:
    if holds_anything(path) and not _is_unchanged_dataset(path):
        raise InputError(
            f"this would overwrite {path}, which is not a dataset as innersearch wrote it; "
            "name another file, or delete that one"
        )


def _is_unchanged_dataset(path: Path) -> bool:
    """Return whether writing the file's rows again would give the same lines, ids included."""
    try:
        counts = Counter(row["nodes"] for row in _rows_without_ids(path))
        written_again = map(_line_of, _with_ids(_rows_without_ids(path), counts))
        with path.open("rb") as file:
            return all(line == again for line, again in zip(file, written_again, strict=True))
    except (ValueError, TypeError, KeyError, RecursionError):
        return False


def _rows_without_ids(path: Path) -> Iterator[Row]:
    with path.open("rb") as file:
        for line in file:
            row = json.loads(line)
            del row["id"]
            yield row
