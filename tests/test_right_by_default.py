"""Verdicts mean what they say, researchers' Python works, and outputs replace only themselves."""

import copy
import pickle
import shutil

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from safetensors import safe_open
from support import GENERAL_MODEL, REFERENCE, ROOT, discovered, recursive_search

from innersearch import (
    BestFirst,
    Controller,
    Dfs,
    Implicit,
    ImplicitTree,
    InputError,
    Proposal,
    Tree,
    evaluate,
    find_failure,
    learn,
    random_trees,
    solve,
)
from innersearch.cli import main

STORED = ROOT / "tests/releases/703d1df/worst-child.safetensors"
TREE = Tree([0, 1, 1, 2], [0, 0.25, 1, -0.5])
BOUNDS = {"nodes": 10, "dimension": 16, "reward_bound": 1, "reward_gap": 0.1}


def worst_child(tree):
    return recursive_search(Tree(tree.parents, -tree.rewards, tree.nodes), greedy=True)


def worst_child_below(tree):
    """The same, but it enters no node whose reward is above 0.9."""
    walk = worst_child(tree)
    rich = [step for step, node in enumerate(walk) if step and tree.reward(node) > 0.9]
    return walk[: min(rich, default=None)]


@pytest.fixture(scope="module")
def own():
    return Controller.load(STORED, teacher=worst_child)


@pytest.mark.parametrize("raw_rewards", [False, True])
def test_a_users_teacher_and_its_model_get_the_trees_own_rewards(raw_rewards):
    """Scaled or ranked, the only child's reward would be 1, where this teacher stops."""
    model = Controller.load(STORED, teacher=worst_child_below)
    solution = solve([("r", "a", 0.5)], weights=model, raw_rewards=raw_rewards)
    assert (solution.walk, solution.matches_teacher) == (["r", "a"], True)
    with pytest.raises(InputError, match="its teacher walks another way"):
        solve([("r", "a", 5), ("r", "b", 7)], weights=model, raw_rewards=raw_rewards)


@pytest.mark.parametrize("raw_rewards", [False, True])
def test_large_rewards_serve_a_teacher_that_only_compares_them(own, raw_rewards):
    solution = solve([("r", "a", 70), ("r", "b", 20)], weights=own, raw_rewards=raw_rewards)
    assert (solution.walk, solution.matches_teacher) == (["r", "b"], True)


def test_a_new_file_refuses_another_teacher(own, tmp_path):
    saved, exported, by_command = (tmp_path / name for name in "abc")
    own.save(saved)
    own.export(exported)
    bounds = ["--nodes", "9", "--reward-bound", "4", "--gap", "1/64"]
    assert main(["export", "--weights", str(saved), *bounds, "--out", str(by_command)]) == 0
    for path in (saved, exported, by_command):
        assert Controller.load(path, teacher=worst_child).run(TREE).walk == [1, 2, 4]
        with pytest.raises(InputError, match="another teacher"):
            Controller.load(path, teacher=recursive_search)
        with pytest.raises(InputError, match="teacher=function"):
            Controller.load(path)


def test_a_model_of_a_users_teacher_pickles(own):
    run = pickle.loads(pickle.dumps(own)).run(TREE)
    assert (run.walk, run.exact) == ([1, 2, 4], True)


def test_a_teacher_that_never_moves_gives_a_model_that_knows_it(tmp_path):
    with pytest.warns(UserWarning, match="did not converge"):
        model = learn(lambda tree: [tree.root], steps=2)
    model.save(tmp_path / "model")
    with pytest.raises(InputError, match="another teacher"):
        Controller.load(tmp_path / "model", teacher=worst_child)


@pytest.mark.parametrize(
    "call",
    [
        lambda: solve(TREE, causal="no"),
        lambda: solve(TREE, raw_rewards="no"),
        lambda: random_trees(1, 3, siblings_only="no"),
        lambda: evaluate(recursive_search, [TREE], teacher="dfs", check="no"),
        lambda: Controller(Dfs(**BOUNDS)).run(TREE, project="no"),
        lambda: Controller(Dfs(**BOUNDS)).run(TREE, until=lambda _: "no"),
    ],
)
def test_a_yes_or_no_must_be_a_boolean(call):
    with pytest.raises(InputError, match="True or False"):
        call()


def test_a_repeated_tree_counts_once():
    trees = [random_trees(1, 6)[0] for _ in range(200)]
    result = evaluate(recursive_search, [*trees, TREE], teacher="dfs")
    assert (result.repeats, len(result.table)) == (199, 201)
    assert result.interval[0] == pytest.approx(0.025 ** (1 / 2))
    assert "2 of 2 trees" in repr(result)
    assert "199 repeats" in repr(result)


def test_a_function_is_not_judged_on_a_tie():
    with pytest.raises(InputError, match="differ by 0"):
        evaluate(recursive_search, [Tree([0, 1, 1], [0, 1, 1])], teacher="dfs")
    with pytest.raises(InputError, match="differ by 0"):
        evaluate(recursive_search, [Tree([0, 1, 2], [0, 1, 1])], teacher=BestFirst.name)


def test_a_tree_cannot_be_edited():
    for tree in (TREE, copy.deepcopy(TREE), pickle.loads(pickle.dumps(TREE))):
        with pytest.raises(ValueError, match="read-only"):
            tree.rewards[1:] = 0
        with pytest.raises(AttributeError, match="cannot be edited"):
            tree.rewards = np.zeros(4)


@pytest.mark.parametrize("write", ["save", "export"])
def test_a_perturbed_model_cannot_pass_for_the_original(tmp_path, write):
    original = Controller.load(discovered("greedy"))
    noisy, path = original.perturbed(noise=0.3), tmp_path / "original"
    getattr(original, write)(path)
    with pytest.raises(InputError, match="would overwrite"):
        getattr(noisy, write)(path)
    getattr(noisy, write)(tmp_path / "noisy")
    with safe_open(tmp_path / "noisy", "numpy") as file:
        assert "noise 0.3" in file.metadata()["changes"]
    assert "noise 0.3" in repr(Controller.load(tmp_path / "noisy"))
    for weights in (noisy, tmp_path / "noisy"):
        solve(TREE, weights=weights, html=tmp_path / "page.html")
        assert "noise 0.3" in (tmp_path / "page.html").read_text()


def test_a_trained_model_shows_what_was_measured_and_what_its_heads_read():
    model = Controller.load(discovered("greedy"))
    assert "Δ" not in repr(model)
    assert "of its validation trees" in repr(model)
    shown = str(model.explain([TREE]))
    assert "the best unvisited child's edge" in shown
    assert max(map(len, shown.splitlines())) <= 80


def test_autocast_changes_nothing():
    tied, general = discovered("dfs"), GENERAL_MODEL
    ranked = Tree(TREE.parents, [0, -1, 0, 0])
    with torch.autocast("cpu"):
        assert evaluate(Controller.load(tied), [TREE]).exact == 1
        assert evaluate(Controller.load(general), [ranked]).exact == 1


def test_thoughts_and_rewards_may_need_a_gradient():
    def front_end(thought, node, phase):
        value = torch.full((3,), 0.1, requires_grad=True)
        return Proposal(value, 2, value.sum()) if (node, phase) == (1, 1) else None

    controller = Controller(Implicit(**BOUNDS, branching=2, thought_bound=1))
    run = controller.run(ImplicitTree(front_end, torch.zeros(2, requires_grad=True)))
    assert (run.walk, run.exact) == ([1, 2, 1], True)
    assert Tree([0, 1], torch.ones(2, requires_grad=True)).reward(2) == 1


def test_numpys_numbers_are_numbers():
    policy = Dfs(
        nodes=np.int16(20_000), dimension=np.int64(64), reward_bound=1, reward_gap=np.float32(0.1)
    )
    rewards = np.array([0, 0.6, 0.7], np.float32)
    tree = Tree(np.array([0, 1, 1], np.int16), rewards, np.array([1, 2, 20_000], np.int16))
    assert Controller(policy).run(tree, step_limit=np.int8(127)).walk == [1, 20_000, 1, 2, 1]
    assert len(random_trees(np.int8(2), np.int16(300), children=np.uint8(3))[1]) == 300
    small = Controller(Dfs(**BOUNDS))
    assert find_failure(small, nodes=np.int8(2), gap=np.float32(0.1)) is None
    with pytest.raises(InputError, match="less than Δ"):
        small.run(Tree([0, 1, 1], [0, 0.6, 0.6999]))


@pytest.mark.parametrize("suffix", [".png", ".pdf"])
def test_a_plot_replaces_only_an_earlier_plot_of_diff(tmp_path, suffix):
    for seed in ("seed-0", "seed-1"):
        (tmp_path / seed).mkdir()
        shutil.copy(REFERENCE / seed / "learning.csv", tmp_path / seed)
    command = ["diff", str(tmp_path / "seed-0"), str(tmp_path / "seed-1"), "--plot"]
    mine, ours = tmp_path / f"mine{suffix}", tmp_path / f"ours{suffix}"
    Figure().savefig(mine)
    before = mine.read_bytes()
    assert [main([*command, str(path)]) for path in (mine, ours, ours)] == [2, 1, 1]
    assert mine.read_bytes() == before


def test_a_file_that_merely_holds_one_of_ours_is_not_replaced(own, tmp_path):
    def page(path):
        solve(TREE, html=path)

    for index, write in enumerate((own.save, page)):
        path = tmp_path / str(index)
        write(path)
        write(path)
        path.write_bytes(b"an archive of " + path.read_bytes())
        with pytest.raises(InputError, match="would overwrite"):
            write(path)
