"""Step 2: bounds on a kind of token that hold for every real reward and every dictionary.

A token belongs to a node. At one coordinate, the embeddings of the node's parent and of the node
have one of four patterns of signs. For each, z lies between two piecewise linear functions of the
node's reward, which are stored at their knots. Each ReLU adds the knots at which it switches.
"""

from typing import NamedTuple

import numpy as np

from innersearch.proving.coordinate import Ffn

SIGNS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])  # of the parent, and of the node
ROUNDING = 1e-12  # relative; each product and interpolation is widened by it
MOST_KNOTS = 500  # scores take memory for each pair of knots


class Box(NamedTuple):
    low: np.ndarray
    high: np.ndarray

    @property
    def size(self) -> np.ndarray:
        return np.maximum(np.abs(self.low), np.abs(self.high))

    def mapped(self, matrix: np.ndarray) -> "Box":
        low, high = self.widened(ROUNDING * self.size)
        plus, minus = matrix.clip(min=0).T, matrix.clip(max=0).T
        return Box(low @ plus + high @ minus, high @ plus + low @ minus)

    def widened(self, by: np.ndarray) -> "Box":
        return Box(self.low - by, self.high + by)

    def plus(self, other: "Box") -> "Box":
        return Box(self.low + other.low, self.high + other.high)

    def hull(self, axis: int | tuple[int, ...]) -> "Box":
        return Box(self.low.min(axis, keepdims=True), self.high.max(axis, keepdims=True))

    def joined(self, other: "Box") -> "Box":
        return Box(np.minimum(self.low, other.low), np.maximum(self.high, other.high))


class Token(NamedTuple):
    knots: np.ndarray  # rising rewards of its node, which a state can come to know by attention
    box: Box  # [knot, signs, z]

    def at(self, rewards: np.ndarray) -> "Token":
        """The bounds at other rewards. Nothing is lost if those include the knots."""
        right = np.searchsorted(self.knots, rewards).clip(max=len(self.knots) - 1)
        ends = Box(*(interpolated(rewards, self.knots, end) for end in self.box))
        size = self.box.size
        return Token(rewards, ends.widened(ROUNDING * (size[right] + size[(right - 1).clip(0)])))

    def mapped(self, matrix: np.ndarray) -> "Token":
        return Token(self.knots, self.box.mapped(matrix))

    def thinned(self, count: int) -> "Token":
        """With fewer knots, and widened by as much as the lines between them stray."""
        if len(self.knots) <= count:
            return self
        few = self.at(np.linspace(self.knots[0], self.knots[-1], count))
        lines = Box(*(interpolated(self.knots, few.knots, end) for end in few.box))
        stray = np.maximum(lines.low - self.box.low, self.box.high - lines.high)
        return Token(few.knots, few.box.widened(stray.max(axis=0).clip(min=0)))


def through(ffn: Ffn, token: Token, scalars: int) -> Token:
    for rows in ffn.hidden:
        switches = [_zeros(token.knots, end) for end in token.box.mapped(rows)]
        token = token.at(np.unique(np.concatenate([token.knots, *switches])))
        pairs = zip(token.box, token.box.mapped(rows), strict=True)
        ends = (np.concatenate([old, new.clip(min=0)], axis=-1) for old, new in pairs)
        token = Token(token.knots, Box(*ends))
    output = token.box.mapped(ffn.output)
    for end, over_signs in zip(output, output.hull(axis=1), strict=True):
        end[..., :scalars] = over_signs[..., :scalars]  # a mean over the coordinates
    return Token(token.knots, output).thinned(MOST_KNOTS)


def interpolated(rewards: np.ndarray, knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.interp`, along the first axis of the values."""
    places = np.interp(rewards, knots, np.arange(len(knots)))
    left = places.astype(int)
    right = np.minimum(left + 1, len(knots) - 1)
    share = (places - left).reshape(-1, *[1] * (values.ndim - 1))
    return (1 - share) * values[left] + share * values[right]


def _zeros(knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    left, right = values[:-1], values[1:]
    crosses = np.sign(left) * np.sign(right) < 0
    pieces, share = crosses.nonzero()[0], left[crosses] / (left - right)[crosses]
    return knots[pieces] + share * np.diff(knots)[pieces]
