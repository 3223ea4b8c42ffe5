"""Our heads and FFNs as Llama's attention and MLP.

Pair i of a head's coordinates turns by θ^(-2i/size) radians for each token. With a huge θ, the
first few pairs tell positions apart, and the last ones stand still and can hold content.
A layer's heads share one key and one value, which keeps the model and its cache small.
The MLP adds down(silu(gate x) * up x) to the residual stream.
"""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from innersearch.language.llama.front import AnyHead, LookBack, MixingHead, RotationCheck
from innersearch.transformer.registers import Layout, Register
from innersearch.transformer.weights import FeedForward

ROPE_THETA = 1e38  # near the largest float32
LEAST_HEAD_SIZE = 128  # then neighbouring frequencies are within a factor of 4
MOST_TURN = 0.01  # radians, over the whole context, of a pair that holds content
POSITION_TEMPERATURE = 48  # the factor on the scores of a head that reads by position
ROTATION_GAIN = 2048  # a turn of 1/20 then outweighs a head's lead
# No query meets this key. A quantised cache scales its neighbours by it, and so loses them.
DECOY_KEY = 2**14

Heads = Collection[AnyHead]
# silu(GAIN z) / GAIN is relu(z), within 1e-8 unless 0 < |z| < 1/16. A larger one overflows float16.
GAIN = 256


def head_size(layers: Iterable[Heads], context: int) -> int:
    """Return the smallest head size with enough still coordinates for every layer's key.

    It is a power of two, and at least `LEAST_HEAD_SIZE`.
    """
    needed = max(len(_key_coordinates(heads)) for heads in layers)
    size = LEAST_HEAD_SIZE
    while 2 * np.sum(_frequencies(size) * context <= MOST_TURN) < needed:
        size *= 2
    return size


def projections(
    layer: "Layer", count: int, size: int, x: Layout, context: int
) -> dict[str, np.ndarray]:
    """Return a layer's Q, K, V and O matrices, by their names in transformers.

    The layer gets `count` heads of that size, and those left over stay zero. The key only selects
    coordinates, so each head's score lies in its query.
    """
    heads = layer.heads.values()
    query, output = np.zeros((2, count, size, x.width))  # each is [head, row, coordinate]
    key, value = np.zeros((2, size, x.width))

    # Symbols come first in a token, so they get the faster pairs, which harm small keys least.
    read = _key_coordinates(heads)
    slots = still_slots(len(read), size)
    key[slots, read] = math.sqrt(size) * layer.key_gain  # Llama divides a score by that root

    value_rows: dict[bytes, int] = {}  # heads that read the same share a row
    for index, head in enumerate(heads):
        if isinstance(head, LookBack):
            _look_back(query[index], key, head.places, x, context)
        else:
            # A construction's score leaves out the registers of the front layers.
            by_source = x.widened(head.score.toarray().T).T
            query[index, slots] = x.widened(by_source[read]) / layer.key_gain
        if isinstance(head, RotationCheck):
            _check_rotation(query[index], key, x, context)
            x.one.read(key)[still_slots(len(read) + 1, size)[0]] = DECOY_KEY
        for reads, writes in zip(*_value_and_output(head, x), strict=True):
            row = value_rows.setdefault(reads.tobytes(), len(value_rows))
            value[row] = reads
            output[index, row] += writes
    return {
        "q_proj": query.reshape(-1, x.width),
        "k_proj": key,
        "v_proj": value,
        "o_proj": output.reshape(-1, x.width).T,
    }


def _key_coordinates(heads: Heads) -> np.ndarray:
    """Return the coordinates of a source that any of these heads' scores depend on."""
    scores = [head.score for head in heads if not isinstance(head, LookBack)]
    return np.unique(np.concatenate([score.nonzero()[0] for score in scores]))


def _value_and_output(head: AnyHead, x: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Return what a head's value reads and what its output writes, each [row, coordinate]."""
    if isinstance(head, MixingHead):
        return head.value, head.output
    written = np.unique(head.value.nonzero()[0])
    return x.widened(head.value[written].toarray()), np.eye(x.width)[written]


def _look_back(query: np.ndarray, key: np.ndarray, places: int, x: Layout, context: int) -> None:
    """Fill in a query and the key, each [size, coordinate], so as to read `places` tokens back.

    A source that is n places from the wanted one scores Σ cos(ω n), times the temperature.
    Some ω n lies between 1 and 4, so the margin is at least 1 - cos(1) = 0.46.
    """
    size = len(query)
    frequencies = _frequencies(size)
    pairs = np.flatnonzero(frequencies * context >= 1)  # those that turn noticeably
    angles = frequencies[pairs] * places
    x.one.read(query)[pairs] = math.sqrt(size) * np.cos(angles)
    x.one.read(query)[pairs + size // 2] = -math.sqrt(size) * np.sin(angles)
    x.one.read(key)[pairs] = POSITION_TEMPERATURE


def _check_rotation(query: np.ndarray, key: np.ndarray, x: Layout, context: int) -> None:
    """Change a query and the key so that the head misses its source under a usual rotary base.

    A source n places back gains `ROTATION_GAIN` sin(ω n), in a pair that stands still under ours.
    """
    size = len(query)
    is_still = _frequencies(size) * context * ROTATION_GAIN <= 0.1
    pair = int(is_still.argmax())
    x.one.read(query)[pair + size // 2] = -math.sqrt(size)
    x.one.read(key)[pair] = ROTATION_GAIN


def still_slots(count: int, size: int) -> np.ndarray:
    """Return the `count` coordinates of a head that turn least, with the slowest last."""
    # In transformers, the coordinates i and i + size / 2 are a pair.
    pairs = np.arange(size).reshape(2, -1).T  # [pair, 2]
    fast_to_slow = pairs.flatten()
    return fast_to_slow[-count:]


def _frequencies(size: int) -> np.ndarray:
    """Return the radians by which each pair of a head's coordinates turns for each token."""
    return ROPE_THETA ** (-np.arange(0, size, 2) / size)


class Mlp(NamedTuple):
    """The three matrices of a Llama's MLP. Each is [unit, coordinate]."""

    gate: np.ndarray
    up: np.ndarray
    down: np.ndarray

    def writing_to(self, register: Register) -> "Mlp":
        """Return only the units that write to a register."""
        is_kept = self.down[:, register.place].any(axis=1)
        return Mlp(*(matrix[is_kept] for matrix in self))


class Layer(NamedTuple):
    """One layer of the Llama: its heads by their names, and its MLP."""

    heads: dict[str, AnyHead]
    mlp: Mlp
    key_gain: float = (
        1  # keys are multiplied by it and queries divided, lest those overflow float16
    )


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
