import re

import numpy as np
import pytest
import torch
from support import dictionary_for, snakemake

from innersearch import Controller, Dfs, Greedy
from innersearch.experiments.claims.constructions.audit import allowed
from innersearch.experiments.claims.learning.population import ranked_trees
from innersearch.experiments.claims.learning.rollouts import measure
from innersearch.experiments.claims.separation import walks
from innersearch.experiments.separation.simulate import separation
from innersearch.networks.bilinear import BilinearConfig, BilinearController
from innersearch.search.trees import complete_tree


def test_the_audit_allows_what_theorems_3_1_and_3_2_state():
    bounds = {"nodes": 50, "dimension": 16, "reward_bound": 6, "reward_gap": 2, "coherence": 0.4}
    shared = {"ffn_width": 16, "value_norm": 1, "ffn_norm": 3, "ffn_gain": 9}
    assert allowed(Greedy(**bounds)) == pytest.approx(shared | {"score_norm": np.log(100) / 0.4})
    assert allowed(Dfs(**bounds)) == pytest.approx(shared | {"score_norm": np.log(100) / 0.2})


def test_the_zero_predictor_has_the_risk_and_the_bound_of_the_definitions():
    rng = np.random.default_rng(0)
    trees = [complete_tree(2, 3, rng) for _ in range(5)]
    with torch.no_grad():  # its output map starts at zero
        model = BilinearController(BilinearConfig(134, layers=1, heads=1, ffn_width=4))
        row = measure(model, 1, trees[:2], trees[2:], dictionary_for(7))
    risk = 12 * 3 / 2  # twelve steps, each a token of squared norm 3
    assert [row["risk"], row["zero_risk"], row["control_risk"]] == pytest.approx([risk] * 3)
    assert (row["success_bound"], row["walk_success"], row["trees"]) == pytest.approx(
        (1 - 8 * risk, 0, 3)
    )


def test_transformers_reproduce_the_simulation_on_its_own_trees():
    walked = walks.noisy_walks(seed=3, zetas=[0.4], depths=[3, 64], trials=6)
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

    monkeypatch.setattr(walks, "Controller", without_the_last_head)
    walked = walks.noisy_walks(seed=3, zetas=[0.4], depths=[3], trials=3)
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


def test_figure_1s_verdict_needs_only_the_grids_smallest_models(tmp_path):
    output = snakemake(tmp_path, "results/paper/claims.csv", "-n", config=["use=paper"]).stdout
    models = re.findall(r"output: results/sensitivity\+\S+/models/n-(\d+)", output)
    assert models == ["16"] * 16
