"""Which run may write a variant's results.

A run locks a file for each variant, and writes its own name in a second one, since an SMB share
lets nobody else read a locked file. A job puts its results in place only while that is still the
name of its run, so one that has outlived its run does no harm.
Snakemake's own lock would outlive `kill -9`, whereas the system frees this one.
"""

import fcntl
import os
import sys
from functools import cache
from pathlib import Path
from uuid import uuid4

from innersearch.errors import InputError
from innersearch.plumbing.files import write_whole

RUN_VARIABLE = "INNERSEARCH_RUN"  # in the environment of every job: the name of its run
STATE = Path(".snakemake/innersearch")
OWNER_SUFFIX = ".owner"


@cache
def is_main_process() -> bool:
    """Return whether this Snakemake leads its run, and if so, give the run a name.

    It does not lead if a run in this folder has started it, as happens on a cluster.
    """
    folder = f"{Path().stat().st_ino}-"
    if os.environ.get(RUN_VARIABLE, "").startswith(folder):
        return False
    os.environ[RUN_VARIABLE] = folder + uuid4().hex
    return True


def claim(variant: str) -> None:
    """Lock a variant for this run. In a cluster's job, check that the run still holds it."""
    if is_main_process():
        _lock(_lock_file(variant))
    else:
        require_ours(variant)


def require_ours(variant: str) -> None:
    """Raise an InputError unless this process's run still holds the variant."""
    path = _lock_file(variant).with_suffix(OWNER_SUFFIX)
    if not path.exists() or path.read_text() != os.environ[RUN_VARIABLE]:
        raise InputError(f"this job's run no longer holds variant {variant}, so it stops")


def _lock_file(variant: str) -> Path:
    """Return the path of a variant's lock.

    A grid has one for all its cells, since a process may keep only so many files open.
    """
    return STATE / f"{variant.partition('+')[0]}.lock"


@cache
def _lock(path: Path) -> None:
    """Lock the file until this process ends, and record this run as the owner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)  # open until this process ends
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"another run is writing variant {path.stem} here") from None
    except OSError as error:
        print(
            f"innersearch: cannot lock variant {path.stem} here ({error.strerror}), "
            "so this run takes it over, and any earlier one stops.",
            file=sys.stderr,
        )
    write_whole(path.with_suffix(OWNER_SUFFIX), os.environ[RUN_VARIABLE])
