"""`prove` as a user meets it: in Python, on the command line, and through `solve`."""

import json
import warnings
from dataclasses import replace

import numpy as np
import pytest
from support import GENERAL_MODEL, discovered, proved, released

from innersearch import CausalDfs, Controller, Dfs, Greedy, InputError, Tree, prove, solve
from innersearch.cli import main
from innersearch.controller import proof as proving

BOUNDS = {"nodes": 126, "dimension": 16, "reward_bound": 1, "reward_gap": 0.1}


def test_the_command_gives_the_statement_and_the_cases(capfd):
    assert main(["prove", str(proved("greedy")), "--json"]) == 0
    proof = json.loads(capfd.readouterr().out)
    assert (proof["holds"], proof["reason"]) == (True, None)
    for bound in ("at most 2,046 nodes", "at least 0.1 apart", "coherence of at most 1/8"):
        assert bound in proof["statement"]
    assert [case["what"] for case in proof["cases"]] == ["edge (best child)", "the best child"]
    assert proof["digest"] in proof["statement"]
    assert "21 children" in proof["statement"]

    model, reach = Controller.load(proved("greedy")), proof["reach"]
    assert reach["most_children"] == round(2 / reach["least_gap"]) + 1
    assert prove(model, nodes=reach["most_nodes"]).holds
    assert prove(model, gap=reach["least_gap"]).holds
    assert not prove(model, gap=0.98 * reach["least_gap"]).holds


def test_the_digest_follows_the_weights_and_not_their_file(tmp_path):
    model = Controller.load(proved("greedy"))
    model.export(tmp_path / "expanded.safetensors")
    others = Controller.load(tmp_path / "expanded.safetensors"), model.perturbed(noise=1e-6)
    assert [prove(each).digest == prove(model).digest for each in others] == [True, False]


def test_the_command_tells_not_proved_from_bad_input(capsys):
    assert main(["prove", str(proved("greedy")), "--gap", "1e-9"]) == 1
    output = capsys.readouterr()
    assert output.out == "Not proved.\n"
    assert "does not show the model to be wrong" in output.err
    for flags in (["--gap", "0"], ["--gap", "nan"], ["--nodes", "0"], ["--nodes", "70000"]):
        assert main(["prove", str(proved("greedy")), *flags]) == 2


@pytest.mark.parametrize("policy", [Greedy, Dfs])
def test_a_construction_is_proved_and_none_without_one_of_its_heads(policy):
    controller = Controller(policy(**BOUNDS, score_radius=3000))
    assert "Then run(tree, project=True) in float64" in repr(prove(controller))
    assert prove(controller).holds
    for head in controller.weights.heads:
        proof = prove(controller.without(head))
        assert not proof
        assert proof.cases["margin"].iloc[-1] < 0


class Backwards(Dfs):
    def teacher(self, instance):
        return reversed(list(super().teacher(instance)))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (released("dfs"), "pooled units"),
        (discovered("best-first"), "best-first search"),
        (GENERAL_MODEL, "outside the paper's class"),
        (CausalDfs, "mask|of its own"),
        (Backwards, "teacher of its own"),
    ],
)
def test_a_model_of_another_form_is_not_proved(model, reason):
    proof = prove(Controller(model(**BOUNDS)) if callable(model) else Controller.load(model))
    assert not proof.holds
    assert any(part in proof.reason for part in reason.split("|"))
    assert proof.statement == "Not proved."


def test_a_proof_that_fails_states_no_theorem(capsys):
    assert main(["prove", str(proved("greedy")), "--gap", "1e-9", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["statement"] == "Not proved."
    assert prove(Controller.load(proved("greedy")), gap=1e-9).statement == "Not proved."


def test_only_a_controller_can_be_proved():
    with pytest.raises(InputError, match="the controller must be"):
        prove(proved("dfs"))


def test_solve_says_whether_the_tree_lies_within_the_statement():
    def notes(*rewards):
        edges = [("root", index, reward) for index, reward in enumerate(rewards)]
        return " ".join(solve(edges, weights=proved("greedy"), raw_rewards=True).notes)

    assert "lies within the statement" in notes(-300, 100, 200)
    assert "lies outside" in notes(-300, 100, 100.0001)


def test_solve_proves_the_same_weights_once_for_trees_of_any_size(monkeypatch):
    made, argument_for = [], proving.argument_for
    monkeypatch.setattr(proving, "_LEAST_GAPS", {})
    monkeypatch.setattr(proving, "argument_for", lambda *a: made.append(a) or argument_for(*a))
    model = Controller.load(proved("greedy"))
    for children, weights in [(2, proved("greedy")), (9, proved("greedy")), (70, model)]:
        solution = solve([("root", n, n) for n in range(children)], weights=weights)
        assert "lies within the statement" in " ".join(solution.notes)
    assert len(made) == 1

    broken = solve([("root", 1, 1), ("root", 2, 2)], weights=model.perturbed(noise=3))
    assert "lies within" not in " ".join(broken.notes)
    assert len(made) == 3  # the shared statement fails, so the tree's own is tried too


def test_an_edit_in_place_cannot_part_the_proof_from_what_runs():
    controller = Controller(Greedy(**BOUNDS, score_radius=3000))
    value, tree = controller.weights.heads["select"].value, Tree([0, 1, 1], [0, 0.5, -0.5])
    value.data *= -1
    assert not controller.run(tree, project=True).exact
    value.data *= -1
    assert prove(controller).holds == controller.run(tree, project=True).exact


@pytest.mark.parametrize("attribute", [{"max_tokens": 3}, {"writes_the_root": True}])
def test_a_format_that_changes_the_closed_loop_is_not_proved(attribute):
    changed = type("Changed", (Greedy,), attribute)(**BOUNDS, score_radius=3000)
    weights = Greedy(**BOUNDS, score_radius=3000).weights()
    assert "of its own" in prove(Controller(changed, weights=weights)).reason


def test_no_part_of_a_model_can_hide_from_the_prover():
    weights = Dfs(**BOUNDS).weights()
    with pytest.raises(InputError, match="one more FFN"):
        replace(weights, ffns=(*weights.ffns, weights.ffns[-1]))
    with pytest.raises(InputError, match="same name"):
        replace(weights, layers=(weights.layers[1], weights.layers[1]))


def evenly_spread(children):
    return Tree([0] + [1] * children, [0, *np.linspace(-1, 1, children)])


@pytest.mark.stages
@pytest.mark.parametrize("problem", ["greedy", "dfs"])
def test_run_warns_of_close_siblings_only_beyond_the_proof(problem):
    model = Controller.load(proved(problem))
    most = model.reach(None, 0.1).most_children
    assert evenly_spread(most).reward_gap < 1 / 64
    with warnings.catch_warnings(action="error"):
        assert model.run(evenly_spread(most), step_limit=2).first_wrong is None
    with pytest.warns(UserWarning, match="may well swap"):
        model.run(evenly_spread(most + 2), step_limit=2)


@pytest.mark.stages
def test_a_change_that_loses_the_proof_brings_the_warning_back():
    model = Controller.load(proved("greedy"))
    tree = evenly_spread(model.reach(None, 0.1).most_children)
    with pytest.warns(UserWarning, match="may well swap"):
        model.perturbed(noise=3).run(tree)


@pytest.mark.stages
def test_solve_and_export_do_not_warn_within_the_proof(tmp_path, capsys):
    reach = Controller.load(proved("greedy")).reach(None, 0.1)
    edges = [("root", child, child) for child in range(reach.most_children)]
    notes = " ".join(solve(edges, weights=proved("greedy")).notes)
    assert "lies within the statement" in notes
    assert "swap" not in notes

    command = ["export", "--weights", str(proved("greedy")), "--out", str(tmp_path / "weights")]
    command += ["--nodes", "9", "--reward-bound", "1"]
    for gap, is_warned in [(reach.least_gap, False), (1e-4, True)]:
        assert main([*command, "--gap", str(gap)]) == 0
        assert ("may well swap" in capsys.readouterr().err) == is_warned
