import numpy as np
import pytest
from hypothesis import example, given
from support import chain, dictionary_for, fitted, recursive_search, star, trees

from innersearch.constructions.dfs import Dfs
from innersearch.errors import InputError
from innersearch.transformer.engine import Engine
from innersearch.transformer.reference import Reference
from innersearch.transformer.weights import operator_norm
from innersearch.trees.tree import Tree


def assert_predicts_the_search(tree, evaluator=Engine, ablated=None):
    policy, dictionary = fitted(Dfs, tree)
    model = policy.weights().without(ablated) if ablated else policy.weights()
    tokens, first = policy.teacher_forced(tree, dictionary)
    predicted = evaluator(model).predict(tokens[:-1], first)
    np.testing.assert_allclose(predicted, tokens[first:], atol=1e-9)
    nodes = [policy.decode(token, dictionary).node for token in predicted]
    assert nodes == recursive_search(tree)[1:]


@given(trees())
@example(chain(2))
@example(chain(30))
@example(star(30))
def test_the_controller_equals_the_teacher(tree):
    assert_predicts_the_search(tree)


@given(trees(max_nodes=6))
def test_it_does_so_in_the_dense_reference_too(tree):
    assert_predicts_the_search(tree, Reference)


@pytest.mark.parametrize("head", ["visited", "forward", "backtrack", "route"])
def test_every_head_is_needed(head):
    with pytest.raises(AssertionError):
        assert_predicts_the_search(star(4), ablated=head)


def test_it_has_the_papers_shape():
    model = Dfs(nodes=85, dimension=64, reward_bound=3, reward_gap=1, score_radius=30).weights()
    assert model.layout.width == 4 * 64 + 6
    assert [len(layer) for layer in model.layers] == [1, 3]
    assert not any(bias.any() for ffn in model.ffns for _, bias in ffn)
    for score, value in model.heads.values():
        assert operator_norm(score) == pytest.approx(30)
        assert operator_norm(value) == pytest.approx(1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"nodes": 3}, "4 nodes"), ({"reward_bound": 1}, "above R"), ({"reward_gap": 2}, "less than")],
)
def test_a_tree_out_of_bounds_is_refused(changes, cause):
    tree = Tree([0, 1, 1, 1], [0, 0, 1, 2])
    policy, dictionary = fitted(Dfs, tree, **changes)
    with pytest.raises(InputError, match=cause):
        policy.memory(tree, dictionary)


def test_a_dictionary_that_is_too_coherent_is_refused():
    policy = Dfs(nodes=30, dimension=32, coherence=0.25, reward_bound=1, reward_gap=1)
    with pytest.raises(InputError, match="coherence"):
        policy.memory(chain(30), dictionary_for(30))
