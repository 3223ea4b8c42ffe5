import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from innersearch.transformer import gates
from innersearch.transformer.budget import gain_from_above, gain_from_below
from innersearch.transformer.kernels import SparseFfn
from innersearch.transformer.registers import Layout
from innersearch.transformer.weights import Affine, deepened, operator_norm


def random_ffn(seed):
    rng = np.random.default_rng(seed)
    hidden = int(rng.integers(1, 7))
    shapes = [(hidden, 2), (2, hidden)]
    return tuple(Affine(sparse.csr_array(rng.normal(size=s)), np.zeros(s[0])) for s in shapes)


ANGLES = np.linspace(0, 2 * np.pi, 20_000)
CIRCLE = np.stack([np.cos(ANGLES), np.sin(ANGLES)])


@given(st.integers(0, 10**6))
def test_the_bounds_enclose_a_search_of_the_whole_circle(seed):
    ffn = random_ffn(seed)
    supremum = np.linalg.norm(SparseFfn(ffn, float)(CIRCLE), axis=0).max()
    below = gain_from_below(ffn, np.eye(2), np.random.default_rng(0))
    assert 0.9 * supremum <= below <= 1.001 * supremum
    assert supremum <= gain_from_above(ffn) * (1 + 1e-9)


@pytest.mark.parametrize("width", [4, 400])
@pytest.mark.parametrize("height", [1, 1000])
def test_a_gate_has_gain_1_whatever_its_height_and_width(width, height):
    x = Layout(value=width, switch=1)
    ffn = gates.feed_forward({x.value: gates.gate(x.value, x.switch, height)})
    assert gain_from_above(ffn) == pytest.approx(1)


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_a_deepened_ffn_is_the_same_function_in_maps_of_equal_norm(seed, depth):
    ffn = random_ffn(seed)
    deep = deepened(ffn, depth)
    np.testing.assert_allclose(
        SparseFfn(deep, float)(CIRCLE), SparseFfn(ffn, float)(CIRCLE), atol=1e-12
    )
    product = np.prod([np.linalg.norm(weight.toarray(), 2) for weight, _ in ffn])
    assert [operator_norm(weight) for weight, _ in deep] == pytest.approx(
        [product ** (1 / depth)] * depth
    )
