"""`learn(causal=True)`, and what can be done with its model."""

import numpy as np
import pytest
import torch
from support import LANGUAGE_MODEL, recursive_search

from innersearch import (
    Controller,
    InputError,
    Search,
    Tree,
    evaluate,
    learn,
    prove,
    random_trees,
    solve,
)
from innersearch.language.margins import MARGINS, RoundsOnMargins
from innersearch.language.proving.bounds import margins
from innersearch.language.proving.proof import cases_of
from innersearch.language.trees import PromptTrees
from innersearch.training.loop import own_torch_settings
from innersearch.training.rounds import Hyperparameters
from innersearch.trees.specs import DFS

pytestmark = pytest.mark.filterwarnings("ignore:training did not converge")
TREE = Tree([2, 0, 1, 1, 1, 2, 4], [9, 3, 0, 9, 4, 8, 0], [5, 1, 2, 3, 4, 6, 7])


@pytest.fixture(scope="module")
def model():
    return Controller.load(LANGUAGE_MODEL)


def worst_first(tree):
    return recursive_search(Tree(tree.parents, -tree.rewards, tree.nodes))


def test_the_stored_model_walks_from_go_to_the_end(model):
    run = model.run(TREE)
    assert (run.walk, run.exact) == (recursive_search(TREE), True)
    assert evaluate(model, random_trees(2, 100, children=10, levels=10)).exact == 1
    assert evaluate(model, [TREE], teacher=worst_first).table["first_wrong"][0] == 1


def test_a_model_is_not_even_given_the_root():
    mute = Controller.load(LANGUAGE_MODEL)
    mute.network.symbols["last_up"].data.zero_()
    assert (mute.run(TREE).walk, mute.run(TREE).first_wrong.number) == ([], 0)


def test_a_model_of_a_users_teacher_is_stored_with_its_walks(tmp_path):
    untrained = learn(worst_first, causal=True, steps=2)
    assert evaluate(untrained, random_trees(10, 12, levels=10)).exact == 0
    untrained.save(tmp_path / "model.safetensors")
    loaded = Controller.load(tmp_path / "model.safetensors", teacher=worst_first)
    assert loaded.run(TREE).walk == untrained.run(TREE).walk
    assert loaded.training == untrained.training
    with pytest.raises(InputError, match="another teacher"):
        Controller.load(tmp_path / "model.safetensors", teacher=recursive_search)


@pytest.mark.stages
def test_a_users_teacher_is_learnt_in_part_within_a_few_seconds():
    """An attempt may stall before it orders wide families, but not before it walks binary trees."""
    model = learn(worst_first, causal=True, steps=1000)
    assert evaluate(model, random_trees(50, 6, children=2, levels=10, seed=1)).exact >= 0.5


def test_training_on_the_margins_raises_them(model):
    damaged = model.perturbed(noise=0.1).network
    rounds = RoundsOnMargins(PromptTrees(DFS), 0, Hyperparameters())
    with own_torch_settings(), torch.random.fork_rng():
        torch.manual_seed(0)
        loss = rounds.further_loss(damaged, MARGINS)
        before, optimiser = (
            margins(damaged.final_weights(), cases_of(Search())),
            torch.optim.Adam(damaged.parameters()),
        )
        for _ in range(15):
            optimiser.zero_grad()
            loss().backward()
            optimiser.step()
    assert (margins(damaged.final_weights(), cases_of(Search())) > 0).sum() > (before > 0).sum()


@pytest.mark.stages
def test_greedy_search_is_learnt_and_proved():
    model = learn("greedy", causal=True, proved=True, seed=100)
    assert model.training.converged
    assert "it ends" in prove(model).statement
    assert model.run(TREE).walk == recursive_search(TREE, greedy=True)


def twice(tree):
    return [*recursive_search(tree), *recursive_search(tree)[1:]]


@pytest.mark.parametrize(
    ("teacher", "options", "cause"),
    [
        (twice, {}, r"last two nodes.*followed once by \d+ and once by the end. The tree is Tree"),
        ("best-first", {}, "which nodes it has visited"),
        ("implicit", {}, "whole tree"),
        ("dfs", {"layers": 3}, "leave out layers"),
        (worst_first, {"proved": True}, "give the teacher as a Search"),
        ("dfs", {"trees": lambda n, rng: random_trees(1, n, seed=rng)[0]}, "whole rewards 0 to 9"),
    ],
)
def test_learn_refuses_at_once(teacher, options, cause):
    with pytest.raises(InputError, match=cause):
        learn(teacher, causal=True, **options)


def test_a_search_needs_a_language_model():
    with pytest.raises(InputError, match="pass causal=True"):
        learn(Search())


@pytest.mark.parametrize("rewards", [[0, 0.5, 1], [0, 3, 10], [0, -1, 2], [0, 3, 3]])
def test_a_tree_that_no_prompt_holds_is_refused(model, rewards):
    with pytest.raises(InputError, match=r"whole rewards|differ by 0"):
        model.run(Tree([0, 1, 1], rewards))


def test_solve_ranks_the_rewards_and_cites_the_proof(model, tmp_path):
    edges = [("r", "a", 0.2), ("r", "b", 70.5), ("a", "c", -1)]
    solution = solve(edges, weights=LANGUAGE_MODEL, html=tmp_path / "walk.html")
    assert solution.walk == list("rbracar")
    assert any("is proved" in note for note in solution.notes)
    assert not any("proved" in note for note in solve(edges, weights=model.perturbed(1)).notes)
    with pytest.raises(InputError, match="'r' has 11 children"):
        solve([("r", f"c{i}", i) for i in range(11)], weights=model)


def test_explain_finds_the_heads_that_a_return_needs(model):
    returns = model.explain().query("query == 'after up, before down' and broken > 0")
    assert "the best unvisited child's edge" in set(returns["reads"])
    assert set(returns.query("head == '0a'")["reads"]) == {"the edge into the child just left"}


@pytest.mark.parametrize("siblings_only", [True, False])
def test_levels_are_whole_and_differ_among_rivals(siblings_only):
    trees = random_trees(30, 10, children=10, levels=10, siblings_only=siblings_only)
    assert set(np.concatenate([tree.rewards for tree in trees])) == set(range(10))
    for tree in trees:
        rivals = tree.parents * siblings_only
        assert len(set(zip(rivals, tree.rewards, strict=True))) == len(tree)
    with pytest.raises(InputError, match="only 3 levels"):
        random_trees(1, 10, levels=3)
