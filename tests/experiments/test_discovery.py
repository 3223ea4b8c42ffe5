import numpy as np
import pandas as pd
import pytest
from support import discovered, generating, star

from innersearch import Controller, Implicit
from innersearch.experiments.discovery.evaluate import Row, measure
from innersearch.models.verdicts import thought_error
from innersearch.tokens.problems import problem_named

PROBLEMS = {"greedy", "dfs", "implicit"}


@pytest.mark.xdist_group("workflow")
def test_the_stage_runs_at_toy_size(everything):
    results = everything / "results/smoke/seed-0"
    assert set(pd.read_csv(results / "discovery_budget.csv")["problem"]) == PROBLEMS
    for table in ("discovery", "discovery_losses"):
        assert set(pd.read_csv(results / f"{table}.csv")["problem"]) == {*PROBLEMS, "best-first"}
    for problem in [*PROBLEMS, "best-first"]:
        assert Controller.load(results / f"discovered-{problem}.safetensors").policy.name == problem
    walks = pd.read_csv(results / "robustness.csv").query("amount == 16 and problem != 'greedy'")
    assert list(walks["walk_success"]) == list(walks["model"] == "construction") == [1, 0, 1, 0]
    assert len(pd.read_csv(results / "discovery_heads.csv").groupby(["problem", "model"])) == 8
    # Ten steps teach nothing, so a success would come from somewhere other than the weights.
    walks = pd.read_csv(results / "discovery.csv").query("problem != 'greedy'")
    assert (walks["walk_success"] == 0).all()
    assert not walks["converged"].any()
    proofs = pd.read_csv(results / "proofs.csv")
    assert list(proofs["holds"]) == list(proofs["model"] == "construction") == [1, 0, 0, 0, 1, 0, 0]
    assert walks.query("rewards == 'extreme'")["failure_nodes"].between(1, 3).tolist() == [True] * 3


@pytest.mark.parametrize(("children", "nodes"), [(4, 64), (30, 64), (64, 128)])
def test_test_trees_are_as_hard_as_stated(children, nodes):
    row = Row(children, nodes, 6)
    drawn = row.draw(np.random.default_rng(0))
    widest = [np.bincount(tree.parents).max() for tree in drawn]
    assert {len(tree) for tree in drawn} == {nodes}
    assert max(widest) == children
    assert children == 4 or min(widest) == children
    assert max(tree.reward_bound for tree in drawn) <= 1
    assert min(tree.reward_gap for tree in drawn) == pytest.approx(row.tree_class().gap, rel=0.05)


def test_the_worst_case_row_has_its_rewards_at_the_ends():
    drawn = Row(4, 12, 50, "extreme").draw(np.random.default_rng(0))
    rewards = np.concatenate([tree.rewards for tree in drawn])
    assert (np.abs(rewards) == 1).mean() > 0.5
    assert min(tree.reward_gap for tree in drawn) == pytest.approx(0.1)


def test_a_trained_model_scores_and_one_without_its_first_layer_does_not():
    model, problem, row = Controller.load(discovered("dfs")), problem_named("dfs"), Row(4, 20, 3)
    assert measure(model, problem, row, seed=0)["walk_success"] == 1
    assert measure(model.without("0a"), problem, row, seed=0)["walk_success"] == 0


def test_the_error_of_a_thought_is_its_distance_from_the_teachers():
    controller, instance = generating(Implicit, star(4))
    run = controller.run(instance)
    assert thought_error(controller.policy, instance, run) < 1e-5
    run.steps[2].thought[0] += 0.25
    assert thought_error(controller.policy, instance, run) == pytest.approx(0.25, abs=1e-5)
