"""Our heads and FFNs as Llama's attention and MLP.

Pair i of a head's coordinates turns by θ^(-2i/size) radians for each token. With a huge θ, the
first few pairs tell positions apart, and the last ones stand still and can hold content.
The MLP adds down(silu(gate x) * up x) to the residual stream.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from innersearch.language.llama.front import AnyHead, Factors, LookBack, RotationCheck
from innersearch.transformer.registers import Layout
from innersearch.transformer.weights import FeedForward, HeadWeights

ROPE_THETA = 1e38  # near the largest float32
LEAST_HEAD_SIZE = 128  # then neighbouring frequencies are within a factor of 4
MOST_TURN = 0.01  # radians, over the whole context, of a pair that holds content
POSITION_TEMPERATURE = 48
ROTATION_GAIN = 2048  # a turn of 1/20 then outweighs a head's lead

Heads = Iterable[AnyHead]
# silu(GAIN z) / GAIN is relu(z), within 1e-8 unless 0 < |z| < 1/16. A larger one overflows float16.
GAIN = 256


def head_size(heads: Heads, context: int) -> int:
    """The smallest power of two with enough still coordinates for every query."""
    needed = max(len(_columns(head.score)) for head in heads if isinstance(head, HeadWeights))
    size = LEAST_HEAD_SIZE
    while 2 * np.sum(_frequencies(size) * context <= MOST_TURN) < needed:
        size *= 2
    return size


def projections(
    heads: Heads, shape: tuple[int, int], x: Layout, context: int
) -> dict[str, np.ndarray]:
    """For `shape`, which is the number of heads and their size. Heads left over stay zero.

    Unless a head comes in factors, Q and O only select coordinates, so that nothing is rounded.
    """
    size = shape[1]
    query, key, value, output = np.zeros((4, *shape, x.width))
    for index, head in enumerate(heads):
        if isinstance(head, Factors):
            slots, carried = still_slots(len(head.query), size), len(head.value)
            query[index, slots], key[index, slots] = head.query, head.key
            value[index, :carried], output[index, :carried] = head.value, head.output
            continue
        if isinstance(head, LookBack):
            query[index], key[index] = _by_position(head.places, size, x, context)
        else:
            query[index], key[index] = _by_content(head.score, size, x)
        if isinstance(head, RotationCheck):
            _add_rotation_check(query[index], key[index], x, context)
        written = _columns(head.value.T)
        value[index, : len(written), : head.value.shape[1]] = head.value[written].toarray()
        output[index, np.arange(len(written)), written] = 1
    return {
        "q_proj": math.sqrt(size) * query.reshape(-1, x.width),  # Llama divides by this
        "k_proj": key.reshape(-1, x.width),
        "v_proj": value.reshape(-1, x.width),
        "o_proj": output.reshape(-1, x.width).T,
    }


def _by_position(places: int, size: int, x: Layout, context: int) -> np.ndarray:
    """A source that is n places from the wanted one scores Σ cos(ω n), times the temperature.

    Some ω n lies between 1 and 4, so the margin is at least 1 - cos(1) = 0.46.
    """
    frequencies = _frequencies(size)
    pairs = np.flatnonzero(frequencies * context >= 1)
    query, key = both = np.zeros((2, size, x.width))
    x.one.read(query)[pairs] = np.cos(frequencies[pairs] * places)
    x.one.read(query)[pairs + size // 2] = -np.sin(frequencies[pairs] * places)
    x.one.read(key)[pairs] = POSITION_TEMPERATURE
    return both


def _add_rotation_check(query: np.ndarray, key: np.ndarray, x: Layout, context: int) -> None:
    """A source n places back gains sin(ω n), in a pair that turns only under a usual base."""
    is_still = _frequencies(len(query)) * context * ROTATION_GAIN <= 0.1
    pair = int(is_still.argmax())
    x.one.read(query)[pair + len(query) // 2] = -1
    x.one.read(key)[pair] = ROTATION_GAIN


def _by_content(score: sparse.csr_array, size: int, x: Layout) -> np.ndarray:
    """Symbols come first in a token, and their small keys suffer least in the faster pairs."""
    read = _columns(score)
    slots = still_slots(len(read), size)
    query, key = both = np.zeros((2, size, x.width))
    query[slots, read] = 1
    key[slots, : score.shape[0]] = score[:, read].T.toarray()
    return both


def still_slots(count: int, size: int) -> np.ndarray:
    """The coordinates of a head that turn least. In transformers, i and i + size / 2 are a pair."""
    fast_to_slow = np.arange(size).reshape(2, -1).T.flatten()
    return fast_to_slow[-count:]


def _frequencies(size: int) -> np.ndarray:
    return ROPE_THETA ** (-np.arange(0, size, 2) / size)


def _columns(matrix: sparse.csr_array) -> np.ndarray:
    return np.unique(matrix.nonzero()[1])


class Mlp(NamedTuple):
    """Each is [unit, coordinate]."""

    gate: np.ndarray
    up: np.ndarray
    down: np.ndarray


class Layer(NamedTuple):
    heads: dict[str, AnyHead]
    mlp: Mlp


def mlp_for(ffn: FeedForward, x: Layout, replaced: int = 0) -> Mlp:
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
