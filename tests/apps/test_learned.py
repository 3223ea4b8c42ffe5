"""Stored models, run as constructions are."""

from functools import reduce

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from support import (
    DATA,
    GENERAL_MODEL,
    ROOT,
    discovered,
    evenly_spaced,
    needs_data,
    proved,
    recursive_search,
    trees,
)

from innersearch import Controller, InputError, Tree, solve
from innersearch.plumbing import tensor_files
from innersearch.trees.front_ends import synthetic

TREE = Tree([0, 1, 1, 1, 2, 2, 4], [0, 0.4, -1, 0.6, 0, 0.2, 1])


@pytest.fixture(scope="module")
def dfs():
    return Controller.load(discovered("dfs"))


@settings(max_examples=15)
@given(tree=trees())
def test_the_reference_model_walks_irregular_trees(dfs, tree):
    tree = evenly_spaced(tree)
    assert dfs.run(tree).walk == recursive_search(tree)


def test_the_models_of_the_other_two_problems_walk():
    greedy, implicit = (Controller.load(discovered(name)) for name in ("greedy", "implicit"))
    assert greedy.run(TREE).walk == recursive_search(TREE, greedy=True)
    front_end = synthetic(TREE, implicit.policy.dimension, 1, np.random.default_rng(0))
    assert implicit.run(front_end).walk == recursive_search(TREE)


def test_each_layers_heads_are_needed(dfs):
    for layer in dfs.weights.layers:
        assert not reduce(Controller.without, layer, dfs).run(TREE).exact
    assert dfs.run(TREE).exact


def test_a_lost_model_stops_after_a_few_steps_for_each_node():
    run = Controller.load(proved("dfs")).without("0a").run(TREE)
    assert not run.finished
    assert len(run.steps) < 4 * len(TREE)


def test_a_hook_the_trace_and_the_engine_see_the_same_attention(dfs):
    tokens, first = dfs.policy.teacher_forced(TREE, dfs.dictionary)
    trace, module, decoder, seen = dfs.inspect(TREE, 3), dfs.module(), dfs.decoder(), {}
    for head in dfs.weights.heads:
        softmax = module.get_submodule(f"layers.{head[0]}.head_{head}.softmax")
        softmax.register_forward_hook(lambda _, __, out, head=head: seen.update({head: out}))
    with torch.no_grad():
        module(tokens[: first + 3])
    decoder(tokens[:first])
    decoder(tokens[first : first + 3])
    for head, weights in decoder.attention(edge=2).items():
        np.testing.assert_allclose(seen[head], trace.attention(head), atol=1e-6)
        np.testing.assert_allclose(weights, seen[head][2 if head[0] == "0" else -1], atol=1e-6)
    assert len(seen) == 4


def test_fine_tuning_lowers_the_loss_and_leaves_the_controller_alone():
    greedy = Controller.load(discovered("greedy"))
    tokens, first = greedy.policy.teacher_forced(TREE, greedy.dictionary)

    def error(controller):
        return np.square(controller.engine.predict(tokens[:first], first) - tokens[first]).sum()

    before, module = error(greedy), greedy.module()
    optimiser = torch.optim.SGD(module.ffns[-1][-1].parameters(), lr=1e-4)
    (module(tokens[:first])[-1] - torch.tensor(tokens[first])).square().sum().backward()
    optimiser.step()
    assert error(Controller(greedy.policy, greedy.dictionary, module.weights())) < before
    assert error(Controller(greedy.policy, greedy.dictionary, greedy.weights)) == before


def test_a_model_outside_the_class_runs_and_says_what_it_lacks():
    general = Controller.load(GENERAL_MODEL)
    ranked = Tree([0, 1, 1, 2, 2], [0, -1, 0, 0, -1])
    assert general.run(ranked).walk == recursive_search(ranked)
    assert isinstance(general.module(), torch.nn.Module)
    assert not isinstance(general, Controller)
    assert not hasattr(general, "weights")
    overwrite = {("ffn0", "reward"): 0}
    with pytest.raises(AttributeError, match="outside the paper's class"):
        general.explain()
    assert not hasattr(general, "budget")
    with pytest.raises(InputError, match="outside the paper's class"):
        general.run(ranked, overwrite=overwrite)


def test_a_file_is_read_once_and_the_limit_on_nodes_is_the_callers(dfs, monkeypatch):
    opened, safe_open = [], tensor_files.safe_open
    monkeypatch.setattr(
        tensor_files, "safe_open", lambda *given: opened.append(given) or safe_open(*given)
    )
    solve([("r", "a", 1)], weights=discovered("dfs"))
    assert len(opened) == 1
    assert dfs.policy.nodes == 2046
    with pytest.raises(InputError, match="at most 4,096 nodes, not 4,097"):
        solve([(0, child) for child in range(1, 4097)], weights=discovered("dfs"))


def test_a_model_of_figure_1_opens_with_its_own_dictionary(tmp_path):
    path = ROOT / "tests/releases/802f057/results/smoke/seed-0/models/n-4.safetensors"
    assert len(Controller.load(path).run(TREE, step_limit=1).steps) == 2
    (tmp_path / "alone").write_bytes(path.read_bytes())
    with pytest.raises(InputError, match=r"train-dictionary\.csv"):
        Controller.load(tmp_path / "alone").run(TREE)


def test_solve_scales_raw_rewards_and_warns_of_close_ones():
    edges = [("r", "a", 300), ("r", "b", 900), ("a", "c", -50)]
    solved = solve(edges, weights=discovered("dfs"), raw_rewards=True)
    assert solved.walk == list("rbracar")
    assert not any("1/64" in note for note in solved.notes)
    close = solve([*edges, ("r", "d", 901)], weights=discovered("dfs"), raw_rewards=True)
    assert any("1/64" in note for note in close.notes)


def test_solve_refuses_the_weights_of_problem_iii():
    with pytest.raises(InputError, match="no explicit tree"):
        solve([("r", "a", 1)], weights=discovered("implicit"))


@needs_data
def test_the_reference_model_walks_a_tree_that_gpt_4_grew():
    smallest = min((DATA / "game24-gpt4").glob("*.csv"), key=lambda path: path.stat().st_size)
    assert solve(smallest, weights=discovered("dfs")).matches_teacher


def test_an_exported_trained_model_gets_its_ranks_spread_over_its_range(dfs, tmp_path):
    dfs.export(tmp_path / "w")
    edges = [("r", name, place) for place, name in enumerate("abcde")]
    solved = solve(edges, weights=tmp_path / "w")
    assert solved.walk[1::2] == list("edcba")
    assert not any("1/64" in note for note in solved.notes)
    close = solve([("r", "a", 0), ("r", "b", 0.01)], weights=tmp_path / "w", raw_rewards=True)
    assert any("1/64" in note for note in close.notes)
