"""What the author of a policy is told about its faults."""

from dataclasses import replace

import pytest
from support import controller_for, generating, star

from innersearch import (
    BestFirst,
    CausalDfs,
    Controller,
    Dfs,
    Greedy,
    Implicit,
    InputError,
    Tree,
    match,
)

TREE = Tree([0, 1, 1, 2], [0, 1, 2, 3])


def best_first_with(head=lambda x: {}, forgotten=None):
    class Changed(BestFirst):
        def attention(self):
            first, last = super().attention()
            return [first, {"best": replace(last["best"], **head(self.layout))}]

        def ffns(self):
            writes = super().ffns()
            if forgotten:
                del writes[forgotten[0]][self.layout[forgotten[1]]]
            return writes

    return Controller(Changed(nodes=4, dimension=16, reward_bound=3, reward_gap=1))


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        (lambda x: {"margin": 0}, "head 'best' needs a positive"),
        (
            lambda x: {"writes": {x.is_open: x.child}},
            "head 'best' writes 16 values into a register of 1",
        ),
        (lambda x: {"score": x.reward}, "head 'best' needs a score"),
        (lambda x: {"writes": {x.is_open: x.is_open + 1}}, "no constants"),
    ],
)
def test_a_faulty_head_is_named(head, cause):
    with pytest.raises(InputError, match=cause):
        best_first_with(head)


@pytest.mark.parametrize(
    ("changes", "finding"),
    [
        ({"forgotten": (1, "child")}, "Head 'best' reads 'child', which FFN 1 does not keep."),
        ({"forgotten": (0, "reward")}, "FFN 1 reads 'reward', which FFN 0 does not keep."),
        ({"forgotten": (2, "is_state")}, "The next step reads 'is_state', which FFN 2 does not"),
        ({"head": lambda x: {"margin": 20}}, "Head 'best' states a margin of 20, but has 1 here."),
    ],
)
def test_diagnose_finds_the_cause(changes, finding):
    first, cause, *_ = best_first_with(**changes).diagnose(TREE)
    assert first.startswith("Step 1 should be")
    assert cause.startswith(finding)


def test_diagnose_says_where_a_head_with_a_flipped_score_looks():
    def worst(x):
        return {"score": match(20 * x.is_open - x.priority, x.is_state)}

    _, wrote, *_, looked = best_first_with(worst).diagnose(TREE)
    assert "Choice(visit=2)" in wrote
    assert "head 'best'" in looked
    assert "to token 1," in looked


def test_diagnose_has_nothing_to_say_of_right_weights():
    for policy in (Greedy, Dfs, CausalDfs, BestFirst):
        assert controller_for(policy, TREE).diagnose(TREE) == []
    controller, instance = generating(Implicit, star(4))
    assert controller.diagnose(instance) == []
