"""Step 5: the least output of the last FFN over all that its heads may read, in exact fractions.

A certificate gives each ReLU a multiplier. Adding multiplier × (the ReLU's row · values - its
input), which is zero, changes nothing, and parts the output into terms that are each bounded alone.
So any multipliers give a true bound, and good ones give a high one.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from innersearch.proving.coordinate import Ffn
from innersearch.proving.intervals import Interval, exact


class Program(NamedTuple):
    """Minimise `goal` · values. The values are the input z, and then each ReLU's output."""

    goal: np.ndarray  # [value], in fractions
    rows: np.ndarray  # [ReLU, value], in fractions
    hulls: list[Interval]  # z is a sum of one point from each: any mixture of its boxes, [box, z]
    before: Interval  # [ReLU]: its input

    def where(self, relu: int, is_on: bool) -> "Program":
        low, high = self.before.low.copy(), self.before.high.copy()
        if is_on:
            low[relu] = max(low[relu], 0)
        else:
            high[relu] = min(high[relu], 0)
        return self._replace(before=Interval(low, high))


class Split(NamedTuple):
    relu: int
    off: "Certificate"
    on: "Certificate"


Certificate = Split | np.ndarray


def program_for(ffn: Ffn, direction: np.ndarray, hulls: list[Interval]) -> Program:
    """For `direction` · the FFN's output."""
    width, values = hulls[0].low.shape[1], ffn.output.shape[1]
    rows = np.zeros((values - width, values), dtype=object)
    low, high = np.zeros((2, len(rows)))
    for layer in ffn.hidden:
        first = layer.shape[1] - width
        units = slice(first, first + len(layer))
        rows[units, : layer.shape[1]] = layer
        earlier = Interval(low[:first].clip(min=0), high[:first].clip(min=0))
        total = earlier @ layer[:, width:].T
        for hull in hulls:
            total += (hull @ layer[:, :width].T).hull(axis=0)[0]
        low[units], high[units] = total.low, total.high
    return Program(exact(direction) @ ffn.output, rows, hulls, Interval(low, high))


def least_value(program: Program, certificate: Certificate) -> Fraction:
    """A lower bound, whatever the certificate is."""
    if isinstance(certificate, Split):
        return min(
            least_value(program.where(certificate.relu, is_on=False), certificate.off),
            least_value(program.where(certificate.relu, is_on=True), certificate.on),
        )
    multipliers, used = exact(certificate), np.flatnonzero(certificate)
    slopes = program.goal + multipliers[used] @ program.rows[used]
    of_inputs, of_relus = np.split(slopes, [program.hulls[0].low.shape[1]])

    total = Fraction(0)
    for hull in program.hulls:
        worst_corners = np.asarray(np.where(of_inputs > 0, hull.low, hull.high))
        total += min(exact(worst_corners) @ of_inputs)
    ranges = exact(program.before.low), exact(program.before.high)
    for slope, multiplier, low, high in zip(of_relus, multipliers, *ranges, strict=True):
        ends_and_bend = low, high, min(max(low, 0), high)
        total += min(slope * max(each, 0) - multiplier * each for each in ends_and_bend)
    return total
