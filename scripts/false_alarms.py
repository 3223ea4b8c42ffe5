"""Count the false alarms of `diff --across-seeds` on random splits of one variant's seeds.

The seeds have equal settings, so every difference that it reports is a false alarm.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from innersearch.errors import InputError, exit_on_bad_input
from innersearch.experiments.catalogue import TABLES
from innersearch.plumbing.progress import progress
from innersearch.tables.across_seeds import compare_across_seeds
from innersearch.tables.seed_samples import Samples, read_samples

SIDES = [(5, 1), (2, 2), (3, 3), (5, 5)]  # seeds in the two folders, taken in turn
LEAST_SEEDS = max(map(sum, SIDES))


def subset(samples: Samples, chosen: np.ndarray) -> Samples:
    """Return the samples with only the seeds at the chosen places."""
    tables = {
        name: dict(list(seeds.items())[place] for place in chosen)
        for name, seeds in samples.tables.items()
    }
    return replace(samples, tables=tables)


def count_alarms(samples: Samples, splits: int) -> int:
    """Return how many random splits of the seeds are judged to be other than within noise."""
    seeds = min(map(len, samples.tables.values()))
    if seeds < LEAST_SEEDS:
        raise InputError(f"every table needs {LEAST_SEEDS} seeds, and one has {seeds}")
    rng = np.random.default_rng(0)
    alarms = 0
    for split in progress(range(splits), "splits"):
        left, right = SIDES[split % len(SIDES)]
        order = rng.permutation(seeds)
        first = subset(samples, order[:left])
        other = subset(samples, order[left : left + right])
        (comparison,) = compare_across_seeds(first, [other], TABLES)
        alarms += comparison["verdict"] != "within noise"
    return alarms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="such as results/smoke")
    parser.add_argument("--splits", type=int, default=200)
    options = parser.parse_args()
    with exit_on_bad_input():
        alarms = count_alarms(read_samples(options.folder, TABLES), options.splits)
    print(f"{alarms} of {options.splits} splits raise a false alarm.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
