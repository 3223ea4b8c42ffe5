"""One model's rows of generalisation.csv."""

from pathlib import Path

import numpy as np
import pandas as pd

from innersearch.experiments.instances import read_dictionary, read_trees
from innersearch.experiments.shifts import Home, Shift, shifts
from innersearch.intervals import mean_columns, share_columns
from innersearch.learning.episodes import Episodes
from innersearch.learning.general import TEST_DIMENSION
from innersearch.learning.learned import Learned
from innersearch.learning.training import prepare
from innersearch.learning.weights import load_trained
from innersearch.pipeline.job import run_job
from innersearch.problems.controller import Controller
from innersearch.problems.dfs import Dfs
from innersearch.progress import progress
from innersearch.randomness import stream
from innersearch.search.codes import CAPACITY, scrambled_code
from innersearch.search.dictionaries import Dictionary, draw_dictionary
from innersearch.search.shapes import MAX_TRAINING_NODES
from innersearch.search.trees import Tree
from innersearch.tables import write_table

NODES_IN_BATCH = 1024


def learned_steps(model: Learned, trees: list[Tree], dictionaries: list[Dictionary]) -> np.ndarray:
    size = max(1, NODES_IN_BATCH // len(trees[0]))
    parts = (slice(start, start + size) for start in range(0, len(trees), size))
    return np.vstack([Episodes(trees[part], dictionaries[part]).correct(model) for part in parts])


def constructed_steps(trees: list[Tree], dictionaries: list[Dictionary]) -> np.ndarray:
    policy = Dfs(
        nodes=len(trees[0]),
        dimension=dictionaries[0].dimension,
        reward_bound=max(tree.reward_bound for tree in trees),
        reward_gap=min(1, *(tree.reward_gap for tree in trees)),
    )
    engine, rows = Controller(policy, dictionaries[0], dtype=np.float32).engine, []
    for tree, dictionary in zip(trees, dictionaries, strict=True):
        predicted = engine.predict(*policy.teacher_forced(tree, dictionary))
        *steps, last = (policy.decode(token, dictionary) for token in predicted)
        wanted = list(policy.teacher(tree))[1:]
        rows.append(
            [*(a == b for a, b in zip(steps, wanted, strict=True)), policy.stops(tree, last)]
        )
    return np.array(rows)


def measure(
    shift: Shift, model: Learned | None, own: Dictionary | None, seed: int
) -> dict[str, object]:
    """`own` is the dictionary of a model that knows only one. Such a model never learnt to stop."""
    nodes, rng = len(shift.trees[0]), stream(seed, "generalisation", "test", shift.name)
    dimension = model.dimension if model else TEST_DIMENSION
    if own and not shift.new_dictionary:
        dictionaries = [own] * len(shift.trees)
    elif own and nodes <= own.nodes:
        dictionaries = [
            draw_dictionary(own.nodes, dimension, own.coherence, rng) for _ in shift.trees
        ]
    elif nodes + 2 <= CAPACITY.get(dimension, 0):
        dictionaries = [scrambled_code(nodes, dimension, rng) for _ in shift.trees]
    else:
        return {"trees": 0, "note": f"cannot take this input: its d is fixed at {dimension}"}
    if model:
        correct = learned_steps(model, shift.trees, dictionaries)[:, : -1 if own else None]
    else:
        correct = constructed_steps(shift.trees, dictionaries)
    return {
        "trees": len(correct),
        **mean_columns("step_accuracy", correct.mean(axis=1), top=1),
        **share_columns("walk_success", correct.all(axis=1)),
    }


def main(
    seed: int,
    model: str,
    max_children: int,
    sizes: list[int],
    trees: int,
    large_trees: int,
    table: Path,
    weights: Path | None = None,
    test_trees: Path | None = None,
    dictionary: Path | None = None,
) -> None:
    prepare("cpu")
    home, own = Home(MAX_TRAINING_NODES, max_children), None
    if test_trees and dictionary:
        held_out, own = read_trees(test_trees), read_dictionary(dictionary)
        branching = len(held_out[0].children(held_out[0].root))
        home = Home(len(held_out[0]), branching, branching - 1, held_out)
    learned = load_trained(weights) if weights else None
    rows = pd.DataFrame(
        {"model": model, "shift": shift.name, "nodes": len(shift.trees[0])}
        | measure(shift, learned, own, seed)
        for shift in progress(list(shifts(home, seed, sizes, trees, large_trees)), model)
    )
    notes = rows.pop("note") if "note" in rows else None
    write_table(table, rows.assign(note=notes).sort_values(["shift", "nodes"]))


if __name__ == "__main__":
    run_job(main)
