"""A ReLU network as Llama's MLP, which adds down(silu(gate x) * up x) to the residual stream."""

from typing import NamedTuple

import numpy as np

from innersearch.model.registers import Layout
from innersearch.model.transformer import FeedForward

# silu(GAIN z) / GAIN is relu(z), within 1e-8 unless 0 < |z| < 1/16. A larger one overflows float16.
GAIN = 256


class Mlp(NamedTuple):
    """Each is [unit, coordinate]."""

    gate: np.ndarray
    up: np.ndarray
    down: np.ndarray


def mlp_for(ffn: FeedForward, x: Layout, replaced: int) -> Mlp:
    """It adds ψ(x) and takes away the first `replaced` coordinates, since ψ has no skip."""
    first, last = (affine.weight.toarray() for affine in ffn)
    reads, writes = x.widened(first), x.widened(last.T)
    # `feed_forward` balances its two maps, which can shrink a ReLU's input into SiLU's bend.
    scale = np.abs(writes).max(axis=1, keepdims=True)
    reads, writes = reads * scale, writes / scale

    # relu(z) - relu(-z) is z, so a register that ψ keeps cancels against the skip connection.
    positive, negative = _opposite_units(np.hstack([reads, writes]))
    linear = writes[positive].T @ reads[positive] - np.diag(np.arange(x.width) < replaced)
    changed = np.flatnonzero(linear.any(axis=1))
    relus = np.setdiff1d(np.arange(len(reads)), positive + negative)
    return Mlp(
        gate=GAIN * np.vstack([reads[relus], x.tokens(len(changed), one=1)]),
        up=np.vstack([x.tokens(len(relus), one=1), linear[changed]]) / GAIN,
        down=np.vstack([writes[relus], np.eye(x.width)[changed]]),
    )


def _opposite_units(units: np.ndarray) -> tuple[list[int], list[int]]:
    """The pairs of rows in which one is the negative of the other."""
    unpaired: dict[tuple[float, ...], int] = {}
    positive, negative = [], []
    for index, unit in enumerate(units):
        partner = unpaired.pop(tuple(-unit), None)
        if partner is None:
            unpaired[tuple(unit)] = index
        else:
            positive.append(partner)
            negative.append(index)
    return positive, negative
