"""Arrays of intervals. Every operation rounds outwards, so its result holds the exact one.

A proof uses NumPy's float64. Training passes tensors, to get the gradient of a proof's margins.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from array_api_compat import array_namespace, is_torch_array

Array = Any
ULP = 2.0**-52  # a float64 and its neighbour differ by at most this share of it
TINY = 2.0**-500  # more than any underflow loses


class OutOfReachError(Exception):
    """The weights have a form that the argument does not cover."""


@dataclass(frozen=True)
class Interval:
    low: Array
    high: Array

    __array_ufunc__ = None  # an array on the left must not treat this as one of its elements

    @property
    def size(self) -> Array:
        return array_namespace(self.low).maximum(-self.low, self.high)

    def __getitem__(self, index: Any) -> "Interval":
        return Interval(self.low[index], self.high[index])

    def rearranged(self, move: Callable[[np.ndarray], np.ndarray]) -> "Interval":
        """`move` may reshape or transpose, and computes nothing."""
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
        xp = array_namespace(corners[0])
        return outwards(reduce(xp.minimum, corners), reduce(xp.maximum, corners))

    def __matmul__(self, other: Any) -> "Interval":
        """In any order, a sum of n products errs by under n ULP of the sum of their sizes."""
        (a, a_radius), (b, b_radius) = self._centred(), interval(other)._centred()
        terms = a.shape[-1]
        radius = (abs(a) + a_radius) @ (b_radius + terms * ULP * abs(b)) + a_radius @ abs(b)
        own_rounding = 1 + (terms + 8) * ULP
        return interval(a @ b).widened(radius * own_rounding + terms * TINY)

    def total(self, axis: int | tuple[int, ...]) -> "Interval":
        xp = array_namespace(self.low)
        low, high, sizes = (xp.sum(each, axis=axis) for each in (self.low, self.high, self.size))
        terms = math.prod(self.low.shape[each] for each in np.atleast_1d(axis))
        return Interval(low, high).widened(2 * terms * ULP * sizes)

    def widened(self, by: np.ndarray | float) -> "Interval":
        return outwards(self.low - by, self.high + by)

    def hull(self, axis: int | tuple[int, ...]) -> "Interval":
        xp, along = array_namespace(self.low), {"axis": axis, "keepdims": True}
        return Interval(xp.min(self.low, **along), xp.max(self.high, **along))

    def joined(self, other: "Interval") -> "Interval":
        return Interval(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def _ends(self) -> list[Array]:
        return [self.low] if self.low is self.high else [self.low, self.high]

    def _centred(self) -> tuple[np.ndarray, np.ndarray]:
        if self.low is self.high:
            return self.low, array_namespace(self.low).zeros_like(self.low)
        centre = (self.low + self.high) / 2
        return centre, (self - centre).size


def interval(numbers: Any) -> Interval:
    """Floats as they are, and fractions between two floats."""
    if isinstance(numbers, Interval):
        return numbers
    if isinstance(numbers, float):
        numbers = np.float64(numbers)  # unlike an array, it also goes with a tensor
    if is_torch_array(numbers) or isinstance(numbers, np.float64):
        return Interval(numbers, numbers)
    floats = np.asarray(numbers, dtype=float)
    is_rounded = np.asarray(numbers).dtype == object
    return outwards(floats, floats) if is_rounded else Interval(floats, floats)


def outwards(low: np.ndarray, high: np.ndarray) -> Interval:
    """From ends that were each rounded once."""
    if is_torch_array(low):  # no proof rests on a tensor
        return Interval(low, high)
    low, high = low - (abs(low) * ULP + TINY), high + (abs(high) * ULP + TINY)
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        raise OutOfReachError("its numbers overflow")
    return Interval(low, high)


def concatenated(parts: Sequence[Interval], axis: int = 0) -> Interval:
    low, high = [part.low for part in parts], [part.high for part in parts]
    return Interval(np.concatenate(low, axis), np.concatenate(high, axis))


def exact(floats: np.ndarray) -> np.ndarray:
    """As an array of fractions."""
    return np.vectorize(Fraction, otypes=[object])(floats)
