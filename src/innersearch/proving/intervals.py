"""Arrays of intervals. Every operation rounds outwards, so its result holds the exact one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

Array = Any
ULP = 2.0**-52  # a float64 and its neighbour differ by at most this share of it
TINY = 2.0**-500  # more than any underflow loses


class OutOfReachError(Exception):
    """The weights have a form that the argument does not cover."""


@dataclass(frozen=True)
class Interval:
    """An array of closed intervals, as two arrays of the same shape that hold their ends."""

    low: Array
    high: Array

    __array_ufunc__ = None  # an array on the left must not treat this as one of its elements

    @property
    def size(self) -> Array:
        """The largest absolute value in each interval."""
        return np.maximum(-self.low, self.high)

    def __getitem__(self, index: Any) -> "Interval":
        return Interval(self.low[index], self.high[index])

    def rearranged(self, move: Callable[[np.ndarray], np.ndarray]) -> "Interval":
        """Apply `move` to both ends. It may reshape or transpose, but must compute nothing."""
        return Interval(move(self.low), move(self.high))

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __add__(self, other: Any) -> "Interval":
        other = interval(other)
        return outwards(self.low + other.low, self.high + other.high)

    def __sub__(self, other: Any) -> "Interval":
        return self + -interval(other)

    def __mul__(self, other: Any) -> "Interval":
        other = interval(other)
        corners = [a * b for a in self._ends() for b in other._ends()]
        return outwards(reduce(np.minimum, corners), reduce(np.maximum, corners))

    def __matmul__(self, other: Any) -> "Interval":
        """Bound a matrix product, from the centres and radii of its factors.

        In any order, a sum of n products errs by under n ULP of the sum of their sizes.
        """
        a, a_radius = self._centred()
        b, b_radius = interval(other)._centred()
        terms = a.shape[-1]
        b_spread = b_radius + terms * ULP * abs(b)  # the second term covers the rounding of a @ b
        radius = (abs(a) + a_radius) @ b_spread + a_radius @ abs(b)
        own_rounding = 1 + (terms + 8) * ULP  # the radius is itself computed in floats
        return interval(a @ b).widened(radius * own_rounding + terms * TINY)

    def total(self, axis: int | tuple[int, ...]) -> "Interval":
        """Bound the sum along some axes, which are dropped."""
        low = np.sum(self.low, axis=axis)
        high = np.sum(self.high, axis=axis)
        sizes = np.sum(self.size, axis=axis)
        terms = math.prod(self.low.shape[each] for each in np.atleast_1d(axis))
        return Interval(low, high).widened(2 * terms * ULP * sizes)

    def widened(self, by: np.ndarray | float) -> "Interval":
        """Return the intervals with each end moved outwards by `by`."""
        return outwards(self.low - by, self.high + by)

    def hull(self, axis: int | tuple[int, ...]) -> "Interval":
        """Return the least interval that holds all those along some axes, which keep length 1."""
        low = np.min(self.low, axis=axis, keepdims=True)
        high = np.max(self.high, axis=axis, keepdims=True)
        return Interval(low, high)

    def joined(self, other: "Interval") -> "Interval":
        """Return, for each element, the least interval that holds this one and the other."""
        return Interval(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def _ends(self) -> list[Array]:
        """Return both ends, or only one if the intervals were made from exact numbers."""
        return [self.low] if self.low is self.high else [self.low, self.high]

    def _centred(self) -> tuple[np.ndarray, np.ndarray]:
        """Return a centre for each interval, and a radius about it that covers the interval."""
        if self.low is self.high:
            return self.low, np.zeros_like(self.low)
        centre = (self.low + self.high) / 2
        return centre, (self - centre).size


def interval(numbers: Any) -> Interval:
    """Return intervals that hold these numbers.

    A float is its own two ends, a fraction gets a float on each side, and an Interval is returned
    as it is.
    """
    if isinstance(numbers, Interval):
        return numbers
    floats = np.asarray(numbers, dtype=float)
    is_rounded = np.asarray(numbers).dtype == object
    return outwards(floats, floats) if is_rounded else Interval(floats, floats)


def outwards(low: np.ndarray, high: np.ndarray) -> Interval:
    """Return intervals that hold the exact ends, given ends that were each rounded once.

    Raises OutOfReachError if an end is not finite.
    """
    low = low - (abs(low) * ULP + TINY)
    high = high + (abs(high) * ULP + TINY)
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        raise OutOfReachError("its numbers overflow")
    return Interval(low, high)


def concatenated(parts: Sequence[Interval], axis: int = 0) -> Interval:
    """Join arrays of intervals along an axis."""
    low = np.concatenate([part.low for part in parts], axis)
    high = np.concatenate([part.high for part in parts], axis)
    return Interval(low, high)


def exact(floats: np.ndarray) -> np.ndarray:
    """Return the same numbers as an array of fractions."""
    return np.vectorize(Fraction, otypes=[object])(floats)
