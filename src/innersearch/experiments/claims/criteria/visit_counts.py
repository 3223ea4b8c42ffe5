"""How far a mean of DFS visits can stray by chance, from the law in Theorem E.2's equation (2).

A wrong ranking r levels above the leaves costs 2(2^r - 1) visits. High in the tree that is so
rare and so dear that the variance grows as 2^H, and a test that assumes a bell curve fails. So
the levels are cut in two. Above the cut we bound the chance that any tree errs at all. Below it,
Bernstein's inequality applies, with the exact variance. Both hold for any number of trees.
"""

import numpy as np

from innersearch.trees.noisy_tree import error_rates, exact_walk_mean

HIGHEST_CUT = 200  # levels above the leaves; the squared cost there still fits a float


def chance_of_straying(excess: float, depth: int, zeta: float, trials: int) -> float:
    """Return a bound on the chance that the mean lies `excess` or further from its expectation.

    It is one-sided, in the direction of the sign of `excess`.
    """
    rates = error_rates(depth, zeta)[::-1]  # from the leaves up
    low_rates = rates[:HIGHEST_CUT]
    costs = 2 * (np.exp2(np.arange(1, len(low_rates) + 1)) - 1)

    # Each array has an entry for each place of the cut.
    variance = np.cumsum(costs**2 * low_rates * (1 - low_rates))
    mean_above = exact_walk_mean(depth, zeta) - depth - 1 - np.cumsum(costs * low_rates)
    if excess > 0:
        distance = excess + mean_above
        largest_term = costs
        any_above = trials * np.array([rates[cut:].sum() for cut in range(1, len(costs) + 1)])
    else:  # errors above the cut only lengthen a walk, and a term falls short by its mean at most
        distance = np.maximum(-excess - mean_above, 0)
        largest_term = np.maximum.accumulate(costs * low_rates)
        any_above = np.zeros(len(costs))
    bernstein = np.exp(-trials * distance**2 / (2 * variance + 2 * largest_term * distance / 3))
    return float(min(1, (any_above + bernstein).min()))
