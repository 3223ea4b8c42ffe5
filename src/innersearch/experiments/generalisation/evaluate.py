"""One model's rows of generalisation.csv, or of discovery_shifts.csv."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from innersearch.constructions.dfs import Dfs
from innersearch.controller.tied import TiedController
from innersearch.evaluation.shifts import Home, Subject, bounds_for, under_shifts
from innersearch.evaluation.walks import right_steps
from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.experiments.trees.files import read_dictionary, read_trees
from innersearch.models.opening import open_trained
from innersearch.networks.network import Network
from innersearch.networks.tied import TEST_DIMENSION
from innersearch.tables.files import write_table
from innersearch.tokens.explicit import DfsFormat
from innersearch.training.loop import prepare
from innersearch.transformer.engine import Engine
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.shapes import MAX_TRAINING_NODES
from innersearch.trees.tree import Tree


def constructed_steps(trees: list[Tree], dictionaries: list[Dictionary]) -> np.ndarray:
    """Return whether the DFS construction gets each step right, as [tree, step]."""
    policy = Dfs(dimension=dictionaries[0].dimension, **bounds_for(trees))
    return right_steps(Engine(policy.weights(), np.float32), policy, trees, dictionaries)


def learned_steps(
    model: Network, trees: list[Tree], dictionaries: list[Dictionary], stop: bool = True
) -> np.ndarray:
    """Return whether a trained network gets each step of DFS right, as [tree, step]."""
    problem = DfsFormat(nodes=len(trees[0]), dimension=model.dimension)
    return right_steps(model, problem, trees, dictionaries, stop)


class PaperFiles(NamedTuple):
    weights: Path
    test_trees: Path
    dictionary: Path


def construction_shifts(seed: int, settings: Settings, outputs: TableFile) -> None:
    """Write the construction's results on each shifted kind of tree."""
    subject = Subject("construction", _home(settings), TEST_DIMENSION, constructed_steps)
    write_table(outputs.table, under_shifts(subject, seed, settings.generalisation.trees))


def tied_shifts(seed: int, settings: Settings, inputs: WeightsFile, outputs: TableFile) -> None:
    """Write a trained tied model's results on each shifted kind of tree."""
    trained = TiedController.open(inputs.weights)

    def correct(trees: list[Tree], dictionaries: list[Dictionary]) -> np.ndarray:
        problem, _, weights = trained.expanded(**bounds_for(trees))
        return right_steps(Engine(weights, np.float32), problem, trees, dictionaries)

    subject = Subject("tied", _home(settings), trained.network.dimension, correct)
    write_table(outputs.table, under_shifts(subject, seed, settings.generalisation.trees))


def paper_shifts(seed: int, settings: Settings, inputs: PaperFiles, outputs: TableFile) -> None:
    """Write the results of Figure 1's model on each shifted kind of tree.

    That model knows one shape of tree and one dictionary, and never learnt to stop.
    """
    prepare("cpu")
    learned = open_trained(inputs.weights).trained.network
    held_out = read_trees(inputs.test_trees)
    branching = len(held_out[0].children(held_out[0].root))
    home = Home(len(held_out[0]), branching, branching - 1, held_out, settings.train.gap)
    correct = partial(learned_steps, learned, stop=False)
    subject = Subject("paper", home, learned.dimension, correct, read_dictionary(inputs.dictionary))
    write_table(outputs.table, under_shifts(subject, seed, settings.generalisation.trees))


def _home(settings: Settings) -> Home:
    return Home(MAX_TRAINING_NODES, settings.generalisation.max_children)
