"""Reading users' text, and writing files that appear whole or not at all."""

import mmap
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import chardet

from innersearch.errors import InputError, shown
from innersearch.plumbing.scratch import scratch_beside

# Left to choose among all code pages, chardet takes a short Western text for Cyrillic.
ENCODINGS = "cp1252 utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be"

# chardet takes a text with Ctrl-Z or Esc for binary, so it is shown spaces in their place.
WITHOUT_CONTROLS = bytes.maketrans(b"\x1a\x1b", b"  ")


class Checkpoint(NamedTuple):
    """Where a job saves its unfinished work, and how it recognises that work as its own."""

    path: Path
    job: str  # a digest of everything that the work depends on
    draft: Path  # where it is written first; no other job uses this path


def read_text(path: Path, max_bytes: int) -> str:
    """Return a file's text, in whichever of the `ENCODINGS` it has. Refuse a larger file."""
    return read_decoded(path, max_bytes)[0]


def read_decoded(path: Path, max_bytes: int) -> tuple[str, str]:
    """Return a file's text, and the name of its encoding, which is one of the `ENCODINGS`."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {max_bytes:,} bytes")
    printable = data.translate(WITHOUT_CONTROLS)
    found = chardet.detect(printable, max_bytes=max_bytes, include_encodings=ENCODINGS.split())
    if encoding := found["encoding"]:
        with suppress(UnicodeDecodeError):
            return data.decode(encoding).removeprefix("\ufeff"), encoding
    raise InputError(f"{path}: not text in a known encoding; save it as UTF-8")


def write_whole(path: Path, content: str | bytes | Iterable[bytes]) -> None:
    """Write a file so that a crash, or a second writer, leaves one whole version of it.

    A symlink's target is written, and a replaced file keeps its permissions. A pipe, or a device
    such as a terminal, gets the content as it comes.
    """
    content = content.encode() if isinstance(content, str) else content
    pieces = [content] if isinstance(content, bytes) else content
    try:
        if path.is_fifo() or path.is_char_device():
            with path.open("wb") as stream:
                stream.writelines(pieces)
        else:
            _replace_file(_file_to_replace(path), pieces)
    except BrokenPipeError:  # the reader has had enough, which is no bad input
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _file_to_replace(path: Path) -> Path:
    """Return where the path leads, after a check that a plain file may be put there."""
    target = followed(path)
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is a socket or a disk")
    return target


def _replace_file(target: Path, pieces: Iterable[bytes]) -> None:
    """Write a draft beside the target, flush it to disk, and rename it to the target."""
    with scratch_beside(target) as scratch:
        draft = scratch / "draft"
        with draft.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        keep_permissions(target, draft)
        draft.replace(target)


def followed(path: Path) -> Path:
    """Return the absolute path to which an output's symlinks lead. It need not exist yet."""
    target = Path(os.path.realpath(path))
    if target.is_symlink():
        raise InputError(f"cannot write {path}: its symlinks form a loop")
    return target


def keep_permissions(old: Path, draft: Path) -> None:
    """Give a draft the permissions of what it will replace."""
    with suppress(OSError):  # there may be nothing to replace, and some file systems have no modes
        shutil.copymode(old, draft)


def as_path(given: object, argument: str) -> Path:
    """Return a user's argument as a path, and refuse anything that cannot be one."""
    if not isinstance(given, str | os.PathLike) or not str(given) or "\0" in str(given):
        raise InputError(f"{argument} must be the path of a file, not {shown(given)}")
    return Path(given)


def refuse_to_replace(path: Path, unless_it_matches: bytes, kind: str) -> None:
    """Refuse to overwrite a file that is not an earlier output of the same kind.

    An earlier output matches the regular expression `unless_it_matches` from its first byte on.
    """
    if holds_anything(path):
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            is_ours = bool(re.match(unless_it_matches, data, re.DOTALL))
        if not is_ours:
            raise InputError(f"this would overwrite {path}, which is not {kind}")


def holds_anything(path: Path) -> bool:
    """Return whether an output's path is a file that is not empty. Refuse a folder."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    return path.is_file() and path.stat().st_size > 0
