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
    """The problem of finding the least `goal` · values.

    The values are the FFN's input z, and then each ReLU's output.
    """

    goal: np.ndarray  # [value], in fractions
    rows: np.ndarray  # [ReLU, value], in fractions: a ReLU's input is its row · values
    hulls: list[Interval]  # each [box, z]; z is a sum of one mixture of boxes from each
    before: Interval  # [ReLU]: bounds on its input

    def where(self, relu: int, is_on: bool) -> "Program":
        """Return the same problem, restricted to the inputs at which one ReLU is on, or off."""
        low = self.before.low.copy()
        high = self.before.high.copy()
        if is_on:
            low[relu] = max(low[relu], 0)
        else:
            high[relu] = min(high[relu], 0)
        return self._replace(before=Interval(low, high))


class Split(NamedTuple):
    """A certificate in two branches: one where a ReLU is off, and one where it is on."""

    relu: int
    off: "Certificate"
    on: "Certificate"


Certificate = Split | np.ndarray  # the array holds a multiplier for each ReLU


def program_for(ffn: Ffn, direction: np.ndarray, hulls: list[Interval]) -> Program:
    """Return the problem of minimising `direction` · the FFN's output over a sum of hulls."""
    width = hulls[0].low.shape[1]  # of z
    values = ffn.output.shape[1]
    relus = values - width
    rows = np.zeros((relus, values), dtype=object)
    low = np.zeros(relus)  # of each ReLU's input
    high = np.zeros(relus)
    for layer in ffn.hidden:  # [ReLU of the layer, z and earlier ReLUs]
        first = layer.shape[1] - width  # the number of earlier ReLUs
        units = slice(first, first + len(layer))
        rows[units, : layer.shape[1]] = layer
        earlier_outputs = Interval(low[:first].clip(min=0), high[:first].clip(min=0))
        inputs = earlier_outputs @ layer[:, width:].T  # [ReLU of the layer]
        for hull in hulls:
            by_box = hull @ layer[:, :width].T  # [box, ReLU of the layer]
            inputs += by_box.hull(axis=0)[0]
        low[units] = inputs.low
        high[units] = inputs.high
    goal = exact(direction) @ ffn.output
    return Program(goal, rows, hulls, Interval(low, high))


def least_value(program: Program, certificate: Certificate) -> Fraction:
    """Return a lower bound on the program's goal. It is true whatever the certificate is."""
    if isinstance(certificate, Split):
        return min(
            least_value(program.where(certificate.relu, is_on=False), certificate.off),
            least_value(program.where(certificate.relu, is_on=True), certificate.on),
        )
    # goal · values = slopes · values - multipliers · the ReLUs' inputs
    multipliers = exact(certificate)  # [ReLU]
    used = np.flatnonzero(certificate)
    slopes = program.goal + multipliers[used] @ program.rows[used]  # [value]
    width = program.hulls[0].low.shape[1]
    z_slopes = slopes[:width]
    relu_slopes = slopes[width:]

    # A linear function of a mixture of boxes is least at a corner of one box.
    total = Fraction(0)
    for hull in program.hulls:
        worst_corners = np.asarray(np.where(z_slopes > 0, hull.low, hull.high))  # [box, z]
        total += min(exact(worst_corners) @ z_slopes)

    # A ReLU's term is linear on each side of 0, so it is least at 0 or at an end of its range.
    lows = exact(program.before.low)
    highs = exact(program.before.high)
    for slope, multiplier, low, high in zip(relu_slopes, multipliers, lows, highs, strict=True):
        nearest_to_zero = min(max(low, 0), high)
        inputs = (low, high, nearest_to_zero)
        total += min(slope * max(each, 0) - multiplier * each for each in inputs)
    return total
