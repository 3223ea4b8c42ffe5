"""Random trees keep within their class, however they are drawn, varied or shrunk."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from innersearch import InputError, Tree, random_trees
from innersearch.trees.sampling import TreeClass, smaller, varied


def assert_within(tree, children, gap, siblings_only):
    assert np.abs(tree.rewards).max() <= 1
    assert max(len(tree.children(node)) for node in tree.nodes) <= children
    for one, other in combinations(tree.nodes, 2):
        if not siblings_only or tree.parent(one) == tree.parent(other):
            assert abs(tree.reward(one) - tree.reward(other)) >= gap - 1e-10


CLASSES = st.tuples(st.integers(1, 6), st.floats(0.01, 2 / 13), st.booleans())


@given(nodes=st.integers(1, 14), kind=CLASSES, seed=st.integers(0, 99))
def test_random_trees_are_as_stated(nodes, kind, seed):
    named = dict(zip(["children", "gap", "siblings_only"], kind, strict=True))
    for tree in random_trees(3, nodes, seed=seed, **named):
        assert sorted(tree.nodes) == list(range(1, nodes + 1))
        assert_within(tree, *kind)


@given(nodes=st.integers(2, 14), kind=CLASSES, seed=st.integers(0, 99))
def test_hard_varied_and_shrunken_trees_stay_in_their_class(nodes, kind, seed):
    rng, trees = np.random.default_rng(seed), TreeClass(*kind)
    for tree in (trees.extreme(nodes, rng), trees.crowded(nodes, rng)):
        shrunken = list(smaller(tree, trees, rng))
        assert {len(each) for each in shrunken} == {nodes - 1}
        for each in (tree, varied(tree, trees, 30, rng), *shrunken):
            assert_within(each, *kind)


def test_the_trees_follow_the_seed_and_differ_in_shape_names_and_order():
    trees = random_trees(30, 40)
    assert repr(random_trees(3, 9)) == repr(random_trees(3, 9)) != repr(random_trees(3, 9, seed=1))

    def depth(tree, node):
        return 1 + max((depth(tree, child) for child in tree.children(node)), default=0)

    depths = [depth(tree, tree.root) for tree in trees]
    assert min(depths) <= 4 < 12 <= max(depths)
    assert len({tree.root for tree in trees}) > 10
    assert len({int(tree.parents.argmin()) for tree in trees}) > 10


def test_a_reward_is_found_by_the_nodes_name():
    tree = Tree([7, 0], [0.5, -1], [2, 7])
    assert (tree.reward(2), tree.reward(7)) == (0.5, -1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"nodes": 64, "siblings_only": False}, "64 nodes cannot lie 0.1 apart"),
        ({"nodes": 64, "children": 30}, "30 siblings cannot lie 0.1 apart"),
        ({"nodes": 0}, "nodes"),
        ({"nodes": 5, "gap": 0}, "gap"),
        ({"nodes": 5, "count": 10**9}, "count"),
    ],
)
def test_impossible_trees_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        random_trees(**{"count": 1} | arguments)
