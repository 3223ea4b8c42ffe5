"""Step 5: the least output of the last FFN over all that its heads may read, by HiGHS."""

from functools import reduce

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import Bounds, LinearConstraint, milp

from innersearch.proving.bounds import Box
from innersearch.proving.coordinate import Ffn, OutOfReachError

TOLERANCE, IGNORED = 1e-6, 1e-9  # the solver's largest, and the entries that it takes for zero
LARGEST_NUMBER = 1e4  # those are absolute, and mean little among larger numbers
MOST_BRANCHES, MOST_SECONDS = 2000, 60  # the first ends it alike on every machine


def least_output(ffn: Ffn, goal: np.ndarray, hulls: list[Box]) -> float:
    """A lower bound on `goal` · output, where the input is a sum of one point from each hull.

    A hull is all mixtures of its boxes, [box, z].
    """
    before = _before_the_relus(ffn, hulls)
    total = reduce(Box.plus, [hull.hull(axis=0) for hull in hulls])
    numbers = [before.size, *(hull.size for hull in hulls), goal @ ffn.output, *ffn.hidden]
    if not all((abs(each) <= LARGEST_NUMBER).all() for each in numbers):
        raise OutOfReachError(f"the last FFN meets numbers above {LARGEST_NUMBER:g}")
    boxes = Box(*(np.vstack(ends) for ends in zip(*hulls, strict=True)))
    (count, width), relus = boxes.low.shape, len(before.low)

    # The variables: each box's share, the input, each ReLU's output, and whether it is on.
    variables = np.eye(count + width + 2 * relus)
    shares, inputs, outputs, on = np.split(variables, np.cumsum([count, width, relus]))
    values = np.vstack([inputs, outputs])
    into = np.vstack([variables[:0], *(rows @ values[: rows.shape[1]] for rows in ffn.hidden)])
    below, above = before.low.clip(max=0)[:, None], before.high.clip(min=0)[:, None]
    constraints = [
        LinearConstraint(block_diag(*(np.ones(len(hull.low)) for hull in hulls)) @ shares, 1, 1),
        LinearConstraint(inputs - boxes.low.T @ shares, lb=0),
        LinearConstraint(inputs - boxes.high.T @ shares, ub=0),
        LinearConstraint(outputs - into, lb=0),
        LinearConstraint(outputs - into - below * on, ub=-below[:, 0]),  # on: it is its input
        LinearConstraint(outputs - above * on, ub=0),  # off: it is 0
    ]
    is_on, may_be_on = before.low > 0, before.high > 0
    lowest = np.r_[np.zeros(count), total.low[0], np.zeros(relus), is_on]
    highest = np.r_[np.ones(count), total.high[0], above[:, 0], may_be_on]
    result = milp(
        goal @ ffn.output @ values,
        constraints=constraints,
        integrality=on.sum(axis=0),
        bounds=Bounds(lowest, highest),
        options={"mip_rel_gap": 0.5, "node_limit": MOST_BRANCHES, "time_limit": MOST_SECONDS},
    )
    if not result.success:
        raise OutOfReachError(f"the solver gave up on its last FFN ({result.message})")
    bound = result.fun if result.mip_dual_bound is None else result.mip_dual_bound
    reach, gain = len(hulls) + total.size.sum() + above.sum() + relus, _gain(ffn, goal)
    return bound - TOLERANCE * (gain + reach) - IGNORED * gain * reach


def _gain(ffn: Ffn, goal: np.ndarray) -> float:
    """How far the goal can move if every input and every ReLU is off by 1."""
    gains = abs(goal @ ffn.output)
    for rows in reversed(ffn.hidden):
        earlier = rows.shape[1]
        gains[:earlier] += gains[earlier : earlier + len(rows)] @ abs(rows)
    return gains.sum()


def _before_the_relus(ffn: Ffn, hulls: list[Box]) -> Box:
    found, width = Box(np.zeros(0), np.zeros(0)), hulls[0].low.shape[1]
    for rows in ffn.hidden:
        total = Box(*(end.clip(min=0) for end in found)).mapped(rows[:, width:])
        for hull in hulls:
            total = total.plus(hull.mapped(rows[:, :width]).hull(axis=0))
        found = Box(*(np.append(old, new) for old, new in zip(found, total, strict=True)))
    return found
