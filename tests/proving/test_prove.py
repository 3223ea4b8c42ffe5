"""`prove` as a user meets it: in Python, on the command line, and through `solve`."""

import json

import pytest
from support import REFERENCE, discovered, proved, released

from innersearch import CausalDfs, Controller, Dfs, Greedy, InputError, prove, solve
from innersearch.cli import main

BOUNDS = {"nodes": 126, "dimension": 16, "reward_bound": 1, "reward_gap": 0.1}


def test_the_command_gives_the_statement_and_the_cases(capsys):
    assert main(["prove", str(proved("greedy")), "--json"]) == 0
    proof = json.loads(capsys.readouterr().out)
    assert (proof["holds"], proof["reason"]) == (True, None)
    for bound in ("at most 2,046 nodes", "at least 0.1 apart", "coherence of at most 1/8"):
        assert bound in proof["statement"]
    assert [case["what"] for case in proof["cases"]] == ["edge (best child)", "the best child"]


def test_the_command_tells_not_proved_from_bad_input(capsys):
    assert main(["prove", str(proved("greedy")), "--gap", "1e-9"]) == 1
    output = capsys.readouterr()
    assert output.out.startswith("Not proved.")
    assert "does not show the model to be wrong" in output.err
    for flags in (["--gap", "0"], ["--gap", "nan"], ["--nodes", "0"], ["--nodes", "70000"]):
        assert main(["prove", str(proved("greedy")), *flags]) == 2


@pytest.mark.parametrize("policy", [Greedy, Dfs])
def test_a_construction_is_proved_and_none_without_one_of_its_heads(policy):
    controller = Controller(policy(**BOUNDS, score_radius=3000))
    assert prove(controller).holds
    for head in controller.weights.heads:
        proof = prove(controller.without(head))
        assert not proof
        assert proof.cases["margin"].iloc[-1] < 0.01


class Backwards(Dfs):
    def teacher(self, instance):
        return reversed(list(super().teacher(instance)))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (released("dfs"), "pooled units"),
        (discovered("best-first"), "best-first search"),
        (REFERENCE / "seed-0/general.safetensors", "outside the paper's class"),
        (CausalDfs, "mask|of its own"),
        (Backwards, "teacher of its own"),
    ],
)
def test_a_model_of_another_form_is_not_proved(model, reason):
    proof = prove(Controller(model(**BOUNDS)) if callable(model) else Controller.load(model))
    assert not proof.holds
    assert any(part in proof.reason for part in reason.split("|"))


def test_only_a_controller_can_be_proved():
    with pytest.raises(InputError, match="the controller must be"):
        prove(proved("dfs"))


def test_solve_says_whether_the_tree_lies_within_the_statement():
    def notes(*rewards):
        edges = [("root", index, reward) for index, reward in enumerate(rewards)]
        return " ".join(solve(edges, weights=proved("greedy"), raw_rewards=True).notes)

    assert "lies within the statement" in notes(-300, 100, 200)
    assert "lies outside" in notes(-300, 100, 100.0001)
