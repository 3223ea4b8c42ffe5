import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import chain, controller_for, generating, recursive_search, star, trees

from innersearch import (
    CausalDfs,
    CausalGreedy,
    CausalImplicit,
    Controller,
    Dfs,
    Implicit,
    InputError,
    Tree,
)
from innersearch.transformer.kernels import SparseFfn
from innersearch.transformer.reference import Reference
from innersearch.trees.front_ends import synthetic


def prepared(policy, tree):
    if issubclass(policy, Implicit):
        return generating(policy, tree)
    return controller_for(policy, tree), tree


@pytest.mark.stages
@pytest.mark.parametrize("policy", [CausalGreedy, CausalDfs, CausalImplicit])
@given(tree=trees(), dtype=st.sampled_from(["float32", "float64"]))
@example(tree=Tree([0], [0]), dtype="float32")
def test_the_closed_loop_is_the_recursive_search(policy, tree, dtype):
    built, instance = prepared(policy, tree)
    run = Controller(built.policy, built.dictionary, dtype=dtype).run(instance)
    assert built.weights.causal
    assert run.walk == recursive_search(tree, greedy=policy is CausalGreedy)
    assert run.exact


@pytest.mark.parametrize("policy", [CausalGreedy, CausalDfs, CausalImplicit])
@pytest.mark.parametrize("tree", [chain(4), Tree([0, 1, 1, 1, 2], [0, -1.5, 1, 0, 0.3])])
def test_the_cache_equals_the_dense_masked_reference(policy, tree):
    controller, instance = prepared(policy, tree)
    tokens, first = controller.policy.teacher_forced(instance, controller.dictionary)
    decode = controller.engine.decoder()
    stepped = [decode(tokens[:first]), *(decode(token[None]) for token in tokens[first:])]
    expected = Reference(controller.weights)(tokens).detach()[first - 1 :]  # one pass serves all
    np.testing.assert_allclose(stepped, expected, atol=1e-9)


@pytest.mark.stages
@pytest.mark.parametrize("tree", [chain(500), star(500)], ids=["chain", "star"])
def test_five_hundred_nodes(tree):
    bounds = {"nodes": 500, "dimension": 32, "reward_bound": tree.reward_bound, "reward_gap": 1}
    generated = CausalImplicit(**bounds, branching=len(tree.children(1)), thought_bound=1)
    instance = synthetic(tree, 32, 1, np.random.default_rng(0))
    assert Controller(CausalDfs(**bounds), dtype="float32").run(tree).exact
    assert Controller(generated, dtype="float32").run(instance).exact


@pytest.mark.parametrize(
    ("policy", "head"),
    [(CausalDfs, head) for head in ("own_reward", "worst_visited", "pick", "grandparent")]
    + [(CausalImplicit, head) for head in ("own_reward", "worst_visited", "pick", "backtrack")],
)
def test_every_head_is_needed(policy, head):
    controller, instance = prepared(policy, Tree([0, 1, 1, 2, 2], [0, 1, 2, 3, 4]))
    assert not controller.without(head).run(instance).exact


@pytest.mark.parametrize(("policy", "smallest"), [(Dfs, 2), (Implicit, 3)])
def test_the_smallest_tree_on_which_the_papers_construction_fails_under_the_mask(policy, smallest):
    class Masked(policy):
        causal = True

    for tree, exact in ((chain(smallest - 1), True), (chain(smallest), False)):
        controller, instance = prepared(Masked, tree)
        transitions = len(list(controller.policy.teacher(instance))) - 1
        assert (controller.run(instance, step_limit=transitions).first_wrong is None) == exact


@pytest.mark.parametrize(("policy", "reach"), [(Dfs, 1e4), (CausalGreedy, 1e4), (CausalDfs, 1e3)])
@pytest.mark.parametrize("gap", [1e-12, 0.37, 1e12])
@pytest.mark.parametrize("sign", [1, -1])
def test_float32_is_exact_at_the_edges_of_its_range(policy, reach, gap, sign):
    tree = Tree([0, 1, 1, 1, 3, 3], sign * gap * (reach - np.array([0, 1, 0, 2, 2.7, 1.7])))
    bounded = policy(nodes=6, dimension=32, reward_bound=reach * gap, reward_gap=gap)
    assert Controller(bounded, dtype="float32").run(tree).exact


def test_ranges_past_the_limits_are_refused():
    bounds = {"nodes": 6, "dimension": 16, "reward_gap": 1}
    with pytest.raises(InputError, match="float32 needs"):
        Controller(Dfs(**bounds, reward_bound=1e5), dtype="float32")
    with pytest.raises(InputError, match="sibling ranks"):
        CausalDfs(**bounds, reward_bound=1e9)


@given(st.floats(-3, 2), st.sampled_from([-1 / 16, 1 / 16]))
def test_the_comparison_is_exact_though_the_threshold_is_off_by_its_bound(reward, error):
    policy = CausalDfs(nodes=2, dimension=16, reward_bound=3, reward_gap=1)
    x, ffn = policy.layout, SparseFfn(policy.weights().ffns[2], float)
    worst = reward + 1  # of the visited children
    state = x.tokens(is_state=1, worst_visited=policy.reward_shift - worst + error)
    edges = x.tokens(2, is_memory=1, reward=[worst, reward])
    products = x.key.read(ffn(edges.T).T) @ x.query.read(ffn(state[:, None]).T)[0]
    assert products == pytest.approx([1, 0], abs=1e-9)
