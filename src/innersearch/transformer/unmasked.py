"""The fast path for two unmasked layers, when the first is one head that writes one scalar.

Without a mask each new token changes every earlier one, so the prefixes share no cache. But:

- the first layer's scores do not depend on the prefix, so its softmax sums run on;
- the FFN after it is piecewise linear in the scalar, so a token is evaluated once for each piece;
- the second layer needs the last query only.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from innersearch.transformer.kernels import SCORE_FLOOR, SlimHead, SparseFfn, exponentiate


class Pieces(NamedTuple):
    """One linear piece of an FFN for each of some tokens.

    If a token's scalar moves by `shift`, the output is `base + shift * slope` while low ≤ shift ≤
    high.
    """

    base: np.ndarray  # [p, n]
    slope: np.ndarray  # [p, n]
    low: np.ndarray  # [n]
    high: np.ndarray  # [n]


class PiecewiseFfn:
    """An FFN with one hidden layer, as a function of one coordinate of its input."""

    def __init__(self, ffn: SparseFfn, coordinate: int):
        (first, _), (second, _) = ffn.maps
        rates = first[:, [coordinate]].toarray()[:, 0]
        self._ffn = ffn
        self._coordinate = coordinate
        self._moving = np.flatnonzero(rates)
        self._rates = rates[self._moving, None]
        self._slopes = sparse.csr_array(second[:, self._moving] * self._rates.T)

    def around(self, x: np.ndarray, written: np.ndarray) -> Pieces:
        """Return the pieces at `x` plus `written` in the coordinate. `x` is overwritten."""
        x[self._coordinate] += written
        hidden = self._ffn.affine(0, x)
        moving = hidden[self._moving]
        active = moving > 0
        # The nearest kink on each side has the largest reciprocal. The nudge puts a unit that is
        # exactly at its kink on the inactive side.
        moving[moving == 0] = -np.sqrt(np.finfo(x.dtype).tiny)
        nearness = np.divide(-self._rates, moving, out=moving)
        with np.errstate(divide="ignore"):
            low = -1 / np.abs(nearness.min(axis=0, initial=0))
            high = 1 / np.abs(nearness.max(axis=0, initial=0))
        base = self._ffn.affine(1, np.maximum(hidden, 0, out=hidden))
        return Pieces(base, self._slopes @ active.astype(x.dtype), low, high)


class RunningSoftmax(NamedTuple):
    """A softmax over scalar values that takes its sources one at a time.

    Its output is `total / mass`. Both sums are relative to the largest score so far.
    """

    peak: np.ndarray  # [query]: the largest score
    mass: np.ndarray  # [query]: the sum of the weights
    total: np.ndarray  # [query]: the sum of the weighted values

    @classmethod
    def over(cls, scores: np.ndarray, values: np.ndarray) -> "RunningSoftmax":
        """Start from scores [query, source], which are overwritten, and values [source]."""
        peak = scores.max(axis=1)
        weights = exponentiate(scores)
        return cls(peak, weights.sum(axis=1), weights @ values)

    def add_source(self, scores: np.ndarray, value: float) -> None:
        """Add one source in place, from its score for each query and its value."""
        peak, mass, total = self
        if (scores > peak).any():
            higher = np.maximum(peak, scores)
            rescale = np.exp(np.maximum(peak - higher, SCORE_FLOOR))
            peak[:] = higher
            mass *= rescale
            total *= rescale
        weights = np.exp(np.maximum(scores - peak, SCORE_FLOOR))
        mass += weights
        total += value * weights


def last_columns(
    x: np.ndarray, first: int, head: SlimHead, ffn: PiecewiseFfn, last_layer: list[SlimHead]
) -> np.ndarray:
    """Return the second layer's output for each prefix of `first` columns or more: [p, prefix]."""
    written = _written_scalars(x, first, head)  # [prefix, token]
    ends = np.arange(first - 1, x.shape[1])

    # Each piece of each token becomes a source of its own, present in the prefixes that it covers.
    uncovered = np.arange(x.shape[1]) <= ends[:, None]  # [prefix, token]
    found = []
    while (tokens := np.flatnonzero(uncovered.any(axis=0))).size:
        first_uncovered = uncovered[:, tokens].argmax(axis=0)  # a prefix for each token
        anchor = written[first_uncovered, tokens]
        pieces = ffn.around(x[:, tokens], anchor)
        shift = written[:, tokens] - anchor
        covers = uncovered[:, tokens] & ~((shift < pieces.low) | (shift > pieces.high))
        uncovered[:, tokens] &= ~covers
        found.append((tokens, pieces.base, pieces.slope, shift, covers))
    # `owner` is [piece], `base` and `slope` are [p, piece], `shift` and `covers` [prefix, piece].
    owner, base, slope, shift, covers = map(np.hstack, zip(*found, strict=True))

    # Each prefix's query is the piece of its last token that covers it.
    own = (covers & (owner == ends[:, None])).argmax(axis=1)  # [prefix]
    last = base[:, own] + shift[np.arange(len(ends)), own] * slope[:, own]  # [p, prefix]
    sloped = np.flatnonzero(slope.any(axis=0))
    slope = slope[:, sloped]
    shift = shift[:, sloped]
    absent = np.where(covers, 0, -np.inf).astype(x.dtype)
    output = last.copy()
    for reader in last_layer:
        queries = reader.query(last).T
        scores = queries @ reader.key(base) + absent
        scores[:, sloped] += shift * (queries @ reader.key(slope))
        weights = exponentiate(scores)
        mixed = reader.value(base) @ weights.T
        mixed += reader.value(slope) @ (weights[:, sloped] * shift).T
        output[reader.written] += mixed / weights.sum(axis=1)
    return output


def _written_scalars(x: np.ndarray, first: int, head: SlimHead) -> np.ndarray:
    """Return the scalar that the first head writes to each token, by prefix: [prefix, token]."""
    scores = head.key(x).T @ head.query(x)  # [source, query]
    values = head.value(x)[0]  # [source]
    softmax = RunningSoftmax.over(scores[:first].T, values[:first])
    written = [softmax.total / softmax.mass]
    for source in range(first, len(values)):
        softmax.add_source(scores[source], values[source])
        written.append(softmax.total / softmax.mass)
    return np.stack(written)
