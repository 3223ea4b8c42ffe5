"""Theorem 5.1: trained controllers' whole rounded walks, beside the bound from their risk."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.experiments.train.scoring import dfs_trajectories
from innersearch.experiments.trees.files import read_dictionary, read_trees
from innersearch.experiments.trees.rewards import TRAINING_GAP, assignments
from innersearch.learning.learned import Learned
from innersearch.learning.training import prepare
from innersearch.learning.weights import load_trained
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.problems.rollout import rollout
from innersearch.results.intervals import share_columns
from innersearch.results.tables import write_table
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import Tree

ROUNDING_RADIUS_SQUARED = 1 / 4  # δ_rd²


def measure(
    model: Learned, n_train: int, trees: list[Tree], others: list[Tree], dictionary: Dictionary
) -> dict[str, float]:
    """The risk on `trees`, and the closed loop on `others`.

    On the same trees, Markov's inequality would make Theorem 5.1's bound hold for any model.
    """
    walks = dfs_trajectories(trees, dictionary)
    problem, steps = walks.problem, walks.targets.shape[1]
    squares = (walks.predict(model) - walks.targets).double().square().numpy()
    control = problem.layout.tokens(parent=1, current=1, is_memory=1, is_state=1)
    control_risk = (squares @ control).sum(axis=1).mean() / 2
    # The teacher's steps end at the root, and so does the paper's event of success.
    runs = [
        rollout(problem, dictionary, model.decoder(), tree, project=True, step_limit=steps)
        for tree in others
    ]
    # Section 4.2's rate for Problem II, without its hidden factors and its confidence term.
    magnitude = 1 + trees[0].reward_bound + trees[0].reward_gap
    d_s = np.log(problem.nodes + 2) / max(dictionary.coherence, 0.25) ** 2
    return {
        "risk": squares.sum(axis=(1, 2)).mean() / 2,
        "control_risk": control_risk,
        **share_columns("walk_success", [run.first_wrong is None for run in runs]),
        "success_bound": 1 - 2 * control_risk / ROUNDING_RADIUS_SQUARED,
        "trees": len(others),
        "zero_risk": walks.targets.double().square().sum().item() / len(trees) / 2,
        "risk_rate": problem.nodes * magnitude**8 * min(d_s / n_train**0.5, d_s**2 / n_train),
    }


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
        | measure(load_trained(path), n_train, trees, others, dictionary)
        for training, models in trainings.items()
        for n_train, path in progress(list(models), f"rollouts, {training}")
    ]
    write_table(outputs.table, pd.DataFrame(rows))
