"""How far the engine's floating point can stray from real arithmetic, in any order of summation.

A sum errs by a share of the sum of its terms' sizes, however they cancel. So each bound here is a
count of roundings, times what the weights' sizes make of the inputs' sizes. docs/proof.md derives
the counts.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from innersearch.proving.coordinate import Ffn, Head
from innersearch.proving.intervals import OutOfReachError, interval

REUSE = 4  # an FFN's output may be kept while its input moves along a piece that seems flat
PER_SOURCE = 128  # roundings of a softmax that runs on, `exp` included


@dataclass(frozen=True)
class Rounding:
    dtype: np.dtype
    tokens: int  # the most in a sequence
    width: int  # the numbers in a token

    def of_ffn(self, ffn: Ffn, sizes: np.ndarray) -> np.ndarray:
        """Here and below, `sizes` bounds each entry of z on every token."""
        for weight in ffn.maps:
            sizes = self._product(weight, sizes)
        return self._error(REUSE * ffn.roundings, sizes)

    def of_score(self, head: Head, sizes: np.ndarray) -> np.ndarray:
        products = self._error(2 * self.width + 4, self._score_size(head, sizes))
        drift = self._error(PER_SOURCE + self._log_sum(head, sizes), self.tokens)
        return (interval(products) + drift).high

    def of_layer(self, heads: Collection[Head], sizes: np.ndarray, runs_on: bool) -> np.ndarray:
        """The distance of its output from one that some weights of a softmax give exactly."""
        count = self.width * len(heads) + 8
        if runs_on:
            count += PER_SOURCE * self.tokens + max(self._log_sum(head, sizes) for head in heads)
        else:
            count += 2 * self.tokens
        return self._error(count, self.sizes_after(heads, sizes))

    def sizes_after(self, heads: Collection[Head], sizes: np.ndarray) -> np.ndarray:
        """Doubled, which covers the errors of the layer itself."""
        total = interval(sizes)
        for head in heads:
            total += self._product(head.value, sizes)
        return 2 * total.high

    def _log_sum(self, head: Head, sizes: np.ndarray) -> int:
        """The logarithm of a softmax's sum is as large as a score, and is kept in float64."""
        in_float64 = 16 * (math.ceil(self._score_size(head, sizes)) + 64)
        return math.ceil(in_float64 * unit_of(np.dtype(np.float64)) / unit_of(self.dtype))

    def _score_size(self, head: Head, sizes: np.ndarray) -> float:
        both_ways = np.maximum(self._product(head.score, sizes), self._product(head.score.T, sizes))
        return float(self._product(sizes[None], both_ways)[0])

    def _product(self, weight: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """No factor counts as less than a floor, so that an underflow is one more rounding."""
        floor = math.sqrt(np.finfo(self.dtype).tiny) / unit_of(self.dtype)
        found = (interval(abs(weight).clip(min=floor)) @ sizes.clip(min=floor)).high
        if found.max(initial=0) > 1 / floor:
            raise OutOfReachError(f"its numbers could overflow in {self.dtype}")
        return found

    def _error(self, roundings: int, sizes: np.ndarray | float) -> np.ndarray:
        return (interval(sizes) * share_lost(roundings, self.dtype)).high


def unit_of(dtype: np.dtype) -> float:
    """The largest relative error of one rounding."""
    return float(np.finfo(dtype).eps) / 2


def share_lost(roundings: int, dtype: np.dtype) -> float:
    """(1 + u)ⁿ - 1 is under 2nu, if that is small."""
    share = 2 * roundings * unit_of(dtype)
    if share > 1 / 2:
        raise OutOfReachError(f"the errors of {dtype} could be as large as its numbers")
    return share
