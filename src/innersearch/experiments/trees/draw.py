"""Seeded reward assignments on a complete tree, and a sign dictionary for it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from innersearch.experiments.schema import Settings
from innersearch.experiments.trees.files import read_trees, write_dictionary, write_trees
from innersearch.plumbing.randomness import stream
from innersearch.trees.dictionaries import draw_dictionary
from innersearch.trees.tree import Tree, complete_size, complete_tree


def assignments(
    branching: int, levels: int, gap: float, held_out: list[Tree], rng: np.random.Generator
) -> Iterator[Tree]:
    """Yield complete trees with random rewards without end, and skip any that is held out."""
    taken = {tree.rewards.tobytes() for tree in held_out}
    while True:
        tree = complete_tree(branching, levels, rng, gap)
        if tree.rewards.tobytes() not in taken:
            yield tree


class HeldOut(NamedTuple):
    held_out: Path


class TreesFile(NamedTuple):
    trees: Path


def sweep_trees(seed: int, settings: Settings, outputs: TreesFile) -> None:
    rng = stream(seed, "trees", "sweep")
    drawn = assignments(
        settings.sweep.branching, settings.sweep.levels, settings.sweep.gap, [], rng
    )
    write_trees(outputs.trees, list(islice(drawn, settings.sweep.samples)))


def test_trees(seed: int, settings: Settings, outputs: TreesFile) -> None:
    rng = stream(seed, "trees", "test")
    drawn = assignments(
        settings.train.branching, settings.train.levels, settings.train.gap, [], rng
    )
    write_trees(outputs.trees, list(islice(drawn, settings.train.test_trees)))


def training_trees(
    seed: int, n_train: int, settings: Settings, inputs: HeldOut, outputs: TreesFile
) -> None:
    """Write N training trees, none of which is a test tree.

    All sizes share a stream, so the training sets are nested.
    """
    rng = stream(seed, "trees", "train")
    held_out = read_trees(inputs.held_out)
    drawn = assignments(
        settings.train.branching, settings.train.levels, settings.train.gap, held_out, rng
    )
    write_trees(outputs.trees, list(islice(drawn, n_train)))


class DictionaryFile(NamedTuple):
    dictionary: Path


def sweep_dictionary(seed: int, settings: Settings, outputs: DictionaryFile) -> None:
    nodes = complete_size(settings.sweep.branching, settings.sweep.levels)
    rng = stream(seed, "sweep-dictionary")
    drawn = draw_dictionary(nodes, settings.sweep.dimension, settings.sweep.epsilon, rng)
    write_dictionary(outputs.dictionary, drawn)


def training_dictionary(seed: int, settings: Settings, outputs: DictionaryFile) -> None:
    nodes = complete_size(settings.train.branching, settings.train.levels)
    rng = stream(seed, "train-dictionary")
    drawn = draw_dictionary(nodes, settings.train.dimension, settings.train.epsilon, rng)
    write_dictionary(outputs.dictionary, drawn)
