"""Intervals of tensors, through which training gets the gradient of a proof's margins.

They have the interface of `proving/intervals.py`, but do not round outwards, which makes them
several times quicker. No proof rests on them.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


class RoughInterval:
    """A centre and a radius of the same shape. An exact number has no radius."""

    def __init__(self, centre: Tensor, radius: Tensor | None = None):
        self.centre = centre
        self.radius = None if radius is None else radius.expand_as(centre)

    @classmethod
    def between(cls, low: Tensor, high: Tensor) -> "RoughInterval":
        """Return the interval with these ends."""
        radius = (high - low) / 2
        return cls(low + radius, radius)

    @property
    def low(self) -> Tensor:
        return self.centre if self.radius is None else self.centre - self.radius

    @property
    def high(self) -> Tensor:
        return self.centre if self.radius is None else self.centre + self.radius

    @property
    def size(self) -> Tensor:
        return self.centre.abs() if self.radius is None else self.centre.abs() + self.radius

    def rearranged(self, move: Callable[[Tensor], Tensor]) -> "RoughInterval":
        return RoughInterval(move(self.centre), None if self.radius is None else move(self.radius))

    def __getitem__(self, index: Any) -> "RoughInterval":
        return self.rearranged(lambda part: part[index])

    def total(self, axis: int | tuple[int, ...]) -> "RoughInterval":
        return self.rearranged(lambda part: part.sum(axis))

    def widened(self, by: Tensor) -> "RoughInterval":
        """Allow for rounding. That is small, so training saves the work of its gradient."""
        return self._spread_by(by.detach())

    def _spread_by(self, by: Tensor | None) -> "RoughInterval":
        if by is None or self.radius is None:
            return RoughInterval(self.centre, self.radius if by is None else by)
        return RoughInterval(self.centre, self.radius + by)

    def __add__(self, other: Any) -> "RoughInterval":
        centre, radius = _parts_of(other)
        return RoughInterval(self.centre + centre, self.radius)._spread_by(radius)

    def __sub__(self, other: Any) -> "RoughInterval":
        centre, radius = _parts_of(other)
        return RoughInterval(self.centre - centre, self.radius)._spread_by(radius)

    def __mul__(self, other: Any) -> "RoughInterval":
        centre, radius = _parts_of(other)
        if radius is None:
            own_spread = None if self.radius is None else self.radius * abs(centre)
            return RoughInterval(self.centre * centre, own_spread)
        corners = torch.stack([self.low, self.high])[:, None] * torch.stack([other.low, other.high])
        return RoughInterval.between(corners.amin(dim=(0, 1)), corners.amax(dim=(0, 1)))

    def __matmul__(self, other: Any) -> "RoughInterval":
        centre, radius = _parts_of(other)
        own_spread = None if self.radius is None else self.radius @ centre.abs()
        others_spread = None if radius is None else self.size @ radius
        return RoughInterval(self.centre @ centre, own_spread)._spread_by(others_spread)


def _parts_of(value: Any) -> tuple[Any, Tensor | None]:
    """Return the centre and the radius of an interval, a tensor or a number."""
    return (value.centre, value.radius) if isinstance(value, RoughInterval) else (value, None)
