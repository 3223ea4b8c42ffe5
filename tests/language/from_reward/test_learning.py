"""Learning from reward: the walks and their returns, what training may see, and its result."""

import numpy as np
import pytest
import torch
from support import REFERENCE, recursive_search, worst_first

from innersearch import (
    Controller,
    InputError,
    Search,
    Tree,
    evaluate,
    learn_from_reward,
    random_trees,
)
from innersearch.language.from_reward.mazes import Mazes
from innersearch.language.from_reward.outcomes import outcome_of
from innersearch.language.from_reward.rounds import best_moves
from innersearch.language.from_reward.worths import DISCOUNT, usual_worth
from innersearch.trees.specs import SearchSpec

TREE = Tree([0, 1, 1, 2], [0, 3, 5, 1])
STORED = REFERENCE / "seed-0/rewarded-llama.safetensors"
briefly = pytest.mark.filterwarnings("ignore:training did not converge")


def plain_return(tree, names):
    """The return of some moves, by the rules in the docs."""
    worths = usual_worth(tree)
    worths[0] = min(worths.values()) / 10
    current, total = 0, 0
    for move, name in enumerate(names[: 2 * len(tree)]):
        if name not in tree.children(current) and (not current or name != tree.parent(current)):
            break
        total += DISCOUNT**move * worths.pop(name, 0)
        if not (current := name):
            break
    return total


def following(names):
    """Choose these names [tree, walk, move], whatever the states."""
    moves = iter(names.transpose(2, 0, 1))
    return lambda _: next(moves)


def test_the_usual_worth_falls_with_each_better_sibling():
    assert usual_worth(TREE) == pytest.approx({1: 1, 3: 1, 2: 2 / 3, 4: 2 / 3})


@pytest.mark.parametrize("nodes", [1, 2, 7])
def test_a_walks_return_is_that_of_the_rules(nodes):
    rng, trees = np.random.default_rng(0), random_trees(20, nodes, levels=10)
    names = np.zeros((20, 10, 2 * nodes), dtype=int)
    for tree, walks in zip(trees, names, strict=True):
        for walk in walks:
            current = 0
            for move in range(len(walk)):
                neighbours = [*tree.children(current), *([tree.parent(current)] if current else [])]
                walk[move] = (
                    rng.choice(neighbours) if rng.random() < 0.9 else rng.integers(nodes + 3)
                )
                current = walk[move] if walk[move] <= nodes else 0
    found = Mazes.of(trees, usual_worth).walks(10, nodes + 3, following(names)).returns[0]
    wanted = [
        [plain_return(tree, walk) for walk in walks]
        for tree, walks in zip(trees, names, strict=True)
    ]
    np.testing.assert_allclose(found, wanted)


def test_the_best_move_of_a_state_is_that_after_which_the_walks_earned_most():
    names = np.array(
        [[[1, 2, 4, 2, 1, 3, 1, 0], [1, 3, 1, 2, 4, 2, 1, 0], [2, 0, 0, 0, 0, 0, 0, 0]]]
    )
    walks = Mazes.of([TREE], usual_worth).walks(3, 5, following(names))
    (best,) = best_moves(walks, (1, 9, 5))
    at_start, at_root = best[:2]
    assert (at_start.argmax(), at_root.argmax()) == (1, 3)
    assert set(best.sum(axis=1)) == {0, 1}


@briefly
@pytest.mark.stages
def test_training_calls_no_teacher_and_does_not_depend_on_the_judge(monkeypatch):
    def refuse(*_):
        raise AssertionError("a teacher was called")

    with monkeypatch.context() as patch:
        for name in ("dfs_walk", "greedy_walk", "best_first_walk", "checked_walk"):
            patch.setattr(f"innersearch.trees.specs.{name}", refuse)
        patch.setattr("innersearch.trees.search.visits", refuse)
        patch.setattr(SearchSpec, "walk", refuse)
        one, other = (learn_from_reward(judged_by=by, steps=6) for by in ("dfs", Search(goals=[9])))
        with pytest.raises(AssertionError, match="a teacher was called"):
            evaluate(one, [TREE])
    for ours, theirs in zip(one.network.parameters(), other.network.parameters(), strict=True):
        assert torch.equal(ours, theirs)
    assert (one.format.name, other.format.name) == ("dfs", "dfs goals=9")
    assert "trained from reward" in repr(one)


@pytest.mark.stages
def test_a_reward_that_favours_the_worst_child_soon_gives_that_search(tmp_path):
    def worth(tree):
        return usual_worth(Tree(tree.parents, -tree.rewards, tree.nodes))

    with pytest.warns(UserWarning, match="reaching every node on"):
        model = learn_from_reward(worth, judged_by=worst_first, steps=600)
    model.save(tmp_path / "weights")
    loaded, trees = (
        Controller.load(tmp_path / "weights", teacher=worst_first),
        random_trees(40, 6, levels=10),
    )
    assert loaded.training.from_reward
    assert evaluate(loaded, trees).exact > 0.6 > 0.3 > evaluate(loaded, trees, teacher="dfs").exact


def test_the_stored_model_walks_depth_first_and_can_be_explained():
    model, trees = Controller.load(STORED), random_trees(8, 30, children=10, levels=10)
    assert [model.run(tree).walk for tree in trees] == [recursive_search(tree) for tree in trees]
    outcome = outcome_of(model.network, Mazes.of(trees, usual_worth), np.random.default_rng(0))
    assert (outcome.reached, outcome.whole) == (1, 1)
    assert len(model.explain(trees[:1]))


@pytest.mark.parametrize(
    ("worth", "cause"),
    [
        ({1: 1}, "must be a function"),
        (lambda tree: [1] * len(tree), "must return a dictionary"),
        (lambda tree: {}, "no number for node"),
        *[
            (lambda tree, value=value: dict.fromkeys(tree.nodes, value), "positive, finite")
            for value in (0, -1, np.nan, np.inf, "1", True)
        ],
    ],
)
def test_a_bad_worth_is_named(worth, cause):
    with pytest.raises(InputError, match=cause):
        learn_from_reward(worth)
