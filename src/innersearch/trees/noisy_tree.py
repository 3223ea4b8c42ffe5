"""Appendix E's binary tree with one accepting leaf, generated only where a search looks."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from innersearch.plumbing.randomness import stream

# A node is its path from the root: the bits after the leading 1 of a Python integer.
ROOT = 1


@cache
def error_rates(depth: int, zeta: float) -> np.ndarray:
    """Return equation (1): the chance ζ_i that decision i = 1 … H ranks the wrong child first."""
    remaining = np.arange(depth, 0, -1)
    return np.where(remaining <= _noisy_levels(depth), zeta, np.exp2(-remaining) / depth**2)


class NoisyTree:
    """A random binary tree with one goal leaf, whose rewards sometimes point away from the goal."""

    def __init__(self, depth: int, zeta: float, rng: np.random.Generator):
        self.depth = depth
        turns = rng.integers(2, size=depth)  # 1 where the way to the goal goes right
        is_misranked = rng.random(depth) < error_rates(depth, zeta)
        self._right_ranks_first = (turns != is_misranked).tolist()
        packed = int.from_bytes(np.packbits(turns[::-1], bitorder="little"), "little")
        self.goal = ROOT << depth | packed

    def children(self, node: int) -> tuple[int, ...]:
        """Return a node's children, the best first. Off the path to the goal, that is the left."""
        level = node.bit_length() - 1
        if level == self.depth:
            return ()
        left = 2 * node
        if self._right_ranks_first[level] and self._leads_to_goal(node, level):
            return left + 1, left
        return left, left + 1

    def _leads_to_goal(self, node: int, level: int) -> bool:
        return node == self.goal >> (self.depth - level)


def noisy_trees(seed: int, zeta: float, depth: int) -> Iterator[NoisyTree]:
    """Yield random trees without end. The simulation and the Transformers walk the same ones."""
    rng = stream(seed, "separation", zeta, depth)
    while True:
        yield NoisyTree(depth, zeta, rng)


def exact_greedy_success(depth: int, zeta: float) -> float:
    """Return the chance that greedy search reaches the goal, which is Theorem E.1's product."""
    return float(np.prod(1 - error_rates(depth, zeta)))


def exact_walk_mean(depth: int, zeta: float) -> float:
    """Return the mean length of DFS's walk to the goal, which equation (2) gives.

    The sum is arranged so that 2^r cannot overflow.
    """
    noisy = _noisy_levels(depth)
    low = sum(zeta * (2**remaining - 1) for remaining in range(1, noisy + 1))
    high = sum(1 - 0.5**remaining for remaining in range(noisy + 1, depth + 1)) / depth**2
    return depth + 1 + 2 * (low + high)


def _noisy_levels(depth: int) -> int:
    """Return how many of the last decisions have the full error rate ζ."""
    return math.ceil(math.log2(depth))
