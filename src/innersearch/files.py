"""Reading users' text, and writing files that appear whole or not at all."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from innersearch.errors import InputError


class Checkpoint(NamedTuple):
    path: Path
    job: str  # a digest of everything that the work depends on


def read_text(path: Path, max_bytes: int) -> str:
    """Decode a file as UTF-8, UTF-16, UTF-32 or Windows-1252, whichever it is."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {max_bytes:,} bytes")
    encoding = json.detect_encoding(data)  # by the BOM, or else by the zero bytes
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError:
        if encoding == "utf-8":
            return data.decode("cp1252", errors="replace")
        raise InputError(f"{path}: not text in a known encoding; save it as UTF-8") from None


def write_whole(path: Path, content: str | bytes) -> None:
    """Write beside `path` and rename, so that a crash leaves the old file or the new one."""
    partial = path.parent / f".{path.name}.partial"
    try:
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
