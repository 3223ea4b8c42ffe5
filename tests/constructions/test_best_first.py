import heapq
import json

import numpy as np
import pytest
from hypothesis import given, settings
from support import evenly_spaced, export, numpy_walk, trees

from innersearch import BestFirst, Controller, InputError, Tree, solve
from innersearch.cli import main
from innersearch.transformer.reference import Reference
from innersearch.trees.tree import irregular_tree

CONTROLLER = Controller(BestFirst(nodes=30, dimension=16, reward_bound=30, reward_gap=1 / 7))


def heap_search(tree):
    edges = list(zip(tree.parents, tree.nodes, tree.rewards, strict=True))
    heap, walk = [(0, child) for parent, child, _ in edges if parent == 0], []
    while heap:
        walk.append(heapq.heappop(heap)[1])
        for parent, child, reward in edges:
            if parent == walk[-1]:
                heapq.heappush(heap, (-reward, child))
    return walk


@pytest.mark.stages
def test_a_thousand_irregular_trees_with_nothing_rounded_outside():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        shape = irregular_tree(30, rng)
        rewards = np.cumsum(rng.uniform(1 / 7, 2, len(shape))) - 30
        tree = Tree(shape.parents, rng.permutation(rewards), shape.nodes)
        run = CONTROLLER.run(tree, project=False)
        assert (run.walk, run.exact) == (heap_search(tree), True)
        assert run.token_error < 1e-9


@settings(max_examples=15)
@given(tree=trees())
def test_the_engine_equals_the_dense_reference(tree):
    tokens, first = CONTROLLER.policy.teacher_forced(evenly_spaced(tree), CONTROLLER.dictionary)
    expected = Reference(CONTROLLER.weights).predict(tokens, first)
    np.testing.assert_allclose(
        CONTROLLER.engine.predict(tokens, first), expected, rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("head", CONTROLLER.weights.heads)
def test_every_head_is_needed(head):
    assert not CONTROLLER.without(head).run(Tree([0, 1, 1, 2], [0, 1, 2, 3])).exact


def test_cousins_may_not_tie():
    with pytest.raises(InputError, match="all nodes"):
        CONTROLLER.run(Tree([0, 1, 1, 2], [0, 1, 2, 2]))


def test_solve_ranks_over_the_whole_tree_with_ties_in_file_order(tmp_path, capsys):
    (tmp_path / "t.csv").write_text(
        "parent,child,reward\nr,a,9\nr,b,5\na,c,5\na,d,7\na,e,\nb,f,1\n"
    )
    assert main(["solve", str(tmp_path / "t.csv"), "--policy", "best-first", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["walk"] == list("radbcfe")
    with pytest.raises(InputError, match="'c' ties with 'b'"):
        solve(tmp_path / "t.csv", policy="best-first", raw_rewards=True)
    assert solve([(None, "alone")], policy="best-first").walk == ["alone"]


def test_an_export_runs_in_plain_numpy_and_in_solve(tmp_path):
    assert export(tmp_path / "w", "best-first") == 0
    tree = Tree([0, 1, 1, 2, 2, 3], [0, 5, 3, 4, -2, 9])
    assert numpy_walk(tmp_path / "w", tree) == heap_search(tree) == [1, 2, 4, 3, 6, 5]
    assert solve(
        [("r", "a", 2), ("r", "b", 1), ("a", "c", 0)], weights=tmp_path / "w"
    ).walk == list("rabc")
