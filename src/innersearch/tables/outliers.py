"""Which single seeds stand out? Each is judged by a group of seeds that it is not part of.

So a broken seed does not widen the interval that judges it. The test is Student's interval for
one further value, with Bonferroni's correction over every seed and every group that could have
been chosen.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

LEAST_GROUP = 3


def standing_out(
    first: np.ndarray,
    other: np.ndarray,
    sampling_variance: np.ndarray,
    level: float,
    twins: list[int],
) -> np.ndarray:
    """Return whether each seed stands out, as [row, seed], for the seeds of both sides in turn.

    `level` is a row's chance of a false alarm. `twins` are the places, among all those seeds, of
    the other side's runs that the first side holds too.
    """
    every = np.hstack([first, other])
    level /= 2 * every.shape[1]  # each seed meets two groups

    in_first = _outside(first, other, sampling_variance, level)
    in_other = _outside(other, first, sampling_variance, level)
    in_first[in_other.all(axis=1)] = False  # one whole side has moved, so name just that
    found = np.hstack([in_first, in_other])

    # The opposite side may be too small, or may hold a broken seed too. So each seed is also
    # judged by the majority of all other seeds that lie closest together.
    runs = [seed for seed in range(every.shape[1]) if seed not in twins]
    majority = max(len(runs) // 2 + 1, LEAST_GROUP)
    if len(runs) <= majority:
        return found
    level /= math.comb(len(runs) - 1, majority)
    for seed in runs:
        group = _closest_together(np.delete(every, [seed, *twins], axis=1), majority)
        found[:, [seed]] |= _outside(every[:, [seed]], group, sampling_variance, level)
    return found


def _closest_together(values: np.ndarray, count: int) -> np.ndarray:
    """Return, for each row, the `count` values that have the least variance."""
    ordered = np.sort(values, axis=1)  # [row, seed]
    windows = sliding_window_view(ordered, count, axis=1)  # [row, window, count]
    tightest = windows.var(axis=2).argmin(axis=1)  # [row]
    return windows[np.arange(len(values)), tightest]


def _outside(
    values: np.ndarray, group: np.ndarray, sampling_variance: np.ndarray, level: float
) -> np.ndarray:
    """Return whether each value lies further from its row's group than noise explains."""
    size = group.shape[1]
    if size < LEAST_GROUP:
        return np.zeros(values.shape, dtype=bool)
    spread = group.std(axis=1, ddof=1)
    margin = math.sqrt(1 + 1 / size) * noise_limit(spread, size - 1, sampling_variance, level)
    return np.abs(values - group.mean(axis=1, keepdims=True)) > margin[:, None]


def noise_limit(
    spread: np.ndarray, freedom: int, sampling_variance: np.ndarray, level: float
) -> np.ndarray:
    """Return the largest deviation that noise explains in one seed's value.

    A few seeds can agree by chance, and then their spread says nothing. So the noise that the
    finite number of trees causes is a floor.
    """
    return np.maximum(
        stats.t.isf(level / 2, freedom) * spread,
        stats.norm.isf(level / 2) * np.sqrt(sampling_variance),
    )
