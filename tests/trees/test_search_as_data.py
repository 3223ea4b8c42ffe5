"""`Search`: its walk, its English, its name, and what it refuses."""

import numpy as np
import pytest
from hypothesis import given
from search_support import plain_walk, searches, trees_for
from support import recursive_search

from innersearch import InputError, Search, Tree, evaluate, find_failure, random_trees
from innersearch.trees.rare_stops import with_rare_stops
from innersearch.trees.search import name_of, needs_only_ranks, search_called
from innersearch.trees.tree import sibling_ranks


@given(searches())
def test_its_walk_is_that_of_a_plain_recursion(search):
    for tree in trees_for(search, count=2):
        assert search(tree) == plain_walk(search, tree)


def test_the_defaults_give_dfs_and_greedy_search():
    for tree in trees_for(Search()):
        assert Search()(tree) == recursive_search(tree)
        assert Search(backtracks=False)(tree) == recursive_search(tree, greedy=True)


def test_a_root_is_entered_whatever_its_reward_and_may_be_a_goal():
    tree = Tree([0, 1, 1], [0, 5, 9])
    assert Search(order=[5])(tree) == [1, 2, 1]
    assert Search(goals=[0])(tree) == [1]


@given(searches())
def test_its_name_gives_it_back(search):
    assert search_called(name_of(search)) == search


@given(searches())
def test_ranks_may_replace_rewards_just_where_no_walk_changes(search):
    def ranked(tree):
        return Tree(tree.parents, sibling_ranks(tree.parents, tree.rewards), tree.nodes)

    trees = [Tree([0, 1, 1], [c, a, b]) for a in range(10) for b in range(a) for c in (0, 1)]
    trees += trees_for(search, count=2)
    assert all(search(tree) == search(ranked(tree)) for tree in trees) == needs_only_ranks(search)


def test_its_english_says_each_of_its_parts():
    assert str(Search(order=[9, 8, 7, 6, 5, 4, 3], goals=[9])) == (
        "The search starts at the root. At a node it enters the unvisited child with the highest "
        "reward. It never enters a child whose reward is 0, 1 or 2. If there is no child to enter, "
        "it returns to the parent, or ends if it is at the root. It also ends as soon as it is at "
        "a node whose reward is 9, even if that is the root."
    )
    assert "lowest reward. If there is no child to enter, it ends." in str(
        Search(range(10), backtracks=False)
    )
    assert "comes first in the order 3, 8, 1." in str(Search([3, 8, 1]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"order": []}, "at least one"),
        ({"order": "987"}, "a list of rewards"),
        ({"order": {9, 8}}, "unordered set"),
        ({"order": [9, 9]}, "9 twice"),
        ({"order": range(10**12)}, "0 to 9, not 10"),
        ({"order": [0.5]}, "0 to 9, not 0.5"),
        ({"goals": 9}, "a list of rewards"),
        ({"goals": [True]}, "not True"),
        ({"order": [9], "goals": [3]}, "goal 3 is not in order"),
        ({"backtracks": "no"}, "True or False"),
    ],
)
def test_a_bad_description_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Search(**arguments)


def test_it_refuses_rewards_that_are_no_digits():
    for call in (Search(), lambda tree: evaluate(recursive_search, [tree], teacher=Search())):
        with pytest.raises(InputError, match="levels=10"):
            call(random_trees(1, 5)[0])


def test_it_judges_any_searcher_and_find_failure_draws_whole_rewards():
    to_nine = Search(goals=[9])
    result = evaluate(
        recursive_search, [Tree([0, 1], [0, 9]), Tree([0, 1], [0, 8])], teacher=to_nine
    )
    assert result.table["mistake"].fillna("").tolist() == ["no stop", ""]
    failure = find_failure(Search(order=[9, 8, 7, 6, 5, 3, 4, 2, 1, 0]), teacher=Search())
    assert sorted(failure.reward(child) for child in failure.children(failure.root)) == [3, 4]
    assert find_failure(to_nine, teacher=to_nine, nodes=4) is None


def test_rare_stops_make_walks_long_and_keep_siblings_apart():
    search, rng = Search(order=range(9, 2, -1), goals=[9]), np.random.default_rng(0)
    trees = random_trees(60, 40, levels=10)
    changed = [with_rare_stops(tree, search, rng) for tree in trees]
    assert all(tree.reward_gap >= 1 for tree in changed)
    assert sum(map(len, map(search, changed))) > 3 * sum(map(len, map(search, trees)))
    assert any(tree.reward(search(tree)[-1]) == 9 for tree in changed)
