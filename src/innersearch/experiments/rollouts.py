"""Theorem 5.1: trained controllers' whole rounded walks, beside the bound from their risk."""

from pathlib import Path

import numpy as np
import pandas as pd

from innersearch.experiments.instances import read_dictionary, read_trees
from innersearch.intervals import share_columns
from innersearch.learning.examples import Examples
from innersearch.learning.learned import Learned
from innersearch.learning.training import prepare
from innersearch.learning.weights import load_trained
from innersearch.pipeline.job import run_job
from innersearch.problems.rollout import rollout
from innersearch.progress import progress
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import Tree
from innersearch.tables import write_table

ROUNDING_RADIUS_SQUARED = 1 / 4  # δ_rd²


def measure(
    model: Learned, n_train: int, trees: list[Tree], dictionary: Dictionary
) -> dict[str, float]:
    examples = Examples(trees, dictionary)
    policy, steps = examples.policy, examples.targets.shape[1]
    squares = (examples.predict(model) - examples.targets).double().square().numpy()
    control = policy.layout.tokens(parent=1, current=1, is_memory=1, is_state=1)
    control_risk = (squares @ control).sum(axis=1).mean() / 2
    # The teacher's steps end at the root, and so does the paper's event of success.
    runs = [
        rollout(policy, dictionary, model.decoder(), tree, project=True, step_limit=steps)
        for tree in trees
    ]
    # Section 4.2's rate for Problem II, without its hidden factors and its confidence term.
    magnitude = 1 + policy.reward_bound + policy.reward_gap
    d_s = np.log(policy.nodes + 2) / policy.coherence**2
    return {
        "risk": squares.sum(axis=(1, 2)).mean() / 2,
        "control_risk": control_risk,
        **share_columns("walk_success", [run.first_wrong is None for run in runs]),
        "success_bound": 1 - 2 * control_risk / ROUNDING_RADIUS_SQUARED,
        "risk_rate": policy.nodes * magnitude**8 * min(d_s / n_train**0.5, d_s**2 / n_train),
    }


def main(
    converged: list[Path], fixed_pass: list[Path], test_trees: Path, dictionary: Path, table: Path
) -> None:
    prepare("cpu")
    trees, symbols, rows = read_trees(test_trees), read_dictionary(dictionary), []
    for path in progress(converged + fixed_pass, "rollouts"):
        model, n_train = load_trained(path), int(path.stem.rpartition("-")[2])
        key = {"training": "converged" if path in converged else "fixed-pass", "n_train": n_train}
        rows.append(key | measure(model, n_train, trees, symbols))
    write_table(table, pd.DataFrame(rows).sort_values(["training", "n_train"]))


if __name__ == "__main__":
    run_job(main)
