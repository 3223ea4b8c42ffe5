"""One model's rows of generalisation.csv."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from innersearch.experiments.generalisation.shifts import Extent, Home, Shift, shifts
from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.experiments.trees.files import read_dictionary, read_trees
from innersearch.learning.general import TEST_DIMENSION
from innersearch.learning.learned import Learned
from innersearch.learning.training import prepare
from innersearch.learning.trajectories import Trajectories
from innersearch.learning.weights import load_trained
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.problems.controller import Controller
from innersearch.problems.dfs import Dfs
from innersearch.problems.formats.dfs import DfsFormat
from innersearch.results.intervals import mean_columns, share_columns
from innersearch.results.tables import write_table
from innersearch.search.codes import CAPACITY, scrambled_code
from innersearch.search.dictionaries import Dictionary, draw_dictionary
from innersearch.search.shapes import MAX_TRAINING_NODES
from innersearch.search.trees import Tree

NODES_IN_BATCH = 1024


class Subject(NamedTuple):
    """A model under test."""

    name: str
    home: Home
    dimension: int
    correct: Callable[[list[Tree], list[Dictionary]], np.ndarray]  # gives [tree, step]
    own_dictionary: Dictionary | None = None  # of a model that knows only one


def learned_steps(
    model: Learned, trees: list[Tree], dictionaries: list[Dictionary], stop: bool = True
) -> np.ndarray:
    problem = DfsFormat(nodes=len(trees[0]), dimension=model.dimension)
    size, rows = max(1, NODES_IN_BATCH // problem.nodes), []
    for start in range(0, len(trees), size):
        part = slice(start, start + size)
        walks = Trajectories(problem, trees[part], dictionaries[part], stop)
        rows.append(walks.correct(walks.predict(model)))
    return np.vstack(rows)


def constructed_steps(trees: list[Tree], dictionaries: list[Dictionary]) -> np.ndarray:
    policy = Dfs(
        nodes=len(trees[0]),
        dimension=dictionaries[0].dimension,
        reward_bound=max(tree.reward_bound for tree in trees),
        reward_gap=min(1, *(tree.reward_gap for tree in trees)),
    )
    return engine_steps(Controller(policy, dictionaries[0], dtype=np.float32), trees, dictionaries)


def engine_steps(
    controller: Controller, trees: list[Tree], dictionaries: list[Dictionary]
) -> np.ndarray:
    rows = []
    for tree, dictionary in zip(trees, dictionaries, strict=True):
        walk = Trajectories(controller.policy, [tree], dictionary, stop=True)
        predicted = controller.engine.predict(walk.tokens[0].numpy(), walk.first)
        rows.append(walk.correct(torch.tensor(predicted[None])))
    return np.vstack(rows)


def dictionaries_for(subject: Subject, shift: Shift, seed: int) -> list[Dictionary] | None:
    """One for each tree, or None if the model's d has no room for the nodes."""
    nodes, own = len(shift.trees[0]), subject.own_dictionary
    rng = stream(seed, "generalisation", "test", shift.name)
    if own and not shift.new_dictionary:
        return [own] * len(shift.trees)
    if own and nodes <= own.nodes:
        return [draw_dictionary(own.nodes, own.dimension, own.coherence, rng) for _ in shift.trees]
    if nodes + 2 <= CAPACITY.get(subject.dimension, 0):
        return [scrambled_code(nodes, subject.dimension, rng) for _ in shift.trees]
    return None


def evaluate(subject: Subject, seed: int, extent: Extent) -> pd.DataFrame:
    rows = []
    notes: list[str | None] = []
    for shift in progress(list(shifts(subject.home, seed, extent)), subject.name):
        row: dict[str, object] = {
            "model": subject.name,
            "shift": shift.name,
            "nodes": len(shift.trees[0]),
        }
        if dictionaries := dictionaries_for(subject, shift, seed):
            correct = subject.correct(shift.trees, dictionaries)
            row["trees"] = len(correct)
            row |= mean_columns("step_accuracy", correct.mean(axis=1), top=1)
            row |= share_columns("walk_success", correct.all(axis=1))
            notes.append(None)
        else:
            row["trees"] = 0
            notes.append(f"cannot take this input: its d is fixed at {subject.dimension}")
        rows.append(row)
    return pd.DataFrame(rows).assign(note=notes).sort_values(["shift", "nodes"])


class PaperFiles(NamedTuple):
    weights: Path
    test_trees: Path
    dictionary: Path


def construction_shifts(seed: int, settings: Settings, outputs: TableFile) -> None:
    home = Home(MAX_TRAINING_NODES, settings.generalisation.max_children)
    subject = Subject("construction", home, TEST_DIMENSION, constructed_steps)
    write_table(outputs.table, evaluate(subject, seed, _extent(settings)))


def trained_shifts(
    seed: int, model: str, settings: Settings, inputs: WeightsFile, outputs: TableFile
) -> None:
    """For the general controller and the ordinary Transformer."""
    prepare("cpu")
    learned = load_trained(inputs.weights)
    home = Home(MAX_TRAINING_NODES, settings.generalisation.max_children)
    subject = Subject(model, home, learned.dimension, partial(learned_steps, learned))
    write_table(outputs.table, evaluate(subject, seed, _extent(settings)))


def paper_shifts(seed: int, settings: Settings, inputs: PaperFiles, outputs: TableFile) -> None:
    """Figure 1's model knows one tree and one dictionary, and never learnt to stop."""
    prepare("cpu")
    learned, held_out = load_trained(inputs.weights), read_trees(inputs.test_trees)
    branching = len(held_out[0].children(held_out[0].root))
    home = Home(len(held_out[0]), branching, branching - 1, held_out)
    correct = partial(learned_steps, learned, stop=False)
    subject = Subject("paper", home, learned.dimension, correct, read_dictionary(inputs.dictionary))
    write_table(outputs.table, evaluate(subject, seed, _extent(settings)))


def _extent(settings: Settings) -> Extent:
    return Extent(
        settings.generalisation.sizes,
        settings.generalisation.trees,
        settings.generalisation.large_trees,
    )
