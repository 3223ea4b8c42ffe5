"""The search for certificates, with HiGHS. Nothing here is trusted: `certificates.py` decides."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import linprog

from innersearch.proving.certificates import Certificate, Program, Split
from innersearch.proving.intervals import concatenated

MOST_SPLITS = 200
CLEARANCE = 1e-3  # above what is needed, so that the solver's tolerances seldom matter
PENALTY = 1e6  # for each unit by which a ReLU's input is missed, so that every branch is feasible


class Relaxed(NamedTuple):
    """The solution of a program in which a ReLU may be anywhere in the triangle above its graph."""

    bound: float
    multipliers: np.ndarray  # [ReLU]
    inputs: np.ndarray  # [z]: where the bound is reached
    excess: np.ndarray  # [ReLU]: what the bound loses by the ReLU's distance from its graph


def suggest(program: Program, needed: float) -> Certificate:
    """Return a certificate that is meant to bound the program above `needed`, but may not."""
    floats = program._replace(goal=program.goal.astype(float), rows=program.rows.astype(float))
    splits_left = iter(range(MOST_SPLITS, 0, -1))  # a countdown that all branches share
    return _search(floats, needed + CLEARANCE, splits_left)


def _search(program: Program, wanted: float, splits_left: Iterator[int]) -> Certificate:
    """Split on the worst ReLU until the bound reaches `wanted`, cannot, or no split is left."""
    relaxed = _relaxed(program)
    if relaxed is None:
        return np.zeros(len(program.rows))
    is_hopeless = _output(program, relaxed.inputs) < wanted or not relaxed.excess.any()
    if relaxed.bound >= wanted or is_hopeless or not next(splits_left, 0):
        return relaxed.multipliers
    relu = int(relaxed.excess.argmax())
    off = _search(program.where(relu, is_on=False), wanted, splits_left)
    on = _search(program.where(relu, is_on=True), wanted, splits_left)
    return Split(relu, off, on)


def _output(program: Program, inputs: np.ndarray) -> float:
    """Return the true value of the goal at one input z."""
    values = np.concatenate([inputs, np.zeros(len(program.rows))])
    for place, row in enumerate(program.rows, len(inputs)):
        values[place] = max(row @ values, 0)
    return float(program.goal @ values)


def _relaxed(program: Program) -> Relaxed | None:
    """Solve the relaxed problem as a linear program. Return None if the solver fails."""
    boxes = concatenated(program.hulls)  # [box, z]
    count, width = boxes.low.shape
    low = program.before.low  # [ReLU]
    high = program.before.high
    relus = len(low)
    corners = np.column_stack([low, np.clip(0, low, high), high])  # [ReLU, corner of its triangle]

    # The variables: the input, each box's share, each corner's share, and the two ways to miss.
    # Each array from here on holds linear functions of them, so its last axis is the variable.
    variables = np.eye(width + count + 5 * relus)
    parts = np.split(variables, np.cumsum([width, count, 3 * relus, relus]))
    inputs, shares, corner_shares, over, under = parts
    by_relu = corner_shares.reshape(relus, 3, len(variables))  # [ReLU, corner, variable]
    before = np.einsum("rc,rcv->rv", corners, by_relu)  # each ReLU's input
    after = np.einsum("rc,rcv->rv", corners.clip(min=0), by_relu)  # each ReLU's output
    values = np.vstack([inputs, after])
    # The shares of each hull's boxes add up to 1, and so do those of each triangle's corners.
    hull_sums = block_diag(*(np.ones(len(hull.low)) for hull in program.hulls)) @ shares
    sums = np.vstack([hull_sums, by_relu.sum(axis=1)])
    # The input lies within the mixed boxes, and each ReLU's input is its row · values.
    result = linprog(
        program.goal @ values + PENALTY * (over + under).sum(axis=0),
        A_ub=np.vstack([boxes.low.T @ shares - inputs, inputs - boxes.high.T @ shares]),
        b_ub=np.zeros(2 * width),
        A_eq=np.vstack([before - program.rows @ values + over - under, sums]),
        b_eq=np.concatenate([np.zeros(relus), np.ones(len(sums))]),
        bounds=[(None, None)] * width + [(0, None)] * (len(variables) - width),
    )
    if not result.success:
        return None
    multipliers = result.eqlin.marginals[:relus]
    slopes = (program.goal + multipliers @ program.rows)[width:]
    above_graph = after @ result.x - (before @ result.x).clip(min=0)
    excess = np.where((low < 0) & (high > 0), -slopes * above_graph, 0).clip(min=0)
    return Relaxed(result.fun, multipliers, result.x[:width], excess)
