"""FFNs with one hidden layer and no bias, assembled from a few exact gates.

The class of section 2.3 has ψ(0) = 0, so a constant is a multiple of `one`: any linear function
that equals 1 on the tokens that matter. A *switch* is a linear function that is on in [1, 2] and
off at -1 or below. Within those ranges its exact value cancels, which is how a soft attention
output becomes an exact decision.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from innersearch.errors import InputError, require
from innersearch.transformer.registers import Linear, Register
from innersearch.transformer.weights import Affine, FeedForward


@dataclass(frozen=True, eq=False)
class Hidden:
    """A sum of terms `factor * relu(linear)`."""

    terms: tuple[tuple[float, Linear], ...]
    __array_ufunc__ = None

    def __add__(self, other: Hidden) -> Hidden:
        return Hidden(self.terms + other.terms)

    def __sub__(self, other: Hidden) -> Hidden:
        return self + -1 * other

    def __rmul__(self, scale: float) -> Hidden:
        return Hidden(tuple((scale * factor, linear) for factor, linear in self.terms))


def relu(value: Linear) -> Hidden:
    """Return max(value, 0), in each coordinate."""
    return Hidden(((1.0, value),))


def copy(value: Linear) -> Hidden:
    """Return `value` unchanged, as relu(value) - relu(-value)."""
    return relu(value) - relu(-value)


def keep(*registers: Register) -> dict[Register, Hidden]:
    """Carry registers through an FFN, which clears every register that it does not write."""
    for register in registers:
        require(register, Register, "what gates.keep keeps", "a register such as x.parent")
    return {register: copy(register) for register in registers}


def clip(value: Linear, one: Linear) -> Hidden:
    """Return `value`, clipped to [0, 1]."""
    return relu(value) - relu(value - one)


def switch_on(signal: Linear, one: Linear) -> Linear:
    """Return a switch that is on for a signal in [3/4, 1] and off for one of at most 1/4."""
    return 4 * signal - 2 * one


def unless(switch: Linear, bit: Linear) -> Linear:
    """Return `switch`, forced off where `bit` is 1 or more, with slack for rounding errors."""
    return switch - 4 * bit


def gate(value: Linear, switch: Linear, bound: float) -> Hidden:
    """Return `value` where the switch is on, and 0 where it is off.

    No coordinate of `value` may exceed `bound` in size.
    """
    return 0.5 * (relu(bound * switch + value) - relu(bound * switch - value))


def gate_symbol(symbol: Linear, switch: Linear) -> Hidden:
    """Return a sign embedding, of coordinates ±1/√d, where the switch is on, and 0 elsewhere."""
    return gate(symbol, switch, 1 / math.sqrt(symbol.width))


def scale_symbol(symbol: Linear, by: Linear, switch: Linear, bound: float, one: Linear) -> Hidden:
    """Return `by * symbol` where the switch is on, for a scalar with |by| ≤ bound.

    A product is not piecewise linear, but a choice of sign is: each coordinate gates ±by.
    """
    root = math.sqrt(symbol.width)
    positive, negative = (switch + 2 * (sign * root * symbol - one) for sign in (1, -1))
    return (1 / root) * (gate(by, positive, bound) - gate(by, negative, bound))


def round_symbol(summary: Linear, switch: Linear, one: Linear) -> Hidden:
    """Round `summary` to a sign embedding where the switch is on, and return 0 where it is off.

    Each coordinate must be within 1/(2√d) of the embedding's. None may exceed 1/√d in size, as
    holds for any average of embeddings.
    """
    root = math.sqrt(summary.width)
    positive, negative = (switch + sign * 2 * root * summary - one for sign in (1, -1))
    return (1 / root) * (clip(positive, one) - clip(negative, one))


def feed_forward(outputs: Mapping[Register, Hidden]) -> FeedForward:
    """Return the FFN that writes `outputs` and clears every other register.

    A scalar register gets the sum of a wide term's coordinates.
    """
    into_hidden = []
    from_hidden = []
    for register, hidden in outputs.items():
        if not isinstance(register, Register) or not isinstance(hidden, Hidden):
            raise InputError("an FFN maps registers to gates; for a plain value use gates.copy")
        for factor, linear in hidden.terms:
            if register.width not in (1, linear.width):
                raise InputError(
                    f"an FFN writes {linear.width} values into a register of {register.width}"
                )
            scale = _balance(linear, factor * math.sqrt(linear.width / register.width))
            into_hidden.append(linear.matrix / scale)
            from_hidden.append(factor * scale * register.broadcast(linear.width))
    first = sparse.vstack(into_hidden, format="csr")
    second = sparse.vstack(from_hidden).T.tocsr()
    return tuple(Affine(weight, np.zeros(weight.shape[0])) for weight in (first, second))


def _balance(linear: Linear, factor: float) -> float:
    """Return the scale that evens out the norms before and after a ReLU, as in Lemma B.4.

    It is a power of two, so that it changes no rounding error.
    """
    squares = linear.matrix.power(2)
    size = math.sqrt(max(squares.sum(axis=0).max(), squares.sum(axis=1).max()))
    return 2.0 ** round(math.log2(size / abs(factor)) / 2) if size else 1.0
