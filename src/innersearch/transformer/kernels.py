"""A model's weights cut down to the rows that they use. Tokens are columns here: [p, n]."""

from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from innersearch.transformer.weights import FactoredFfn, FeedForward, HeadWeights

# Scores further than this below the largest are raised to it. Their weights, under 1e-26, vanish
# in any sum, but lower ones would be subnormal numbers, which processors multiply slowly.
SCORE_FLOOR = -60.0
BLOCK = 128  # columns at a time, so that no array of scores is quadratic in size


class SparseFfn:
    """An FFN as a function of columns, in one precision."""

    def __init__(self, ffn: FeedForward, dtype: DTypeLike):
        self._ffn = ffn
        self._dtype = dtype
        self._shortcut = ffn.shortcut(dtype) if isinstance(ffn, FactoredFfn) else None

    @cached_property
    def maps(self) -> list[tuple[sparse.csr_array, np.ndarray | None]]:
        """Each map's weight and its bias [out, 1], or None for a bias that is zero."""
        dtype = self._dtype
        return [
            (weight.astype(dtype), bias.astype(dtype)[:, None] if bias.any() else None)
            for weight, bias in self._ffn
        ]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if self._shortcut:
            return self._shortcut(x)
        for depth in range(len(self.maps)):
            if depth:
                np.maximum(x, 0, out=x)
            x = self.affine(depth, x)
        return x

    def affine(self, depth: int, x: np.ndarray) -> np.ndarray:
        """Apply one of the maps to columns, without a ReLU."""
        weight, bias = self.maps[depth]
        return weight @ x if bias is None else weight @ x + bias


class SlimHead:
    """A head that keeps only the rows of B and V that are not zero.

    `keys` are those rows of B, so that yᵀBx = ⟨y[keys], (Bx)[keys]⟩. `written` are those of V.
    """

    def __init__(self, head: HeadWeights, dtype: DTypeLike):
        self.keys = _used_rows(head.score)
        self.written = _used_rows(head.value)
        self._query = head.score[self.keys].astype(dtype)
        self._value = head.value[self.written].astype(dtype)

    def key(self, x: np.ndarray) -> np.ndarray:
        return x[self.keys]

    def query(self, x: np.ndarray) -> np.ndarray:
        return self._query @ x

    def value(self, x: np.ndarray) -> np.ndarray:
        return self._value @ x


def exponentiate(scores: np.ndarray) -> np.ndarray:
    """Turn [query, source] scores, in place, into softmax weights that are not yet normalised."""
    scores -= scores.max(axis=-1, keepdims=True)
    return np.exp(scores.clip(SCORE_FLOOR, 0, out=scores), out=scores)


class Columns:
    """A matrix that grows to the right."""

    def __init__(self, rows: int, dtype: DTypeLike):
        self._buffer = np.empty((rows, 0), dtype)
        self.filled = self._buffer

    def append(self, columns: np.ndarray | float, count: int) -> None:
        """Add `count` columns to `filled`. A single number fills them all."""
        start = self.filled.shape[1]
        if start + count > self._buffer.shape[1]:
            self._buffer = np.empty((len(self._buffer), roomy(start + count)), self._buffer.dtype)
            self._buffer[:, :start] = self.filled
        self.filled = self._buffer[:, : start + count]
        self.filled[:, start:] = columns


def roomy(columns: int) -> int:
    """Return a capacity for so many columns, with room to grow.

    It is an odd multiple of 16, which keeps rows in different cache sets.
    """
    half_as_many_again = columns * 3 // 2
    return half_as_many_again // 32 * 32 + 48


def blocks(columns: int) -> list[slice]:
    """Return slices of BLOCK columns each that cover so many columns."""
    return [slice(start, start + BLOCK) for start in range(0, columns, BLOCK)]


def _used_rows(matrix: sparse.csr_array) -> np.ndarray:
    return np.unique(matrix.nonzero()[0])
