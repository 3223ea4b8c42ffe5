"""Seeded reward assignments on a complete tree."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from innersearch.experiments.instances import read_trees, write_trees
from innersearch.pipeline.job import run_job
from innersearch.randomness import stream
from innersearch.search.trees import Tree, complete_tree


def assignments(
    branching: int, levels: int, gap: float, held_out: list[Tree], rng: np.random.Generator
) -> Iterator[Tree]:
    """Independent draws, less any that equals a held-out tree."""
    taken = {tree.rewards.tobytes() for tree in held_out}
    while True:
        tree = complete_tree(branching, levels, rng, gap)
        if tree.rewards.tobytes() not in taken:
            yield tree


def main(
    seed: int,
    branching: int,
    levels: int,
    trees: Path,
    samples: int = 0,
    test_trees: int = 0,
    n_train: int = 0,
    gap: float = 1,
    held_out: Path | None = None,
) -> None:
    """A rule gives one of the three counts. Training sets share a stream, so they are nested."""
    purpose = "sweep" if samples else "test" if test_trees else "train"
    excluded = read_trees(held_out) if held_out else []
    drawn = assignments(branching, levels, gap, excluded, stream(seed, "trees", purpose))
    write_trees(trees, list(islice(drawn, samples or test_trees or n_train)))


if __name__ == "__main__":
    run_job(main)
