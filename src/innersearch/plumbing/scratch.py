"""Hidden folders for unfinished output, which the next writer removes if their owner has died."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import BaseFileLock, FileLock

PREFIX = ".innersearch-"
SUFFIX = ".partial"
ID_LENGTH = 32


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """Yield a new folder that no other writer uses, from which a draft can be renamed to `target`.

    Its owner holds a lock for as long as the folder exists. The system frees that lock when the
    owner dies, however it dies, so a folder whose lock can be taken has been abandoned.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    any_id = "[0-9a-f]" * ID_LENGTH
    for other in list(target.parent.glob(f"{PREFIX}{any_id}{SUFFIX}")):
        if other_lock := _try_to_lock(other):
            _remove(other, other_lock)

    folder = target.parent / f"{PREFIX}{uuid4().hex}{SUFFIX}"
    # Where a file system has no locks, writing goes on, and no folder is taken for abandoned.
    lock = _try_to_lock(folder)
    try:
        folder.mkdir(mode=0o700)
        yield folder
    finally:
        _remove(folder, lock)


def _try_to_lock(folder: Path) -> BaseFileLock | None:
    """Return the folder's lock, now held, or None if it cannot be taken at once."""
    lock = FileLock(_lock_file(folder))
    try:
        lock.acquire(timeout=0)
    except (OSError, NotImplementedError):
        return None
    return lock


def _remove(folder: Path, lock: BaseFileLock | None) -> None:
    """Remove a folder and then its lock. What cannot be removed is left for the next writer."""
    shutil.rmtree(folder, ignore_errors=True)
    if lock:
        lock.release()
    with suppress(OSError):
        _lock_file(folder).unlink()


def _lock_file(folder: Path) -> Path:
    return folder.with_suffix(".lock")
