import json

import numpy as np
import pytest
from hypothesis import given
from safetensors.numpy import load_file, save_file
from support import (
    GENERAL_MODEL,
    REFERENCE,
    discovered,
    export,
    generating,
    numpy_walk,
    recursive_search,
    star,
    trees,
)

from innersearch import Controller, Implicit, InputError, Tree
from innersearch.cli import main
from innersearch.plumbing.tensor_files import read_tensors


@pytest.fixture(
    scope="module",
    params=[["dfs"], ["greedy"], ["dfs", "--causal"], ["greedy", "--causal"]],
    ids=" ".join,
)
def exported(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "weights.safetensors"
    assert export(path, *request.param) == 0
    return path, request.param[0]


@pytest.mark.stages
@given(tree=trees())
def test_the_documented_numpy_pass_and_the_loaded_weights_walk_unseen_trees(exported, tree):
    path, problem = exported
    tree = Tree(tree.parents, tree.rewards.argsort().argsort() - 6.5, tree.nodes)
    expected = recursive_search(tree, greedy=problem == "greedy")
    assert numpy_walk(path, tree) == expected
    assert Controller.load(path).run(tree).walk == expected


def test_the_file_has_the_documented_keys(tmp_path):
    export(tmp_path / "w")
    tensors, metadata = read_tensors(tmp_path / "w")
    ffns = {
        f"ffn.{k}.{i}.{part}" for k in range(3) for i in range(2) for part in ("weight", "bias")
    }
    attention = {f"attention.{k}.{part}" for k in range(2) for part in ("score", "value")}
    assert set(tensors) == {"dictionary", *ffns, *attention}
    assert (tensors["dictionary"].shape, tensors["attention.1.score"].shape) == (
        (16, 16),
        (3, 70, 70),
    )
    assert (metadata["format_version"], metadata["problem"], metadata["causal"]) == (
        "1",
        "dfs",
        "false",
    )
    assert json.loads(metadata["heads"]) == [["visited"], ["forward", "backtrack", "route"]]
    assert json.loads(metadata["registers"])["current"] == [32, 48]


def test_problem_iii_and_a_drawn_dictionary_survive_the_round_trip(tmp_path):
    controller, instance = generating(Implicit, star(5))
    controller.export(tmp_path / "w")
    loaded = Controller.load(tmp_path / "w")
    assert loaded.policy == controller.policy
    assert np.array_equal(loaded.dictionary.signs, controller.dictionary.signs)
    assert loaded.run(instance).exact


def test_the_walk_comes_from_the_stored_weights(tmp_path):
    export(tmp_path / "w")
    tensors, metadata = read_tensors(tmp_path / "w")
    save_file(
        tensors | {"attention.1.value": 0 * tensors["attention.1.value"]}, tmp_path / "w", metadata
    )
    assert not Controller.load(tmp_path / "w").run(star(4)).exact


@pytest.mark.parametrize(
    ("dropped", "changed", "message"),
    [
        (None, {"format_version": "2"}, "format version 2 is later than 1"),
        (None, {"problem": "bfs"}, "'bfs' needs its policy class"),
        (None, {"heads": '[["a"], ["b"]]'}, r"attention\.1 does not fit"),
        ("ffn.2.0.bias", {}, r"lack 'ffn\.2\.0\.bias'"),
        ("ffn.2.1.weight", {}, r"ffn\.2 lacks its last map"),
    ],
)
def test_a_spoiled_file_is_refused(tmp_path, dropped, changed, message):
    path = tmp_path / "w"
    export(path)
    tensors = {key: tensor for key, tensor in load_file(path).items() if key != dropped}
    save_file(tensors, path, read_tensors(path)[1] | changed)
    with pytest.raises(InputError, match=message):
        Controller.load(path)


@pytest.mark.parametrize("kept", [0, 5, 200, -1])
def test_a_file_cut_short_is_refused(tmp_path, kept):
    export(tmp_path / "w")
    (tmp_path / "w").write_bytes((tmp_path / "w").read_bytes()[:kept])
    with pytest.raises(InputError, match="cut short"):
        Controller.load(tmp_path / "w")


@pytest.mark.parametrize(
    ("bounds", "cause"),
    [({"nodes": "1000000000"}, "--nodes"), ({"gap": "0"}, "--gap"), ({"gap": "1e-30"}, "float64")],
)
def test_impossible_bounds_exit_2(tmp_path, capsys, bounds, cause):
    assert export(tmp_path / "w", **bounds) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def export_trained(weights, out, *flags):
    bounds = ["--nodes", "12", "--reward-bound", "500", "--gap", "100"]
    return main(["export", "--weights", str(weights), *flags, *bounds, "--out", str(out)])


@pytest.mark.stages
@pytest.mark.parametrize("problem", ["greedy", "dfs"])
def test_plain_numpy_walks_a_tree_with_a_trained_model_and_large_rewards(tmp_path, problem):
    assert export_trained(discovered(problem), tmp_path / "w") == 0
    tree = Tree([0, 1, 1, 1, 2, 2, 4, 7, 7, 3], [0, 200, -500, 300, 0, 100, 7, 500, 400, -30])
    expected = recursive_search(tree, greedy=problem == "greedy")
    assert numpy_walk(tmp_path / "w", tree) == expected
    assert Controller.load(tmp_path / "w").run(tree).walk == expected


def test_a_trained_model_keeps_the_policy_blocks_first(tmp_path):
    export_trained(discovered("dfs"), tmp_path / "w")
    registers = list(json.loads(read_tensors(tmp_path / "w")[1]["registers"]))
    own = list(Controller.load(tmp_path / "w").policy.layout.widths)
    assert registers[: len(own)] == own
    assert {name.split("_")[0] for name in registers[len(own) :]} == {"scratch"}


@pytest.mark.parametrize(
    ("weights", "flags", "cause"),
    [
        (GENERAL_MODEL, [], "outside the paper's class"),
        (discovered("dfs"), ["--causal"], "unmasked model for dfs"),
        (discovered("dfs"), ["--problem", "greedy"], "unmasked model for dfs"),
        (REFERENCE / "absent.safetensors", [], "absent.safetensors"),
    ],
)
def test_weights_that_cannot_be_exported_so_exit_2(tmp_path, capsys, weights, flags, cause):
    assert export_trained(weights, tmp_path / "w", *flags) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_export_does_not_replace_its_own_source(tmp_path):
    stored = discovered("greedy").read_bytes()
    (tmp_path / "w").write_bytes(stored)
    assert export_trained(tmp_path / "w", tmp_path / "w") == 2
    assert (tmp_path / "w").read_bytes() == stored


def test_an_export_replaces_an_earlier_one_and_nothing_else(tmp_path, capsys):
    (tmp_path / "mine.csv").write_text("parent,child\n")
    assert export(tmp_path / "mine.csv") == 2
    assert "would overwrite" in capsys.readouterr().err
    assert (tmp_path / "mine.csv").read_text() == "parent,child\n"
    assert export(tmp_path / "w") == export(tmp_path / "w", "greedy") == 0
