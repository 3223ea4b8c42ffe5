"""Step 2: bounds on a kind of token that hold for every real reward and every dictionary.

A token belongs to a node. At one coordinate, the embeddings of the node's parent and of the node
have one of four patterns of signs. For each, z lies between two piecewise linear functions of the
node's reward, which are stored at their knots. Any knots are sound, and good ones lose nothing.
"""

from typing import NamedTuple

import numpy as np

from innersearch.proving.coordinate import Ffn
from innersearch.proving.intervals import Interval, concatenated, exact, interval

SIGNS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])  # of the parent, and of the node
MOST_KNOTS = 300  # scores take memory for each pair of knots


class Token(NamedTuple):
    knots: np.ndarray  # rising rewards of its node, which a state can come to know by attention
    box: Interval  # [knot, signs, z]

    def at(self, rewards: np.ndarray) -> Interval:
        low, high = (_lines(self.knots, end, rewards) for end in (self.box.low, self.box.high))
        return Interval(low.low, high.high)

    def refined(self, more: np.ndarray) -> "Token":
        knots = np.union1d(self.knots, more.clip(self.knots[0], self.knots[-1]))
        return Token(knots, self.at(knots))

    def thinned(self, count: int) -> "Token":
        """With fewer knots, and widened by as much as the lines between them stray."""
        if len(self.knots) <= count:
            return self
        knots = np.unique(np.linspace(self.knots[0], self.knots[-1], count))
        box = self.at(knots)
        too_high = _lines(knots, box.low, self.knots) - self.box.low
        too_low = interval(self.box.high) - _lines(knots, box.high, self.knots)
        return Token(knots, box.widened(too_high.joined(too_low).high.max(axis=0).clip(min=0)))


def through(ffn: Ffn, token: Token, scalars: int, error: np.ndarray) -> Token:
    """After an FFN, whose output may be off by `error`."""
    for rows in ffn.hidden:
        before = token.box @ rows.T
        token = token.refined(
            np.concatenate([_zeros(token.knots, before.low), _zeros(token.knots, before.high)])
        )
        units = _rectified(token.box @ rows.T)
        token = Token(token.knots, concatenated([token.box, units], axis=-1))
    output = (token.box @ ffn.output.T).widened(error)
    means = output[..., :scalars].hull(axis=1)  # a scalar is a mean over the coordinates
    output.low[..., :scalars], output.high[..., :scalars] = means.low, means.high
    return Token(token.knots, output).thinned(MOST_KNOTS)


def _rectified(box: Interval) -> Interval:
    """ReLU is convex, so its chord is an upper bound. It is a lower one only without a bend.

    Where a piece bends, both its ends drop by the smaller of their sizes. The line between them
    then lies under 0 or under the input.
    """
    left, right = box.low[:-1], box.low[1:]
    bends = np.sign(left) * np.sign(right) < 0
    drops = np.where(bends, np.minimum(abs(left), abs(right)), 0)  # [piece, signs, unit]
    padded = np.pad(drops, [(1, 1), (0, 0), (0, 0)])
    lowered = interval(box.low.clip(min=0)) - np.maximum(padded[:-1], padded[1:])
    return Interval(lowered.low, box.high.clip(min=0))


def _lines(knots: np.ndarray, values: np.ndarray, rewards: np.ndarray) -> Interval:
    """Values [knot, …], interpolated at rewards that lie among the knots and may be fractions."""
    knots, rewards = exact(knots), exact(rewards)
    right = np.searchsorted(knots, rewards).clip(min=1)
    left = right - 1
    shares = (rewards - knots[left]) / (knots[right] - knots[left])
    shares = shares.reshape(-1, *[1] * (values.ndim - 1))
    return interval(1 - shares) * values[left] + interval(shares) * values[right]


def _zeros(knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    left, right = values[:-1], values[1:]
    crosses = np.sign(left) * np.sign(right) < 0
    pieces, shares = crosses.nonzero()[0], left[crosses] / (left - right)[crosses]
    return knots[pieces] + shares * np.diff(knots)[pieces]
