"""Problems I and II in closed loop."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import chain, controller_for, fitted, recursive_search, star, trees

from innersearch import Controller, Dfs, Greedy, Tree
from innersearch.models.rollout import rollout
from innersearch.transformer.reference import Reference
from innersearch.trees.tree import irregular_tree


@pytest.mark.parametrize("policy", [Greedy, Dfs])
@given(tree=trees(), project=st.booleans())
@example(tree=Tree([0], [0]), project=False)
@example(tree=chain(30), project=False)
@example(tree=star(30), project=False)
def test_the_closed_loop_is_the_recursive_search(policy, tree, project):
    run = controller_for(policy, tree).run(tree, project=project)
    assert run.walk == recursive_search(tree, greedy=policy is Greedy)
    assert run.exact
    assert run.token_error < 1e-9


@given(trees(max_nodes=8))
def test_greedy_search_in_the_dense_reference(tree):
    policy, dictionary = fitted(Greedy, tree)
    tokens, first = policy.teacher_forced(tree, dictionary)
    predicted = Reference(policy.weights()).predict(tokens[:-1], first)
    np.testing.assert_allclose(predicted, tokens[first:], atol=1e-9)


def test_a_derailed_controller_stops_at_the_limit_and_names_its_first_wrong_step():
    tree = Tree([0, 1, 1], [0, 1, 2])
    good = controller_for(Dfs, tree)
    # With the visited head gone, every edge looks visited and the model leaves the root at once.
    run = good.without("visited").run(tree)
    assert (run.first_wrong.number, run.first_wrong.expected.node) == (1, 3)
    assert not run.exact

    # A model that repeats its input never ends.
    stuck = rollout(good.policy, good.dictionary, lambda tokens: tokens[-1], tree)
    assert not stuck.finished
    assert len(stuck.steps) == 1 + 2 * len(tree)
    assert str(stuck.first_wrong) == (
        "step 1 is State(parent=0, node=1), where the teacher has State(parent=1, node=3)"
    )


def test_a_policy_that_stops_early_is_wrong():
    class Impatient(Greedy):
        def stops(self, instance, step):
            return step.visit != instance.root

    run = controller_for(Impatient, chain(4)).run(chain(4))
    assert (run.walk, run.first_wrong.number, run.first_wrong.predicted) == ([1, 2], 2, None)


def test_until_ends_the_walk_at_a_goal():
    run = controller_for(Dfs, chain(5)).run(chain(5), until=lambda step: step.visit == 3)
    assert (run.walk, run.exact) == ([1, 2, 3], True)


def test_the_budget_is_that_of_the_dense_matrices():
    controller = Controller(Greedy(nodes=9, dimension=256, reward_bound=5, reward_gap=0.5))
    budget, model = controller.budget(), controller.weights
    norms = [np.linalg.norm(w.toarray(), 2) for ffn in model.ffns for w, _ in ffn]
    assert (budget.layers, budget.heads, budget.token_width) == (1, 1, 4 * 256 + 2)
    assert budget.ffn_norm == pytest.approx(max(norms))
    assert budget.score_norm == pytest.approx(np.log(8 * 18) / (0.5 * 0.5))


def test_irregular_trees_keep_their_bounds_and_vary():
    rng = np.random.default_rng(0)
    drawn = [irregular_tree(12, rng) for _ in range(200)]
    assert all(tree.reward_gap >= 1 and tree.reward_bound <= 12 for tree in drawn)
    widest = {max(len(tree.children(n)) for n in tree.nodes) for tree in drawn if len(tree) > 8}
    assert min(widest) == 1
    assert max(widest) >= 8


def test_a_walk_that_is_cut_short_is_not_exact():
    run = controller_for(Dfs, chain(5)).run(chain(5), step_limit=3)
    assert (run.first_wrong, run.finished, run.exact) == (None, False, False)


def test_the_budget_holds_the_dense_matrices_norms():
    controller = controller_for(Dfs, star(6))
    norms = [[np.linalg.norm(a.toarray(), 2) for a, _ in ffn] for ffn in controller.weights.ffns]
    assert controller.budget().ffn_norm == pytest.approx(np.max(norms))
    shifted_reward = controller.policy.reward_shift  # what an edge's flag of 1 becomes
    assert shifted_reward <= controller.budget().ffn_gain <= 4 * shifted_reward
