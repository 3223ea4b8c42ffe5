"""The tied DFS model on the test sets of the `generalisation` stage, beside that stage's models."""

from functools import partial

import numpy as np

from innersearch.experiments.generalisation.evaluate import Subject, engine_steps, evaluate
from innersearch.experiments.generalisation.shifts import Extent, Home
from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.learning.tied.model import TiedController
from innersearch.results.tables import write_table
from innersearch.search.dictionaries import Dictionary
from innersearch.search.shapes import MAX_TRAINING_NODES
from innersearch.search.trees import Tree
from innersearch.solving.learned import expanded, load_tied


def tied_steps(
    model: TiedController, trees: list[Tree], dictionaries: list[Dictionary]
) -> np.ndarray:
    bound = max(tree.reward_bound for tree in trees)
    gap = min(1, *(tree.reward_gap for tree in trees))
    controller = expanded(model, "dfs", len(trees[0]), bound, gap, np.float32)
    return engine_steps(controller, trees, dictionaries)


def tied_shifts(seed: int, settings: Settings, inputs: WeightsFile, outputs: TableFile) -> None:
    model, _ = load_tied(inputs.weights)
    home = Home(MAX_TRAINING_NODES, settings.generalisation.max_children)
    subject = Subject("tied", home, model.dimension, partial(tied_steps, model))
    no_larger_trees = Extent([], settings.generalisation.trees, 0)
    write_table(outputs.table, evaluate(subject, seed, no_larger_trees))
