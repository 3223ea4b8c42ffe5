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
POSITION_TEMPERATURE = 48  # the factor on the scores of a head that reads by position
ROTATION_GAIN = 2048  # a turn of 1/20 then outweighs a head's lead

Heads = Iterable[AnyHead]
# silu(GAIN z) / GAIN is relu(z), within 1e-8 unless 0 < |z| < 1/16. A larger one overflows float16.
GAIN = 256


def head_size(heads: Heads, context: int) -> int:
    """Return the smallest head size with enough still coordinates for every head's query.

    It is a power of two, and at least `LEAST_HEAD_SIZE`.
    """
    needed = max(len(_columns(head.score)) for head in heads if isinstance(head, HeadWeights))
    size = LEAST_HEAD_SIZE
    while 2 * np.sum(_frequencies(size) * context <= MOST_TURN) < needed:
        size *= 2
    return size


def projections(
    heads: Heads, shape: tuple[int, int], x: Layout, context: int
) -> dict[str, np.ndarray]:
    """Return a layer's Q, K, V and O matrices, by their names in transformers.

    `shape` is the number of heads and their size. Heads left over stay zero. Unless a head comes in
    factors, Q and O only select coordinates, so that nothing is rounded.
    """
    size = shape[1]
    query, key, value, output = np.zeros((4, *shape, x.width))  # each is [head, row, coordinate]
    for index, head in enumerate(heads):
        if isinstance(head, Factors):
            slots = still_slots(len(head.query), size)
            query[index, slots] = head.query
            key[index, slots] = head.key
            value[index, : len(head.value)] = head.value
            output[index, : len(head.value)] = head.output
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


def _by_position(places: int, size: int, x: Layout, context: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the query and the key, each [size, coordinate], that read `places` tokens back.

    A source that is n places from the wanted one scores Σ cos(ω n), times the temperature.
    Some ω n lies between 1 and 4, so the margin is at least 1 - cos(1) = 0.46.
    """
    frequencies = _frequencies(size)
    pairs = np.flatnonzero(frequencies * context >= 1)  # those that turn noticeably
    query, key = np.zeros((2, size, x.width))
    x.one.read(query)[pairs] = np.cos(frequencies[pairs] * places)
    x.one.read(query)[pairs + size // 2] = -np.sin(frequencies[pairs] * places)
    x.one.read(key)[pairs] = POSITION_TEMPERATURE
    return query, key


def _add_rotation_check(query: np.ndarray, key: np.ndarray, x: Layout, context: int) -> None:
    """Change a head's query and key so that it misses its source under a usual rotary base.

    A source n places back gains `ROTATION_GAIN` sin(ω n), in a pair that stands still under ours.
    """
    is_still = _frequencies(len(query)) * context * ROTATION_GAIN <= 0.1
    pair = int(is_still.argmax())
    x.one.read(query)[pair + len(query) // 2] = -1
    x.one.read(key)[pair] = ROTATION_GAIN


def _by_content(score: sparse.csr_array, size: int, x: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Return the query and the key, each [size, coordinate], whose product is a head's score."""
    read = _columns(score)
    # Symbols come first in a token, so they get the faster pairs, which harm small keys least.
    slots = still_slots(len(read), size)
    query, key = np.zeros((2, size, x.width))
    query[slots, read] = 1
    key[slots, : score.shape[0]] = score[:, read].T.toarray()
    return query, key


def still_slots(count: int, size: int) -> np.ndarray:
    """Return the `count` coordinates of a head that turn least, with the slowest last."""
    # In transformers, the coordinates i and i + size / 2 are a pair.
    pairs = np.arange(size).reshape(2, -1).T  # [pair, 2]
    fast_to_slow = pairs.flatten()
    return fast_to_slow[-count:]


def _frequencies(size: int) -> np.ndarray:
    """Return the radians by which each pair of a head's coordinates turns for each token."""
    return ROPE_THETA ** (-np.arange(0, size, 2) / size)


def _columns(matrix: sparse.csr_array) -> np.ndarray:
    """Return the indices of the columns that are not all zero."""
    return np.unique(matrix.nonzero()[1])


class Mlp(NamedTuple):
    """The three matrices of a Llama's MLP. Each is [unit, coordinate]."""

    gate: np.ndarray
    up: np.ndarray
    down: np.ndarray


class Layer(NamedTuple):
    """One layer of the Llama: its heads by their names, and its MLP."""

    heads: dict[str, AnyHead]
    mlp: Mlp


def mlp_for(ffn: FeedForward, x: Layout, replaced: int = 0) -> Mlp:
    """Return the MLP that adds an FFN's output ψ(x) to the residual stream.

    It also subtracts the first `replaced` coordinates, so that ψ replaces them, as it does in our
    own models, whose FFNs have no skip connection.
    """
    first, last = (affine.weight.toarray() for affine in ffn)
    reads = x.widened(first)  # [unit, coordinate]
    writes = x.widened(last.T)  # [unit, coordinate]
    # `feed_forward` balances its two maps, which can shrink a ReLU's input into SiLU's bend.
    scale = np.abs(writes).max(axis=1, keepdims=True)
    reads = reads * scale
    writes = writes / scale

    # relu(z) - relu(-z) is z, so a register that ψ keeps cancels against the skip connection.
    positive, negative = _opposite_units(np.hstack([reads, writes]))
    subtracted = np.diag(np.arange(x.width) < replaced)
    linear = writes[positive].T @ reads[positive] - subtracted  # [coordinate, coordinate]
    changed = np.flatnonzero(linear.any(axis=1))
    relus = np.setdiff1d(np.arange(len(reads)), positive + negative)
    # A ReLU's unit has a constant `up`, and a linear unit has a constant `gate`.
    return Mlp(
        gate=GAIN * np.vstack([reads[relus], x.tokens(len(changed), one=1)]),
        up=np.vstack([x.tokens(len(relus), one=1), linear[changed]]) / GAIN,
        down=np.vstack([writes[relus], np.eye(x.width)[changed]]),
    )


def _opposite_units(units: np.ndarray) -> tuple[list[int], list[int]]:
    """Find the pairs of rows in which one is the negative of the other.

    Return the index of each pair's first row, and the index of each pair's second row.
    """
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
