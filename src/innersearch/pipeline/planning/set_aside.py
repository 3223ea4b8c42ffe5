"""Keeps the files in a result's place that the workflow could not make again.

They go to a folder `set-aside-N` of their variant, under the path that they had within it.
"""

import filecmp
import os
import shutil
import sys
from functools import cache
from itertools import count
from pathlib import Path

from innersearch.errors import InputError
from innersearch.pipeline.planning.tasks import Task
from innersearch.tables import provenance


def move_users_files(task: Task) -> None:
    """Move aside whatever lies in the place of a task's files and was not made by the workflow."""
    for result in task.outputs.values():
        if os.path.lexists(result) and not _is_our_result(result):
            _move(result, task.variant)
    for result in task.outputs.values():
        record = result.with_suffix(provenance.SUFFIX)
        if os.path.lexists(record) and not _has_our_provenance(result):
            _move(record, task.variant)


def copy_other_release(result: Path, variant: str) -> None:
    """Copy aside a result that another release made, with its provenance."""
    folder, copy = _free_place(result, variant, may_hold_a_copy=True)
    shutil.copyfile(result, copy)
    shutil.copyfile(result.with_suffix(provenance.SUFFIX), copy.with_suffix(provenance.SUFFIX))
    _announce(folder)


def _move(path: Path, variant: str) -> None:
    _, place = _free_place(path, variant, may_hold_a_copy=not path.is_symlink())
    if path.is_symlink():
        place.symlink_to(os.path.realpath(path))  # a relative link would break if it moved
        path.unlink()
    else:
        shutil.move(path, place)
    print(
        f"innersearch: {path} is not as the workflow left it, so it was moved to {place}.",
        file=sys.stderr,
    )


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _is_our_result(path: Path) -> bool:
    has_provenance = _is_plain_file(path) and bool(provenance.read_checkable(path))
    return has_provenance and not provenance.is_edited(path)


def _has_our_provenance(result: Path) -> bool:
    try:
        is_readable = bool(provenance.read(result))
    except InputError:
        return False
    return is_readable and not result.with_suffix(provenance.SUFFIX).is_symlink()


def _free_place(path: Path, variant: str, may_hold_a_copy: bool) -> tuple[Path, Path]:
    """Return the first `set-aside-N` with no other file of that name, and the place in it."""
    variant_folder = next(folder for folder in path.parents if folder.name == variant)
    for number in count(1):
        folder = variant_folder / f"set-aside-{number}"
        place = folder / path.relative_to(variant_folder)
        if not os.path.lexists(place) or (may_hold_a_copy and _is_copy(place, path)):
            break
    place.parent.mkdir(parents=True, exist_ok=True)
    return folder, place


def _is_copy(copy: Path, original: Path) -> bool:
    return _is_plain_file(copy) and filecmp.cmp(copy, original, shallow=False)


@cache
def _announce(folder: Path) -> None:
    print(f"innersearch: {folder} keeps copies of another release's results.", file=sys.stderr)
