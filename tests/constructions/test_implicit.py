"""Problem III."""

import numpy as np
import pytest
from hypothesis import example, given
from support import chain, generating, recursive_search, star, trees

from innersearch import Controller, Implicit, ImplicitTree, InputError, Proposal, Tree
from innersearch.transformer.reference import Reference


@given(trees())
@example(Tree([0], [0]))
@example(chain(20))
@example(star(20))
def test_the_closed_loop_is_the_recursive_search(tree):
    controller, instance = generating(Implicit, tree)
    for project in (False, True):
        run = controller.run(instance, project=project)
        assert run.walk == recursive_search(tree)
        assert run.exact
        assert run.token_error < 1e-6
        assert len(run.steps) == 3 * len(tree) - 1  # the root, 3S - 3 transitions, and the stop


@given(trees(max_nodes=5))
def test_the_dense_reference_agrees(tree):
    controller, instance = generating(Implicit, tree)
    tokens, first = controller.policy.teacher_forced(instance, controller.dictionary)
    expected = Reference(controller.weights).predict(tokens, first)
    np.testing.assert_allclose(controller.engine.predict(tokens, first), expected, atol=1e-9)


@pytest.mark.parametrize("head", ["visited", "forward", "backtrack", "route"])
def test_every_head_is_needed(head):
    good, instance = generating(Implicit, star(4))
    assert not good.without(head).run(instance).exact


def run_front_end(*children, root_thought=()):
    def front_end(thought, node, phase):
        return children[phase - 1] if node == 1 and phase <= len(children) else None

    policy = Implicit(
        nodes=9, dimension=16, reward_bound=2, reward_gap=0.5, branching=2, thought_bound=3
    )
    return Controller(policy).run(ImplicitTree(front_end, root_thought))


def test_generation_ends_after_c_candidates_and_thoughts_arrive():
    run = run_front_end(Proposal([1], 2, -1), Proposal([0, 2], 3, 1), Proposal([3], 4, 2))
    assert run.walk == [1, 3, 1, 2, 1]
    arrived = next(step.thought for step in run.steps if step.visit == 3)
    assert arrived == pytest.approx([0, 2] + [0] * 14, abs=1e-6)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (Proposal([], 3, 2.5), "node 3 .* reward 2.5, not a number within R = 2"),
        (Proposal([], 3, float("nan")), "node 3 .* reward nan"),
        (Proposal([], 3, "high"), "node 3 .* reward high"),
        (Proposal([], 3, 0.4), "siblings 2 and 3 .* closer than Δ = 0.5"),
        (Proposal([], 2, 1), "node 2 again"),
        (Proposal([], 1, 1), "node 1 again"),
        (Proposal([], 10, 1), "node 10, not an integer from 1 to S = 9"),
        (Proposal([3, 1], 3, 1), "node 3 .* norm 3.16.* Z = 3"),
        (Proposal([float("nan")], 3, 1), "node 3 .* norm nan"),
        (Proposal([0] * 17, 3, 1), "node 3 .* 17 numbers, longer than d = 16"),
        (Proposal("idea", 3, 1), "node 3 .* not a vector"),
        (7, "proposal 2 below node 1 should be a Proposal"),
    ],
)
def test_a_front_end_that_breaks_an_assumption_is_named(second, message):
    with pytest.raises(InputError, match=message):
        run_front_end(Proposal([], 2, 0), second)


def test_the_root_is_checked_too():
    with pytest.raises(InputError, match=r"node 1 \(the root\) has a thought of norm 4"):
        run_front_end(root_thought=[4])


def test_deep_ffns_walk_exactly_and_survive_the_round_trip(tmp_path):
    tree = Tree([0, 1, 1, 2, 2], [0, 1, 2, 4, 3])
    controller, instance = generating(Implicit, tree, ffn_depth=4)
    controller.export(tmp_path / "w")
    loaded = Controller.load(tmp_path / "w")
    assert loaded.budget().ffn_depth == loaded.policy.ffn_depth == 4
    assert loaded.run(instance).walk == recursive_search(tree)
    with pytest.raises(InputError, match="ffn_depth"):
        generating(Implicit, tree, ffn_depth=1)


def test_a_front_end_is_asked_once_and_so_may_be_random():
    rng, asked = np.random.default_rng(0), []

    def front_end(thought, node, phase):
        asked.append((node, phase))
        return (
            Proposal([rng.random()], 2 * node + phase - 1, rng.random() + 2 * phase)
            if node < 5
            else None
        )

    policy = Implicit(
        nodes=20, dimension=16, reward_bound=5, reward_gap=1, branching=2, thought_bound=1
    )
    run = Controller(policy).run(ImplicitTree(front_end, [0]))
    assert run.exact
    assert len(set(run.walk)) == 9
    assert len(set(asked)) == len(asked)
