from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import DATA, dictionary_for, needs_data

from innersearch.experiments.separation import separation
from innersearch.experiments.sweep import sweep
from innersearch.experiments.train import blind_accuracy
from innersearch.experiments.trees import assignments
from innersearch.intervals import mean_interval, share_interval
from innersearch.search.noisy_tree import ROOT, NoisyTree, exact_greedy_success, exact_walk_mean
from innersearch.search.teachers import dfs_walk
from innersearch.search.trees import complete_tree


def test_the_sweep_agrees_with_an_independent_dense_implementation():
    rng = np.random.default_rng(0)
    trees = [complete_tree(4, 4, rng) for _ in range(2)]
    table = sweep(trees, dictionary_for(85, 64, 0.25), 1, 0.25, [5, 24, 26, 30, 40, 60])
    assert (table["error"] < table["bound"]).all()
    assert (table["recovered"] == (table["lambda_b"] >= 26)).all()
    means = table.groupby("lambda_b").mean().loc[[24, 30, 40, 60]]
    assert list(means["error"]) == pytest.approx([0.534, 0.281, 0.0614, 0.00182], rel=0.005)
    assert list(means["bound"]) == pytest.approx([2, 0.543, 0.166, 0.0055], rel=0.005)


def test_training_trees_never_equal_a_test_tree():
    rng = np.random.default_rng(0)
    held_out = list(islice(assignments(2, 3, 1, [], rng), 4))
    drawn = {tuple(tree.rewards) for tree in islice(assignments(2, 3, 1, held_out, rng), 200)}
    taken = {tuple(tree.rewards) for tree in held_out}
    assert not drawn & taken
    assert len(drawn | taken) == 2**3


def test_the_blind_baseline_guesses_at_26_of_78_steps():
    tree = complete_tree(3, 4, np.random.default_rng(0))
    assert blind_accuracy(tree) == pytest.approx((52 + 13 / 3 + 13 / 2) / 78)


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


def test_the_lazy_tree_is_a_complete_binary_tree():
    tree = NoisyTree(4, 0.4, np.random.default_rng(0))
    assert set(dfs_walk(ROOT, tree.children)) == set(range(1, 32))
    assert tree.goal >= 16


def test_intervals_equal_scipys():
    values = [1.0, 2.5, 2.0, 7.0]
    assert mean_interval(values) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    for hits in (0, 3, 10):
        expected = stats.binomtest(hits, 10).proportion_ci()
        assert share_interval(np.arange(10) < hits) == pytest.approx(expected)
