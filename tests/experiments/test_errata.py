"""What docs/errata.md states, and the readings of the paper that docs/method.md lists."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from support import chain, controller_for, generating, recursive_search, star

from innersearch import Controller, Dfs, Greedy, Implicit, Tree, match
from innersearch.experiments.claims.lemmas import entropy
from innersearch.experiments.claims.tuning import SourceSelection, selections
from innersearch.transformer.budget import gain_from_above, measure_budget
from innersearch.transformer.kernels import SparseFfn
from innersearch.transformer.trace import Trace
from innersearch.transformer.weights import Affine
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.dictionaries import draw_dictionary


def budget(dimension=16, bound=1, **more):
    policy = Implicit(
        nodes=9,
        dimension=dimension,
        reward_bound=bound,
        reward_gap=1,
        branching=2,
        thought_bound=bound,
        **more,
    )
    return measure_budget(policy.weights())


@pytest.mark.stages
def test_one_hidden_layer_obeys_the_lower_bound_and_deeper_ffns_escape_it():
    """Far enough out for Λ² ≥ 2Z√d to pass what the deep FFNs need."""
    shallow, deep = budget(4096, bound=4), budget(4096, bound=4, ffn_depth=7)
    assert shallow.ffn_norm**2 >= 2 * 4 * 64 > 10 * deep.ffn_norm**2
    assert deep.ffn_norm < budget(16, bound=4, ffn_depth=3).ffn_norm
    assert deep.ffn_gain == pytest.approx(shallow.ffn_gain)


def test_the_formatter_grows_with_the_root_of_r_plus_z():
    # 2^5 up to the balancing by powers of two, where √(RZ) would give 2^10.
    assert 2**4 < budget(bound=4**8).ffn_norm / budget(bound=4**3).ffn_norm < 2**6


@pytest.mark.parametrize("depth", [2, 5, 20])
def test_an_ffn_of_gain_1_can_depend_exponentially_on_one_weight(depth):
    def ffn(first):
        weights = [first, *[2.0] * (depth - 1)]
        return tuple(Affine(sparse.csr_array([[each]]), np.zeros(1)) for each in weights)

    largest = 2.0 ** (1 - depth)
    high, low = (SparseFfn(ffn(w), float)(np.ones((1, 1))).item() for w in (largest, largest / 2))
    assert gain_from_above(ffn(largest)) == pytest.approx(1)
    assert (high - low) / (largest / 2) == 2 ** (depth - 1)


def test_the_papers_own_visited_score_walks_exactly_too():
    class Literal(Dfs):
        def attention(self):
            x, (first, second) = self.layout, super().attention()
            threshold = match((0.5 + self.coherence) * x.is_state, x.is_memory + x.is_state)
            score = match(x.current, x.child) - threshold
            return [{"visited": replace(first["visited"], score=score)}, second]

    tree = Tree([0, 1, 1, 2, 2, 3], [0, 1, 2, 0, 3, 1])
    assert controller_for(Literal, tree).run(tree).walk == recursive_search(tree)


def test_an_exhausted_root_returns_to_the_dummy():
    tree = chain(2)
    controller, instance = generating(Implicit, tree)
    for run in (controller_for(Dfs, tree).run(tree), controller.run(instance)):
        assert [step.node for step in run.steps[-2:]] == [1, 0]


def test_at_a_leaf_greedy_search_outputs_no_legal_token():
    controller = controller_for(Greedy, chain(2))
    tokens, _ = controller.policy.teacher_forced(chain(2), controller.dictionary)
    node = controller.policy.layout.child.read(Trace(controller.weights, tokens).prediction)
    assert np.abs(controller.dictionary.vectors - node).max(axis=1).min() > 0.01


def test_the_same_weights_serve_any_dictionary():
    first, instance = generating(Implicit, star(5))
    for seed in range(3):
        dictionary = draw_dictionary(5, 32, 0.375, np.random.default_rng(seed))
        assert Controller(first.policy, dictionary, first.weights).run(instance).exact


def test_no_ffn_has_a_bias():
    explicit = [controller_for(policy, star(3)) for policy in (Greedy, Dfs)]
    for controller in (*explicit, generating(Implicit, star(3))[0]):
        assert not any(bias.any() for ffn in controller.weights.ffns for _, bias in ffn)


@pytest.mark.parametrize("tree", [star(3), chain(12)], ids=["star", "chain"])
def test_every_head_has_at_least_the_papers_margin(tree):
    controller = controller_for(Dfs, tree)
    uses = list(selections(controller, tree, tree))
    for name, head in controller.policy.named_heads().items():
        own = [use for use in uses if use.head == name]
        measured = SourceSelection([use.scores for use in own], [use.oracle for use in own])
        assert measured.margin >= head.margin - 1e-9


def test_two_models_of_fixed_norms_have_losses_exponentially_far_apart():
    """From a root, the first writes 2^(K + 1) times its symbol where the child's is wanted."""
    table, dictionary = entropy(), CodeDictionary(6, 16)
    factor, overlap = 2.0 ** (table["layers"] + 1), dictionary[1] @ dictionary[2]
    np.testing.assert_allclose(table["loss"], (factor**2 - 2 * factor * overlap + 1) / 2)
    assert (table["zero_loss"] == 1 / 2).all()
