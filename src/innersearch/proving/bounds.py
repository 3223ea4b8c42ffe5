"""Step 2: bounds on a kind of token that hold for every real reward and every dictionary.

A token belongs to a node. At one coordinate, the embeddings of the node's parent and of the node
have one of four patterns of signs. For each, z lies between two piecewise linear functions of the
node's reward, which are stored at their knots. Any knots are sound, and good ones lose nothing.
A *piece* is the stretch between two neighbouring knots.
"""

from typing import NamedTuple

import numpy as np

from innersearch.proving.coordinate import Ffn
from innersearch.proving.intervals import Interval, concatenated, exact, interval

# The four patterns, which the axis `signs` runs over: the parent's sign, and then the node's.
SIGNS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
MOST_KNOTS = 300  # scores take memory for each pair of knots


class Token(NamedTuple):
    """Bounds on the z of every token of one kind, as functions of the reward of its node."""

    knots: np.ndarray  # rising rewards of its node, which a state can come to know by attention
    box: Interval  # [knot, signs, z]

    def at(self, rewards: np.ndarray) -> Interval:
        """Return the bounds at these rewards: [reward, signs, z]."""
        lower = _interpolated(self.knots, self.box.low, rewards)
        upper = _interpolated(self.knots, self.box.high, rewards)
        return Interval(lower.low, upper.high)

    def refined(self, more: np.ndarray) -> "Token":
        """Return the same bounds with more knots."""
        knots = np.union1d(self.knots, more.clip(self.knots[0], self.knots[-1]))
        return Token(knots, self.at(knots))

    def thinned(self, count: int) -> "Token":
        """Return bounds with at most `count` knots that contain these bounds.

        They are widened by the most that the lines between the new knots miss at an old knot.
        """
        if len(self.knots) <= count:
            return self
        knots = np.unique(np.linspace(self.knots[0], self.knots[-1], count))
        box = self.at(knots)
        # How far the new lower bound is above the old one, and the new upper bound below the old.
        too_high = _interpolated(knots, box.low, self.knots) - self.box.low  # [old knot, signs, z]
        too_low = interval(self.box.high) - _interpolated(knots, box.high, self.knots)
        largest_miss = too_high.joined(too_low).high.max(axis=0)  # [signs, z]
        return Token(knots, box.widened(largest_miss.clip(min=0)))


def through(ffn: Ffn, token: Token, scalars: int, error: np.ndarray) -> Token:
    """Return a token's bounds after an FFN whose computed output may be off by `error`, [z].

    The first `scalars` entries of z are scalars.
    """
    for rows in ffn.hidden:
        # Add a knot wherever a bound on a ReLU's input changes sign.
        inputs = token.box @ rows.T  # [knot, signs, ReLU]
        switches = [_zeros(token.knots, inputs.low), _zeros(token.knots, inputs.high)]
        token = token.refined(np.concatenate(switches))
        # Later layers read these ReLUs beside z, so they join the box.
        relus = _rectified(token.box @ rows.T)  # [knot, signs, ReLU]
        token = Token(token.knots, concatenated([token.box, relus], axis=-1))
    output = (token.box @ ffn.output.T).widened(error)  # [knot, signs, z]
    # A scalar is a mean over the coordinates, which may have any mixture of the patterns of signs.
    means = output[..., :scalars].hull(axis=1)  # [knot, 1, scalar]
    output.low[..., :scalars] = means.low
    output.high[..., :scalars] = means.high
    return Token(token.knots, output).thinned(MOST_KNOTS)


def _rectified(box: Interval) -> Interval:
    """Bound the outputs of ReLUs from the bounds on their inputs, both [knot, signs, ReLU].

    ReLU is convex, so its chord over a piece is an upper bound. The chord is a lower bound only if
    the input keeps its sign. Where the sign changes, both ends of the piece drop by the smaller of
    the input's two sizes there. The line between them then lies under 0 or under the input.
    """
    left = box.low[:-1]  # [piece, signs, ReLU]
    right = box.low[1:]
    changes_sign = np.sign(left) * np.sign(right) < 0
    piece_drops = np.where(changes_sign, np.minimum(abs(left), abs(right)), 0)
    # A knot takes the larger drop of the two pieces that it ends.
    padded = np.pad(piece_drops, [(1, 1), (0, 0), (0, 0)])
    knot_drops = np.maximum(padded[:-1], padded[1:])  # [knot, signs, ReLU]
    lowered = interval(box.low.clip(min=0)) - knot_drops
    return Interval(lowered.low, box.high.clip(min=0))


def _interpolated(knots: np.ndarray, values: np.ndarray, rewards: np.ndarray) -> Interval:
    """Interpolate values [knot, …] linearly at some rewards: [reward, …].

    The rewards lie within the range of the knots, and may be fractions.
    """
    knots = exact(knots)
    rewards = exact(rewards)
    right = np.searchsorted(knots, rewards).clip(min=1)  # [reward]: the knot that ends its piece
    left = right - 1
    shares = (rewards - knots[left]) / (knots[right] - knots[left])  # of the way to the right
    shares = shares.reshape(-1, *[1] * (values.ndim - 1))  # [reward, 1, …]
    return interval(1 - shares) * values[left] + interval(shares) * values[right]


def _zeros(knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the rewards at which any of the piecewise linear functions [knot, …] changes sign."""
    left = values[:-1]  # [piece, …]
    right = values[1:]
    changes_sign = np.sign(left) * np.sign(right) < 0
    pieces = changes_sign.nonzero()[0]  # [zero]
    shares = left[changes_sign] / (left - right)[changes_sign]  # [zero]: of the piece's length
    return knots[pieces] + shares * np.diff(knots)[pieces]
