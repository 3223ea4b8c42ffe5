import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from innersearch.transformer import gates
from innersearch.transformer.heads import Head, match
from innersearch.transformer.registers import Layout
from innersearch.transformer.weights import operator_norm

x = Layout(vector=4, scalar=1, signal=1, one=1)
SWITCH = gates.switch_on(x.signal, x.one)
signals = st.floats(0, 0.25) | st.floats(0.75, 1)
symbols = st.lists(st.sampled_from([-0.5, 0.5]), min_size=4, max_size=4).map(np.array)


def evaluate(register, hidden, **values):
    (first, _), (second, _) = gates.feed_forward({register: hidden})
    output = second @ np.maximum(first @ x.tokens(one=1, **values), 0)
    assert not np.delete(output, register.place).any()
    return register.read(output)


@given(st.floats(-3, 3))
def test_copy_and_clip(value):
    assert evaluate(x.scalar, gates.copy(x.scalar), scalar=value) == pytest.approx(value)
    clipped = evaluate(x.scalar, gates.clip(x.scalar, x.one), scalar=value)
    assert clipped == pytest.approx(np.clip(value, 0, 1))


@given(st.floats(-5, 5), signals)
def test_a_gate_cancels_its_soft_switch(value, signal):
    output = evaluate(x.scalar, gates.gate(x.scalar, SWITCH, 5), scalar=value, signal=signal)
    assert output == pytest.approx(value * round(signal))


@given(symbols, st.floats(-5, 5), signals)
def test_scale_symbol_is_a_product(symbol, factor, signal):
    hidden = gates.scale_symbol(x.vector, x.scalar, SWITCH, 5, x.one)
    output = evaluate(x.vector, hidden, vector=symbol, scalar=factor, signal=signal)
    assert output == pytest.approx(factor * symbol * round(signal))


@given(symbols, symbols, st.floats(0, 0.25), signals)
@example(np.full(4, 0.5), np.full(4, -0.5), 0.25, 0.75)  # at the edge of both ranges
def test_round_symbol_removes_a_quarter_of_another(symbol, other, share, signal):
    blurred = (1 - share) * symbol + share * other
    hidden = gates.round_symbol(x.vector, SWITCH, x.one)
    output = evaluate(x.vector, hidden, vector=blurred, signal=signal)
    assert output == pytest.approx(symbol * round(signal))


def test_a_head_is_its_formula():
    source, query = np.random.default_rng(0).normal(size=(2, x.width))
    head = Head(match(x.vector, x.vector) - match(3 * x.scalar, x.one), {x.signal: x.scalar}, 1)
    score, value = head.weights(temperature=2)
    assert source @ score @ query == pytest.approx(
        2 * (source[:4] @ query[:4] - 3 * source[4] * query[6])
    )
    assert value @ source == pytest.approx(x.tokens(signal=source[4]))
    assert operator_norm(score) == pytest.approx(np.linalg.norm(score.toarray(), 2))
