"""How far the engine's floating point can stray from real arithmetic, in any order of summation.

A sum errs by a share of the sum of its terms' sizes, however they cancel. So each bound here is a
count of roundings, times what the weights' sizes make of the inputs' sizes. docs/proof.md lists
the counts.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from innersearch.proving.coordinate import Ffn, Head
from innersearch.proving.intervals import OutOfReachError, interval

REUSE = 4  # an FFN's output may be kept while its input moves along a piece that seems flat
PER_SOURCE = 128  # roundings for each token in a softmax that runs on, `exp` included
PER_LAYER = 8  # roundings that a layer is allowed beside those for its tokens and heads
PER_LOGARITHM = 16  # roundings that equal an error of 8 units in the last place
LOG_SUM_EXCESS = 64  # the logarithm of a softmax's sum exceeds its best score by less than this


@dataclass(frozen=True)
class Rounding:
    """Bounds on the engine's rounding errors, for one precision and size of sequence.

    In each method, `sizes` [z] bounds the absolute value of each entry of z on every input token.
    """

    dtype: np.dtype
    tokens: int  # the most in a sequence
    width: int  # the numbers in a token

    def of_ffn(self, ffn: Ffn, sizes: np.ndarray) -> np.ndarray:
        """Bound the error of an FFN's output: [z]."""
        for weight in ffn.maps:
            sizes = self._product(weight, sizes)
        return self._error(REUSE * ffn.roundings, sizes)

    def of_score(self, head: Head, sizes: np.ndarray) -> np.ndarray:
        """Bound the error of any one of a head's scores."""
        products = self._error(2 * self.width + 4, self._score_size(head, sizes))
        drift = self._error(PER_SOURCE + self._log_sum(head, sizes), self.tokens)
        return (interval(products) + drift).high

    def of_layer(self, heads: Collection[Head], sizes: np.ndarray, runs_on: bool) -> np.ndarray:
        """Bound how far a layer's output is from an exact mixture of its values: [z].

        `runs_on` says that its softmaxes are updated as tokens arrive, as before the last layer.
        """
        count = self.width * len(heads) + PER_LAYER
        if runs_on:
            count += PER_SOURCE * self.tokens + max(self._log_sum(head, sizes) for head in heads)
        else:
            count += 2 * self.tokens
        return self._error(count, self.sizes_after(heads, sizes))

    def sizes_after(self, heads: Collection[Head], sizes: np.ndarray) -> np.ndarray:
        """Bound the sizes of a layer's output: [z]. They are doubled, to cover its own errors."""
        total = interval(sizes)
        for head in heads:
            total += self._product(head.value, sizes)
        return 2 * total.high

    def _log_sum(self, head: Head, sizes: np.ndarray) -> int:
        """Return the error of the logarithm of a softmax's sum, as a count of roundings.

        That logarithm is about as large as a score, and is kept in float64 whatever `dtype` is.
        """
        largest = math.ceil(self._score_size(head, sizes)) + LOG_SUM_EXCESS
        in_float64 = PER_LOGARITHM * largest
        return math.ceil(in_float64 * unit_of(np.dtype(np.float64)) / unit_of(self.dtype))

    def _score_size(self, head: Head, sizes: np.ndarray) -> float:
        """Bound the sum of the sizes of a score's terms, whichever token B multiplies first."""
        both_ways = np.maximum(self._product(head.score, sizes), self._product(head.score.T, sizes))
        return float(self._product(sizes[None], both_ways)[0])

    def _product(self, weight: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Bound |weight| @ sizes, and raise OutOfReachError if that could overflow.

        No factor counts as less than a floor, so that an underflow is only one more rounding.
        """
        floor = math.sqrt(np.finfo(self.dtype).tiny) / unit_of(self.dtype)
        found = (interval(abs(weight).clip(min=floor)) @ sizes.clip(min=floor)).high
        if found.max(initial=0) > 1 / floor:
            raise OutOfReachError(f"its numbers could overflow in {self.dtype}")
        return found

    def _error(self, roundings: int, sizes: np.ndarray | float) -> np.ndarray:
        """Bound the error after so many roundings of a sum whose terms' sizes add up to `sizes`."""
        return (interval(sizes) * share_lost(roundings, self.dtype)).high


def unit_of(dtype: np.dtype) -> float:
    """Return u, the largest relative error of one rounding."""
    return float(np.finfo(dtype).eps) / 2


def share_lost(roundings: int, dtype: np.dtype) -> float:
    """Return 2nu, which bounds the relative error (1 + u)ⁿ - 1 of n roundings.

    That holds only while it is small, so this raises OutOfReachError above 1/2.
    """
    share = 2 * roundings * unit_of(dtype)
    if share > 1 / 2:
        raise OutOfReachError(f"the errors of {dtype} could be as large as its numbers")
    return share
