"""`learn`, as a user calls it."""

import itertools
import random

import numpy as np
import pytest
import torch
from support import chain, recursive_search, worst_first

from innersearch import Controller, InputError, Tree, evaluate, learn, prove, random_trees

pytestmark = pytest.mark.filterwarnings("ignore:training did not converge")


def stored_bytes(model, path):
    model.save(path)
    return path.read_bytes()


def test_a_short_budget_gives_a_warning_and_a_model_that_can_be_stored(tmp_path, capsys):
    with pytest.warns(UserWarning, match="did not converge in 4 steps"):
        model = learn(worst_first, steps=4)
    assert "step 4 of at most 4" in capsys.readouterr().err
    training = model.training
    assert (training.converged, training.attempts, training.steps) == (False, 1, 4)
    assert training.losses["step"].max() == 4

    model.save(tmp_path / "w")
    again, tree = Controller.load(tmp_path / "w", teacher=worst_first), Tree([0, 1, 1], [0, 1, -1])
    assert again.training == training
    run = again.run(tree, step_limit=5)
    assert run.walk == model.run(tree, step_limit=5).walk
    assert run.first_wrong.expected.node == list(worst_first(tree))[run.first_wrong.number]
    with pytest.raises(InputError, match="teacher=function"):
        Controller.load(tmp_path / "w")


def test_the_weights_depend_on_the_seed_alone_and_global_state_is_left_alone(tmp_path):
    def state():
        flags = torch.get_num_threads(), torch.get_default_dtype(), torch.is_grad_enabled()
        return torch.get_rng_state().tolist(), random.getstate(), flags

    first = stored_bytes(learn("greedy", seed=1, steps=4), tmp_path / "w")
    torch.manual_seed(5)
    torch.set_num_threads(2)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            before = state()
            second = learn("greedy", seed=1, steps=4, watch=lambda *_: None)
            assert state() == before
    finally:
        torch.set_num_threads(1)
        torch.set_default_dtype(torch.float32)
    assert stored_bytes(second, tmp_path / "w") == first
    assert stored_bytes(learn("greedy", seed=2, steps=4), tmp_path / "w") != first


def test_the_users_trees_sizes_and_watcher_are_used():
    sizes, snapshots = set(), []

    def chains(nodes, rng):
        sizes.add(nodes)
        return chain(nodes)

    def watch(step, controller):
        snapshots.append((step, len(controller.weights.layers)))

    model = learn("dfs", trees=chains, layers=3, heads=2, steps=4, watch=watch)
    assert [len(layer) for layer in model.weights.layers] == [2, 2, 2]
    assert snapshots == [(0, 3)]
    assert min(sizes) <= 6 < 12 <= max(sizes)


@pytest.mark.parametrize(("name", "layers", "heads"), [("dfs", 2, 3), ("implicit", 2, 3)])
def test_even_an_unfinished_model_is_no_larger_than_the_papers(name, layers, heads):
    budget = learn(name, steps=2).budget()
    assert (budget.layers, budget.heads) == (layers, heads)


@pytest.mark.stages
def test_greedy_search_is_learnt_proved_and_carries_to_larger_trees():
    model = learn("greedy", proved=True)
    assert model.training.converged
    assert prove(model).holds
    trees = random_trees(30, 64)
    assert evaluate(model, trees).exact == 1
    assert model.run(trees[0]).walk == recursive_search(trees[0], greedy=True)


def changing(tree, calls=itertools.count()):  # noqa: B008
    return [tree.root, tree.children(tree.root)[0]][: 1 + next(calls) % 2]


@pytest.mark.parametrize(
    ("teacher", "message"),
    [
        (lambda tree: tree.children(tree.root), r"step 0 .* starts at the root"),
        (lambda tree: [], "step 0 the teacher gave nothing"),
        (lambda tree: None, "step 0 the teacher returned None"),
        (lambda tree: [tree.root, 99], "step 1 the teacher gave 99, which is no node"),
        (lambda tree: [tree.root, "a"], "step 1 the teacher gave 'a', which is no node"),
        (lambda tree: itertools.repeat(tree.root), "had not ended"),
        (changing, "step 1 .* in one call and .* in the next"),
    ],
)
def test_a_bad_teacher_is_shown_the_tree_and_the_step(teacher, message):
    with pytest.raises(InputError, match=rf"{message}.*The tree is Tree\("):
        learn(teacher)


def test_a_teachers_own_exception_comes_through():
    error = KeyError("mine")

    def broken(tree):
        yield tree.root
        raise error

    with pytest.raises(KeyError) as raised:
        learn(broken)
    assert raised.value is error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"teacher": "DFS"}, "no problem 'DFS'"),
        ({"teacher": 3}, "the teacher must be"),
        ({"steps": 0}, "steps"),
        ({"teacher": worst_first, "proved": True}, "only the teachers"),
        ({"layers": 3, "proved": True}, "leave out layers"),
        ({"heads": 100}, "heads"),
        ({"seed": -1}, "seed"),
        ({"trees": random_trees}, "draws one tree"),
        ({"trees": lambda nodes, rng: Tree([0] + [1] * (nodes - 1), [0] * nodes)}, "equal reward"),
        ({"trees": [chain(3)]}, "trees must be a function"),
        ({"trees": lambda nodes, rng: [chain(nodes)]}, "must return one Tree"),
        ({"trees": lambda nodes, rng: chain(nodes + 1)}, "must return a tree of"),
        ({"trees": lambda nodes, rng: Tree(range(nodes), np.full(nodes, 2))}, "outside"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        learn(**{"teacher": "dfs"} | arguments)


@pytest.mark.stages
def test_dfs_is_learnt_from_random_weights_and_carries_to_larger_trees():
    model = learn("dfs", seed=0)
    assert model.training.converged
    for tree in random_trees(20, nodes=48, seed=1):
        assert model.run(tree).walk == recursive_search(tree)
