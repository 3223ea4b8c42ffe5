"""`evaluate` and `find_failure`, against plain runs."""

import itertools

import numpy as np
import pytest
from support import discovered, recursive_search, released, star, worst_first

from innersearch import Controller, Dfs, InputError, Tree, evaluate, find_failure, random_trees
from innersearch.evaluation.failures import Space
from innersearch.trees.sampling import TreeClass

FAILS = Tree([1356, 350, 0, 1316, 1356], [0.9, -1, -1, -1, 1], [1396, 1828, 1356, 350, 1316])


@pytest.fixture(scope="module")
def flawed():
    return Controller.load(released("dfs"))


def construction(**changes):
    bounds = {"nodes": 12, "dimension": 16, "reward_bound": 1, "reward_gap": 0.1}
    return Controller(Dfs(**bounds | changes))


def test_the_shortcut_gives_the_verdicts_of_closed_loops(flawed):
    trees = [*random_trees(12, 9), FAILS, *random_trees(3, 1), *random_trees(1, 33)]
    near_ties, rng = TreeClass(children=4, gap=0.001), np.random.default_rng(0)
    trees += [near_ties.crowded(6, rng) for _ in range(12)]
    runs = [flawed.run(tree) for tree in trees]
    exact = [run.exact for run in runs]
    assert 3 <= sum(exact) <= len(trees) - 3

    result = evaluate(flawed, trees)
    assert list(result.table["exact"]) == exact
    assert list(result.table["first_wrong"].dropna()) == [
        run.first_wrong.number for run in runs if not run.exact
    ]
    assert result.interval[0] < result.exact == np.mean(exact) < result.interval[1]
    assert result.failures[0] is FAILS
    leads = flawed.leads(trees)
    assert list(leads[~np.isnan(leads)] > 0) == list(np.array(exact)[~np.isnan(leads)])


def test_a_plain_function_is_judged_by_our_teachers_or_the_users():
    trees = [star(4), Tree([0, 1], [0, 0]), star(3)]
    assert evaluate(recursive_search, trees, teacher="dfs").exact == 1
    assert evaluate(recursive_search, trees, teacher="implicit").exact == 1
    result = evaluate(recursive_search, trees, teacher=worst_first)
    assert [len(tree) for tree in result.failures] == [3, 4]
    assert "exact on 1 of 3 trees" in repr(result)
    assert evaluate(lambda tree: itertools.repeat(tree.root), trees, teacher="dfs").exact == 0
    assert evaluate(lambda tree: [tree.root], trees, teacher="greedy").exact == 0


def test_a_teacher_that_rearranges_the_children_leaves_the_tree_alone():
    def reversing(tree, node=None):
        node = node or tree.root
        children = tree.children(node)
        children.reverse()
        return [node, *(step for child in children for step in [*reversing(tree, child), node])]

    trees = random_trees(3, 9)
    assert evaluate(reversing, trees, teacher=worst_first).exact == 1
    assert evaluate(construction(), trees).exact == 1


def test_a_controller_is_judged_by_another_teacher():
    trees = random_trees(3, 9)
    assert evaluate(construction(), trees, teacher=recursive_search).exact == 1
    assert evaluate(construction(), trees, teacher=worst_first).exact == 0
    assert evaluate(construction(), trees, teacher="greedy").exact == 0


def test_problem_iii_unfolds_the_trees_and_reports_the_thoughts_error():
    table = evaluate(Controller.load(discovered("implicit")), random_trees(3, 6)).table
    assert table["exact"].all()
    assert table["thought_error"].between(1e-9, 0.5).all()


def test_trees_outside_the_bounds_need_leave():
    trees = [*random_trees(1, 5), Tree([0, 1, 1], [0, 0.5, 0.45])]
    with pytest.raises(InputError, match=r"tree 1: .* less than Δ = 0\.1; check=False"):
        evaluate(construction(), trees)
    assert len(evaluate(construction(), trees, check=False).table) == 2


@pytest.mark.parametrize(
    ("searcher", "trees", "message"),
    [
        (worst_first, [star(3)], "needs a teacher"),
        ("dfs", [star(3)], "a controller or a function"),
        (worst_first, star(3), "a list of trees"),
        (worst_first, [], "no trees"),
        (worst_first, [[0, 1]], "tree 0"),
    ],
)
def test_bad_arguments_are_named(searcher, trees, message):
    with pytest.raises(InputError, match=message):
        evaluate(searcher, trees)


def test_the_failure_that_samples_hid_is_found_and_shrunk(flawed):
    tree = find_failure(flawed)
    assert len(tree) <= 6
    assert tree.reward_bound <= 1
    assert tree.reward_gap >= 0.1 - 1e-9
    assert not flawed.run(tree).exact


def test_a_right_controller_has_no_failure_and_an_ablated_one_the_smallest():
    assert find_failure(construction(), nodes=2) is None
    assert len(find_failure(construction().without("forward"), nodes=5)) == 2
    with pytest.raises(InputError, match="no gap under"):
        find_failure(construction(), gap=0.01)


def test_each_tree_has_thoughts_of_its_own_and_keeps_them():
    tokens = Controller.load(discovered("implicit")).format
    one, other = (Tree([0, 1], [0, reward]) for reward in (0.5, 0.6))
    thoughts = [tuple(tokens.usual_instance(tree).root_thought) for tree in (one, other, one)]
    assert thoughts[0] == thoughts[2] != thoughts[1]


def test_a_variation_proposes_the_candidates_in_another_order():
    space = Space(TreeClass(4, 0.1), 1, False, 5, None, np.random.default_rng(0))
    tree = Tree([0, 1, 1, 1, 1], [0, 1, 0.9, 0, -1])
    places_of_the_root = {int(each.parents.argmin()) for each in space.variations([tree])}
    assert places_of_the_root == set(range(5))
