import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import chain, recursive_search, trees

from innersearch.errors import InputError
from innersearch.trees.dictionaries import Dictionary, draw_dictionary, lemma_dimension
from innersearch.trees.teachers import dfs_walk, greedy_walk
from innersearch.trees.tree import Tree, complete_tree, random_tree


@given(trees())
def test_teachers_equal_a_recursive_search(tree):
    assert list(dfs_walk(tree.root, tree.children)) == recursive_search(tree)
    assert list(greedy_walk(tree.root, tree.children)) == recursive_search(tree, greedy=True)


def test_a_deep_chain_meets_no_recursion_limit():
    tree = chain(5000)
    assert len(list(dfs_walk(tree.root, tree.children))) == 2 * 5000 - 1


@pytest.mark.parametrize(("branching", "levels", "size"), [(4, 4, 85), (3, 4, 40), (1, 3, 3)])
def test_complete_trees_permute_the_rewards_of_each_family(branching, levels, size):
    tree = complete_tree(branching, levels, np.random.default_rng(0), gap=0.5)
    assert len(tree) == size
    for parent in set(tree.parents) - {0}:
        assert sorted(tree.rewards[tree.parents == parent]) == [k / 2 for k in range(branching)]


@given(st.integers(1, 60), st.integers(1, 5), st.floats(0, 1))
def test_random_trees_keep_to_their_size_and_branching(size, max_children, depth_bias):
    tree = random_tree(size, np.random.default_rng(size), max_children, depth_bias)
    assert sorted(tree.nodes) == list(range(1, size + 1))
    assert np.bincount(tree.parents).max() <= max_children
    assert tree.reward_gap >= 1


@pytest.mark.parametrize(
    ("parents", "rewards", "nodes", "cause"),
    [
        ([], [], None, "at least one"),
        ([0, 0], [0, 1], None, "one root"),
        ([0, 3, 2], [0, 1, 2], None, "node 2 cannot be reached"),
        ([0, 7], [0, 1], None, "node 2 cannot be reached"),
        ([0, 1], [0, np.nan], None, "node 2 is not a finite"),
        ([0, 1], [0], None, "one reward"),
        ([0, 1.5], [0, 1], None, "integers"),
        ([0, 1], [0, 1], [1, 1], "distinct"),
    ],
)
def test_what_is_no_tree_is_refused(parents, rewards, nodes, cause):
    with pytest.raises(InputError, match=cause):
        Tree(parents, rewards, nodes)


@pytest.mark.parametrize(("nodes", "d", "eps"), [(85, 64, 0.25), (40, 16, 0.375), (300, 64, 0.375)])
def test_drawn_dictionaries_have_the_coherence_asked_for(nodes, d, eps):
    dictionary = draw_dictionary(nodes, d, eps, np.random.default_rng(1))
    assert np.allclose(np.abs(dictionary.vectors), d**-0.5)
    overlaps = dictionary.vectors @ dictionary.vectors.T - np.eye(nodes + 2)
    assert dictionary.coherence == pytest.approx(np.abs(overlaps).max())
    assert dictionary.coherence <= eps


def test_coherence_sees_a_repeated_symbol_far_down_the_dictionary():
    signs = np.random.default_rng(0).choice([-1, 1], size=(600, 64))
    signs[599] = -signs[3]
    assert Dictionary(signs).coherence == 1


def test_a_dimension_that_is_too_small_is_refused_with_one_that_works():
    with pytest.raises(InputError, match=r"dimension 8 is too small.*64 is enough"):
        draw_dictionary(85, 8, 0.25, np.random.default_rng(0))


def test_nearest_is_the_closest_symbol():
    rng = np.random.default_rng(0)
    dictionary = draw_dictionary(20, 16, 0.375, rng)
    for vector in dictionary.vectors + rng.normal(0, 0.2, (22, 16)):
        distances = np.linalg.norm(dictionary.vectors - vector, axis=1)
        assert dictionary.nearest(vector) == distances.argmin()


def test_lemma_a1_asks_for_308_dimensions_on_the_sweep_tree():
    assert lemma_dimension(85, 0.25) == 308
