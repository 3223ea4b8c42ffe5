"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import sys
from collections.abc import Iterable, Sized
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Wrap the items so that a slow loop over them reports its progress under that label."""
    if sys.stderr.isatty():
        return tqdm(items, label, total, delay=2, leave=False)
    count = "{n_fmt} of {total_fmt}" if total or isinstance(items, Sized) else "{n_fmt}"
    line = "{desc}: " + count + ", {elapsed} so far\n"
    return tqdm(items, label, total, delay=15, mininterval=15, maxinterval=60, bar_format=line)
