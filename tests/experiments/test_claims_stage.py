import re

import numpy as np
import pytest
from support import dictionary_for, snakemake

from innersearch import Controller, Dfs, Greedy
from innersearch.evaluation.risk import Predictions, success_bound, tree_by_tree
from innersearch.experiments.claims import noisy_walks
from innersearch.experiments.claims.audit import allowed
from innersearch.experiments.claims.population import ranked_trees
from innersearch.experiments.separation.simulate import separation
from innersearch.experiments.train.scoring import trajectories
from innersearch.networks.bilinear import BilinearConfig, BilinearNetwork
from innersearch.trees.tree import complete_tree


def test_the_audit_allows_what_theorems_3_1_and_3_2_state():
    bounds = {"nodes": 50, "dimension": 16, "reward_bound": 6, "reward_gap": 2, "coherence": 0.4}
    shared = {"ffn_width": 16, "value_norm": 1, "ffn_norm": 3, "ffn_gain": 9}
    assert allowed(Greedy(**bounds)) == pytest.approx(shared | {"score_norm": np.log(100) / 0.4})
    assert allowed(Dfs(**bounds)) == pytest.approx(shared | {"score_norm": np.log(100) / 0.2})


def test_the_zero_predictor_has_the_risk_and_the_bound_of_the_definitions():
    rng = np.random.default_rng(0)
    trees = [complete_tree(2, 3, rng) for _ in range(5)]
    examples = trajectories("dfs", trees, dictionary_for(7))
    model = BilinearNetwork(BilinearConfig(134, layers=1, heads=1, ffn_width=4))
    on = Predictions(examples, examples.predict(model))  # its output map starts at zero
    row = tree_by_tree(model, on, np.full(5, 1 / 5))
    risk = 12 * 3 / 2  # twelve steps, each a token of squared norm 3
    assert [on.losses().mean(), row["control_risk"]] == pytest.approx([risk] * 2)
    assert (success_bound(risk), row["failure"], row["trees"]) == pytest.approx(
        (1 - 8 * risk, 1, 5)
    )


def test_transformers_reproduce_the_simulation_on_its_own_trees():
    walked = noisy_walks.noisy_walks(seed=3, zetas=[0.4], depths=[3, 64], trials=6)
    simulated = separation(seed=3, zetas=[0.4], depths=[3, 64], trials=6)
    assert list(zip(walked["tree"], walked["depth"], strict=True)) == [
        ("generated", 3),
        ("generated", 64),
        ("listed", 3),
    ]
    assert (walked[["greedy_as_simulated", "dfs_as_simulated"]] == 6).all(axis=None)
    for column in ("greedy_success", "walk_mean"):
        assert list(walked[column]) == list(simulated[column].iloc[[0, 1, 0]])


def test_the_walks_on_noisy_trees_come_from_the_weights(monkeypatch):
    def without_the_last_head(policy):
        return Controller(policy).without(list(policy.named_heads())[-1])

    monkeypatch.setattr(noisy_walks, "Controller", without_the_last_head)
    walked = noisy_walks.noisy_walks(seed=3, zetas=[0.4], depths=[3], trials=3)
    assert not walked[["greedy_as_simulated", "dfs_as_simulated"]].any(axis=None)


def test_the_population_holds_each_ordered_tree_once_and_the_wide_ones_last():
    def brackets(tree, node):
        return f"({''.join(brackets(tree, child) for child in tree.children(node))})"

    trees = ranked_trees(seed=0)
    # Of the 132 ordered trees of 7 nodes, 6 have a family of 5 and one a family of 6.
    assert len({brackets(tree, tree.root) for tree in trees}) == len(trees) == 132 - 7
    widest = [np.bincount(tree.parents).max() for tree in trees]
    assert widest == sorted(widest)
    assert min(tree.reward_gap for tree in trees) >= 0.5 - 1e-9


@pytest.mark.stages
def test_figure_1s_verdict_needs_only_the_grids_smallest_models(tmp_path):
    output = snakemake(tmp_path, "results/paper/claims.csv", "-n", config=["use=paper"]).stdout
    models = re.findall(r"makes results/sensitivity\+\S+/models/n-(\d+)", output)
    assert models == ["16"] * 16
