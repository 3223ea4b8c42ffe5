from itertools import islice

import numpy as np
import pandas as pd
import pytest
from support import DATA, needs_data

from innersearch.experiments.separation.simulate import separation
from innersearch.trees.noisy_tree import (
    ROOT,
    NoisyTree,
    exact_greedy_success,
    exact_walk_mean,
    noisy_trees,
)
from innersearch.trees.teachers import dfs_walk, greedy_walk


@needs_data
def test_closed_forms_equal_the_rational_values():
    for zeta, depth, success, walk in pd.read_csv(DATA / "separation-exact.csv").itertuples(False):
        assert exact_greedy_success(depth, zeta) == pytest.approx(success, rel=1e-11)
        assert exact_walk_mean(depth, zeta) == pytest.approx(walk, rel=1e-11)


def test_simulated_walks_agree_with_the_closed_forms():
    table = separation(seed=0, zetas=[0.1, 0.4], depths=[2, 5, 17], trials=3000)
    for column in ("greedy_success", "walk_mean"):
        standard_error = (table[f"{column}_high"] - table[f"{column}_low"]) / 3.92
        assert ((table[column] - table[f"{column}_exact"]).abs() < 4 * standard_error).all()


def test_greedy_success_is_that_of_real_greedy_walks():
    trees = islice(noisy_trees(0, 0.4, 9), 200)
    successes = [tree.goal in greedy_walk(ROOT, tree.children) for tree in trees]
    assert 0 < sum(successes) < 200
    assert separation(0, [0.4], [9], 200)["greedy_success"].item() == np.mean(successes)


def test_the_lazy_tree_is_a_complete_binary_tree():
    tree = NoisyTree(4, 0.4, np.random.default_rng(0))
    assert set(dfs_walk(ROOT, tree.children)) == set(range(1, 32))
    assert tree.goal >= 16
