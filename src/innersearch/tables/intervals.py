"""95% confidence intervals."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


def mean_interval(values: ArrayLike, bottom: float, top: float) -> tuple[float, float]:
    """Return Student's interval for a mean, cut to its possible range.

    It is NaN for a single value.
    """
    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return math.nan, math.nan
    half = special.stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / math.sqrt(len(sample))
    return max(float(sample.mean() - half), bottom), min(float(sample.mean() + half), top)


def share_interval(outcomes: ArrayLike) -> tuple[float, float]:
    """Return Clopper and Pearson's interval for a share, which is valid at 0 and at 1 too.

    An outcome may be the mean of several tries. It still counts as one trial.
    """
    sample = np.asarray(outcomes, dtype=float)
    hits = sample.sum()
    misses = (1 - sample).sum()
    low = special.betaincinv(hits, misses + 1, 0.025) if hits else 0.0
    high = special.betaincinv(hits + 1, misses, 0.975) if misses else 1.0
    return float(low), float(high)


def mean_columns(name: str, values: ArrayLike, top: float = math.inf) -> dict[str, float]:
    """Return the mean of numbers in [0, top] and its interval, as three columns of a table."""
    low, high = mean_interval(values, 0, top)
    return {name: float(np.mean(np.asarray(values))), f"{name}_low": low, f"{name}_high": high}


def share_columns(name: str, outcomes: ArrayLike) -> dict[str, float]:
    """Return the share of true outcomes and its interval, as three columns of a table."""
    low, high = share_interval(outcomes)
    return {name: float(np.mean(np.asarray(outcomes))), f"{name}_low": low, f"{name}_high": high}
