"""One run at a time for each variant.

Snakemake's own lock outlives `kill -9` and then blocks the next run. The system frees these.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

_held: list[BaseFileLock] = []


def hold(variants: Iterable[str]) -> None:
    for variant in variants:
        try:
            _held.append(FileLock(Path(".snakemake", f"{variant}.lock"), thread_local=False))
            _held[-1].acquire(timeout=0)
        except Timeout:
            print(f"innersearch: another run is writing variant {variant} here", file=sys.stderr)
            sys.exit(2)
