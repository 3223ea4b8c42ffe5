import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import WIDTH, fitted, random_model, released, trees

from innersearch import Controller, random_trees
from innersearch.constructions.dfs import Dfs
from innersearch.transformer.engine import Engine
from innersearch.transformer.reference import Reference
from innersearch.transformer.weights import Affine, HeadWeights, Transformer


def assert_equals_reference(model, tokens, first):
    expected = Reference(model).predict(tokens, first)
    engine = Engine(model)
    np.testing.assert_allclose(engine.predict(tokens, first), expected, rtol=0, atol=1e-9)
    decode = engine.decoder()
    stepped = [decode(tokens[:first]), *(decode(token[None]) for token in tokens[first:])]
    np.testing.assert_allclose(stepped, expected, rtol=0, atol=1e-9)


@given(trees(max_nodes=8), st.sampled_from([0.5, 3, 10, 20, 40, 2000]))
def test_the_dfs_weights_at_any_temperature(tree, radius):
    policy, dictionary = fitted(Dfs, tree, score_radius=radius)
    model = policy.weights()
    tokens, first = policy.teacher_forced(tree, dictionary)
    assert_equals_reference(model, tokens, first)

    # The final FFN rounds errors away, so compare what it is given as well.
    identity = (
        Affine(sparse.eye_array(model.layout.width, format="csr"), np.zeros(tokens.shape[1])),
    )
    unrounded = Transformer(model.layout, (*model.ffns[:-1], identity), model.layers)
    expected = Reference(unrounded).predict(tokens, first)
    np.testing.assert_allclose(Engine(model).summaries(tokens, first), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "shape",
    [
        {"heads": [1, 3], "scalar_write": True},
        {"heads": [1, 2], "scalar_write": True, "ffn_widths": (WIDTH, 9, 5, WIDTH)},
        {"heads": [2, 2], "scalar_write": True},
        {"heads": [2]},
        {"heads": [2, 1, 3]},
        {"heads": [1, 3], "scalar_write": True, "causal": True},
        {"heads": [2, 1, 3], "causal": True},
    ],
)
@given(seed=st.integers(0, 10**6), first=st.integers(1, 12))
def test_random_weights(shape, seed, first):
    rng = np.random.default_rng(seed)
    assert_equals_reference(random_model(rng, **shape), rng.normal(size=(12, WIDTH)), first)


@pytest.mark.parametrize("causal", [False, True])
def test_sequences_longer_than_a_block(causal, monkeypatch):
    monkeypatch.setattr("innersearch.transformer.engine.ALL_PREFIXES_AT_ONCE", 0)
    rng = np.random.default_rng(0)
    model, tokens = random_model(rng, [1, 2], True, causal), rng.normal(size=(300, WIDTH))
    assert_equals_reference(model, tokens, first=290)
    decode = Engine(model).decoder()
    decode(tokens[:20])
    np.testing.assert_allclose(
        decode(tokens[20:]), Reference(model).predict(tokens, 300)[0], atol=1e-9
    )


def test_the_reference_follows_the_definition_token_by_token():
    rng = np.random.default_rng(0)
    model, tokens = random_model(rng, [2]), rng.normal(size=(5, WIDTH))

    def ffn(maps, x):
        (a1, b1), (a2, b2) = maps
        return a2 @ np.maximum(a1 @ x + b1, 0) + b2

    inputs = [ffn(model.ffns[0], token) for token in tokens]
    for x, output in zip(inputs, Reference(model)(tokens).detach().numpy(), strict=True):
        total = x.copy()
        for score, value in model.heads.values():
            weights = np.exp([y @ score @ x for y in inputs])
            total += sum(w * (value @ y) for w, y in zip(weights, inputs, strict=True)) / sum(
                weights
            )
        assert output == pytest.approx(ffn(model.ffns[1], total))


@pytest.mark.parametrize("softness", [1, 0.01])
def test_a_trained_model_with_a_soft_head_on_more_tokens_than_a_block(softness):
    model = Controller.load(released("dfs"))
    score, value = model.weights.heads["0a"]
    weights = model.weights.with_head("0a", HeadWeights(softness * score, value))
    tokens, _ = model.format.teacher_forced(random_trees(1, 50)[0], model.dictionary)
    expected = Reference(weights).predict(tokens, len(tokens) - 2)
    np.testing.assert_allclose(Engine(weights).predict(tokens, 120)[-3:], expected, atol=1e-8)
