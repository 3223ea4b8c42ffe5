"""The file of `score --details`, which has the verdict on each response.

Its last column is a hash of the whole file, which shows whether a user has edited it.
"""

import hashlib
import re
from pathlib import Path

import pandas as pd

from innersearch.benchmark.scores import GROUPS, Scored
from innersearch.errors import InputError
from innersearch.plumbing.files import holds_anything, write_whole

COLUMNS = ["exact", "steps_right", "mistake", "walk", *GROUPS, "file", "place", "id"]
BLANK_CHECK = "check-" + 16 * "0"
CHECK = re.compile(rb'check-[0-9a-f]{16}(?=("\})?$)', re.MULTILINE)


def require_place_for_details(path: Path) -> None:
    """Refuse a path that holds anything but details that nobody has edited."""
    if holds_anything(path):
        content = path.read_bytes()
        if not CHECK.search(content) or _with_check(content) != content:
            raise InputError(
                f"this would overwrite {path}, which is not the details as score wrote them; name "
                "another file, or delete that one"
            )


def write_details(path: Path, scored: list[Scored]) -> None:
    """Write a row for each response, as CSV if the name ends in .csv, or else as JSON Lines."""
    table = pd.DataFrame(scored)[COLUMNS].assign(check=BLANK_CHECK)
    if path.suffix.lower() == ".csv":
        text = table.to_csv(index=False, lineterminator="\n")
    else:
        text = table.to_json(orient="records", lines=True)
    require_place_for_details(path)  # it may have been saved in the meantime
    write_whole(path, _with_check(text.encode(errors="backslashreplace")))


def _with_check(content: bytes) -> bytes:
    """Return the file's content with the hash of all the rest in its last column."""
    blank = CHECK.sub(BLANK_CHECK.encode(), content)
    digest = hashlib.blake2b(blank, digest_size=8).hexdigest()
    return CHECK.sub(f"check-{digest}".encode(), blank)
