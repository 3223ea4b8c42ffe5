"""Who may write a variant's results.

A run owns a hidden folder in `results/VARIANT/` and one in `figures/VARIANT/`. Its jobs write
there, and then rename their files into place. The next run deletes those folders first, so a job
that has outlived its run has nothing left to rename. That takes no lock and no clock.
"""

import os
import shutil
import sys
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from innersearch.errors import InputError

RUN_VARIABLE = "INNERSEARCH_RUN"  # in the environment of every job: the name of its run
_PREFIX = ".run-"
_MARKER = "alive"  # a job that writes a file makes its folder again, but never this
_locks: dict[str, BaseFileLock] = {}


def run_folder(result: Path) -> Path:
    """Beside the result, so that both are on one file system."""
    return Path(*result.parts[:2], _PREFIX + os.environ[RUN_VARIABLE])


def is_ours(result: Path) -> bool:
    return (run_folder(result) / _MARKER).exists()


def lock(variant: str) -> None:
    """Refuse a second live run. Snakemake's own lock outlives `kill -9`; the system frees this."""
    if variant in _locks:
        return
    held = FileLock(Path(".snakemake", f"{variant}.lock"), thread_local=False)
    try:
        held.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another run is writing variant {variant} here") from None
    except (OSError, NotImplementedError) as error:
        print(
            f"innersearch: warning: cannot lock variant {variant} here ({error}). "
            "If you start a second run of it, that one takes over and this one fails.",
            file=sys.stderr,
        )
    _locks[variant] = held


def take_over(folder: Path) -> None:
    for earlier in folder.parent.glob(f"{_PREFIX}*"):
        give_up(earlier)
    folder.mkdir(parents=True)
    (folder / _MARKER).touch()


def give_up(folder: Path) -> None:
    (folder / _MARKER).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)  # a job may still be writing there
