"""Models' responses, from files of JSON Lines and from Inspect's logs."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from innersearch.errors import InputError
from innersearch.plumbing.files import read_text
from innersearch.plumbing.progress import progress

MOST_BYTES = 10**9


class Response(NamedTuple):
    """A row of a dataset with a model's response, and where it was found."""

    file: Path
    place: str  # such as "line 3"
    model: str  # its name, unless the row gives one
    row: dict[str, Any]


def responses_in_files(paths: list[Path]) -> Iterator[Response]:
    """Yield the rows of files of JSON Lines. Each file's model is named after the file."""
    stems = Counter(path.stem for path in paths)
    for path in paths:
        model = path.stem if stems[path.stem] == 1 else str(path)
        has_rows = has_responses = False
        for number, line in _numbered_lines(path):
            place = f"line {number:,}"
            row = _row_in(line, path, place)
            has_rows = True
            has_responses |= "response" in row
            yield Response(path, place, model, row)
        if not has_rows:
            raise InputError(f"{path} has no rows to score")
        if not has_responses:
            raise InputError(
                f"no row of {path} has a 'response'; add the model's text under that key"
            )


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not empty."""
    # `splitlines` would also split at the other line breaks, which JSON leaves inside a response.
    lines = read_text(path, MOST_BYTES).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(progress(lines, "rows"), 1):
        if line.strip():
            yield number, line


def _row_in(line: str, path: Path, place: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}, {place}: each line must be a whole JSON object, and this is not: {error}. "
            "pandas writes that with to_json(orient='records', lines=True), and a log of Inspect "
            "must be a .eval file"
        ) from None
    if not isinstance(row, dict):
        raise InputError(f"{path}, {place}: a row must be a JSON object, with one on each line")
    return row
