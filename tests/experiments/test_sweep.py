import numpy as np
import pytest
from support import dictionary_for

from innersearch import Controller, Dfs
from innersearch.experiments.sweep.measure import sweep
from innersearch.trees.tree import complete_tree


def test_the_sweep_agrees_with_an_independent_dense_implementation():
    rng = np.random.default_rng(0)
    trees = [complete_tree(4, 4, rng) for _ in range(2)]
    table = sweep(trees, dictionary_for(85, 64, 0.25), 1, 0.25, [5, 24, 26, 30, 40, 60])
    assert (table["error"] < table["bound"]).all()
    assert (table["recovered"] == (table["lambda_b"] >= 26)).all()
    means = table.groupby("lambda_b").mean().loc[[24, 30, 40, 60]]
    assert list(means["error"]) == pytest.approx([0.534, 0.281, 0.0614, 0.00182], rel=0.005)
    assert list(means["bound"]) == pytest.approx([0.861, 0.543, 0.166, 0.0055], rel=0.005)


def test_recovery_steps_up_once_and_exact_is_the_closed_loop_without_rounding():
    tree, dictionary = complete_tree(4, 4, np.random.default_rng(0)), dictionary_for(85, 64, 0.25)
    table = sweep([tree], dictionary, 1, 0.25, list(np.arange(16, 32.1, 0.25)))
    assert table["recovered"].diff().dropna().value_counts().to_dict() == {0: 63, 1: 1}
    for radius in (26, 30.75, 31):
        policy = Dfs(nodes=85, dimension=64, reward_bound=3, reward_gap=1, score_radius=radius)
        run = Controller(policy, dictionary).run(tree)
        exact = table.set_index("lambda_b").loc[radius, "exact"]
        assert exact == (run.exact and run.token_error < 1e-9) == (radius == 31)
