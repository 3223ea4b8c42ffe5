"""The entries of docs/errata.md that a run can show, by their numbers there."""

from dataclasses import replace

import numpy as np
import pytest
from support import chain, controller_for, generating, star

from innersearch import Controller, Dfs, Greedy, Implicit, Tree, match
from innersearch.experiments.claims.constructions.oracles import selections
from innersearch.learning.temperatures import SourceSelection
from innersearch.model.trace import Trace
from innersearch.search.dictionaries import draw_dictionary


def without_threshold(policy, head, key, query):
    class Literal(policy):
        def attention(self):
            score = match(self.layout[key], self.layout[query])
            return [
                {name: replace(h, score=score) if name == head else h for name, h in layer.items()}
                for layer in super().attention()
            ]

    return Literal


def trace(controller, tree, steps):
    tokens, first = controller.policy.teacher_forced(tree, controller.dictionary)
    return Trace(controller.weights, tokens[: first + steps])


def margin(controller, tree, head):
    uses = [use[1:] for use in selections(controller, tree, tree) if use[0] == head]
    return SourceSelection(*zip(*uses, strict=True)).margin


def test_1_problem_ii_needs_its_threshold():
    literal = without_threshold(Dfs, "visited", "current", "child")
    assert not controller_for(literal, chain(2)).run(chain(2)).exact


@pytest.mark.parametrize(
    ("head", "key", "query", "tree"),
    [
        ("visited", "forward_thought", "child", chain(2)),
        ("route", "forward_child", "current", star(3)),
    ],
)
def test_1_problem_iii_needs_its_thresholds(head, key, query, tree):
    controller, instance = generating(without_threshold(Implicit, head, key, query), tree)
    assert not controller.run(instance).exact


def test_1_the_backtrack_head_of_iii_does_without():
    literal = without_threshold(Implicit, "backtrack", "back_parent", "parent")
    controller, instance = generating(literal, Tree([0, 1, 1, 2, 2], [0, 1, 2, 3, 4]))
    assert controller.run(instance).exact


def test_2_a_state_leaves_the_first_layer_with_a_soft_flag(monkeypatch):
    flags = trace(controller_for(Dfs, chain(2)), chain(2), 0).register(
        "soft_unvisited", "attention0"
    )
    assert flags[-1] == pytest.approx(2 / 3)
    monkeypatch.setattr("innersearch.model.gates.unless", lambda switch, bit: switch)
    assert controller_for(Dfs, chain(2)).run(chain(2)).token_error > 0.1


def test_3_an_exhausted_root_returns_to_the_dummy():
    tree = chain(2)
    controller, instance = generating(Implicit, tree)
    for run in (controller_for(Dfs, tree).run(tree), controller.run(instance)):
        assert [step.node for step in run.steps[-2:]] == [1, 0]


def test_4_at_a_leaf_greedy_search_outputs_no_legal_token():
    controller = controller_for(Greedy, chain(2))
    node = controller.policy.layout.child.read(trace(controller, chain(2), 1).prediction)
    assert np.abs(controller.dictionary.vectors - node).max(axis=1).min() > 0.01


def test_5_all_sources_of_value_zero_are_no_oracle_set_for_the_route():
    tree = star(3)
    controller = controller_for(Dfs, tree)
    at_first_leaf = trace(controller, tree, 1)
    scores, value = at_first_leaf.scores("route")[-1], at_first_leaf.register("unvisited", "ffn1")
    assert scores[value < 0.5].min() < scores[value > 0.5].max()
    assert margin(controller, tree, "route") >= (1 - controller.policy.coherence) / 2 - 1e-9


def test_6_the_same_weights_serve_any_dictionary():
    first, instance = generating(Implicit, star(5))
    for seed in range(3):
        dictionary = draw_dictionary(5, 32, 0.375, np.random.default_rng(seed))
        assert Controller(first.policy, dictionary, first.weights).run(instance).exact


def test_7_no_ffn_has_a_bias():
    explicit = [controller_for(policy, star(3)) for policy in (Greedy, Dfs)]
    for controller in (*explicit, generating(Implicit, star(3))[0]):
        assert not any(bias.any() for ffn in controller.weights.ffns for _, bias in ffn)


def test_8_the_blocks_are_in_the_order_of_appendix_b():
    widths = controller_for(Dfs, star(3)).policy.layout.widths
    assert list(widths.values()) == [32] * 4 + [1] * 6


def test_12_the_backtrack_head_of_ii_has_more_margin_than_stated():
    controller = controller_for(Dfs, chain(12))
    assert margin(controller, chain(12), "backtrack") >= 1 - controller.policy.coherence - 1e-9


def test_13_the_formatter_grows_with_the_root_of_r_plus_z():
    def norm(bound):
        policy = Implicit(
            nodes=9,
            dimension=16,
            reward_bound=bound,
            reward_gap=1,
            branching=2,
            thought_bound=bound,
        )
        return Controller(policy).budget().ffn_norm

    # 2^5 up to the balancing by powers of two, where √(RZ) would give 2^10.
    assert 2**4 < norm(4**8) / norm(4**3) < 2**6
