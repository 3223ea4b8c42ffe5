"""Appendix E: walk greedy search and DFS over noisy trees, beside the closed forms."""

import operator
from itertools import islice, product

import numpy as np
import pandas as pd

from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.tables.files import write_table
from innersearch.tables.intervals import mean_columns, share_columns
from innersearch.trees.noisy_tree import (
    ROOT,
    NoisyTree,
    exact_greedy_success,
    exact_walk_mean,
    noisy_trees,
)
from innersearch.trees.teachers import dfs_walk


def separation(seed: int, zetas: list[float], depths: list[int], trials: int) -> pd.DataFrame:
    """Simulate both searches for each ζ̄ and depth, and return the results beside the exact ones."""
    rows = []
    for zeta, depth in progress(list(product(zetas, depths)), "separation"):
        trees = islice(noisy_trees(seed, zeta, depth), trials)
        visits = np.array([_visits_to_goal(tree) for tree in trees])
        # Greedy search is the same walk, ended at its first leaf.
        found = (visits == depth + 1).astype(int)
        rows.append(
            {
                "zeta": zeta,
                "depth": depth,
                "trials": trials,
                **share_columns("greedy_success", found),
                "greedy_success_exact": exact_greedy_success(depth, zeta),
                **mean_columns("walk_mean", visits),
                "walk_mean_exact": exact_walk_mean(depth, zeta),
                "long_walks": int((visits > 9 * depth + 1).sum()),
            }
        )
    return pd.DataFrame(rows)


def _visits_to_goal(tree: NoisyTree) -> int:
    return operator.indexOf(dfs_walk(ROOT, tree.children), tree.goal) + 1


def separation_table(seed: int, settings: Settings, outputs: TableFile) -> None:
    table = separation(
        seed, settings.separation.zetas, settings.separation.depths, settings.separation.trials
    )
    write_table(outputs.table, table)
