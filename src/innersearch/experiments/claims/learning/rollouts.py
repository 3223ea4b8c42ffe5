"""Theorem 5.1: trained controllers' whole rounded walks, beside the bound from their risk."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.experiments.train.scoring import dfs_trajectories
from innersearch.experiments.trees.files import read_dictionary, read_trees
from innersearch.experiments.trees.rewards import TRAINING_GAP, assignments
from innersearch.learning.training import prepare
from innersearch.measuring.risk import Predictions, exact_walks, rate, success_bound
from innersearch.networks.learned import Learned
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.problems.catalogue import PAPER
from innersearch.problems.controller.opening import open_trained
from innersearch.results.intervals import share_columns
from innersearch.results.tables import write_table
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import Tree


def measure(
    model: Learned, n_train: int, trees: list[Tree], others: list[Tree], dictionary: Dictionary
) -> dict[str, float]:
    walks = dfs_trajectories(trees, dictionary)
    on, unseen = Predictions(walks, walks.predict(model)), dfs_trajectories(others, dictionary)
    control_risk = on.losses(PAPER[walks.problem.name].control).mean()
    row = {
        "risk": on.losses().mean(),
        "control_risk": control_risk,
        **share_columns("walk_success", exact_walks(model, unseen)),
        "success_bound": success_bound(control_risk),
        "trees": len(others),
        "zero_risk": Predictions(walks, 0 * on.outputs).losses().mean(),
    }
    magnitude = 1 + trees[0].reward_bound + trees[0].reward_gap
    coherence = max(dictionary.coherence, 0.25)
    return row | {"risk_rate": rate(walks.problem, n_train, magnitude, coherence)}


class Inputs(NamedTuple):
    converged: list[Path]  # weights, in the order of `claims.sizes`
    fixed_pass: list[Path]  # weights, in the order of `train.sizes`
    test_trees: Path
    dictionary: Path


def rollouts_table(seed: int, settings: Settings, inputs: Inputs, outputs: TableFile) -> None:
    prepare("cpu")
    trees, dictionary = read_trees(inputs.test_trees), read_dictionary(inputs.dictionary)
    rng = stream(seed, "trees", "rollouts")
    drawn = assignments(settings.train.branching, settings.train.levels, TRAINING_GAP, trees, rng)
    others = list(islice(drawn, len(trees)))
    trainings = {
        "converged": zip(settings.claims.sizes, inputs.converged, strict=True),
        "fixed-pass": zip(settings.train.sizes, inputs.fixed_pass, strict=True),
    }
    rows = [
        {"training": training, "n_train": n_train}
        | measure(open_trained(path).model, n_train, trees, others, dictionary)
        for training, models in trainings.items()
        for n_train, path in progress(list(models), f"rollouts, {training}")
    ]
    write_table(outputs.table, pd.DataFrame(rows))
