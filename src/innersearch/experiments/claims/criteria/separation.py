"""Theorems E.1 and E.2."""

import numpy as np
import pandas as pd
from scipy import stats

from innersearch.experiments.claims.criteria.claim import (
    SIGNIFICANCE,
    Claim,
    Finding,
    Tables,
    at_most,
)
from innersearch.experiments.claims.criteria.visit_counts import chance_of_straying

GROSS_ERROR = 1 / 2  # a simulation that would miss this relative error everywhere shows nothing


def _conclude(
    agrees: pd.Series, has_power: bool, measured: str, walked: pd.DataFrame, column: str
) -> Finding:
    """Return the verdict, given the simulation's agreement and the Transformers' own walks."""
    same = walked[column].sum()
    trials = walked["trials"].sum()
    measured += (
        f" Transformers take the simulation's steps in {same:,} of {trials:,} walks, "
        f"to H = {walked['depth'].max():,}."
    )
    if not agrees.all() or same != trials:
        return "differs", measured
    if not has_power:
        return "inconclusive", f"{measured} So few trees would not reveal even a gross error."
    return "reproduced", measured


def _share_fits(rows: pd.DataFrame, shares: pd.Series) -> np.ndarray:
    """Return whether each share of greedy successes fits its exact binomial law."""
    hits = (shares * rows["trials"]).round()
    law = stats.binom(rows["trials"], rows["greedy_success_exact"])
    two_sided_chance = 2 * np.minimum(law.cdf(hits), law.sf(hits - 1))
    return two_sided_chance > SIGNIFICANCE / len(rows)


def _mean_fits(rows: pd.DataFrame, means: pd.Series) -> np.ndarray:
    """Return whether each mean of DFS visits lies within chance of its exact value."""
    excess = means - rows["walk_mean_exact"]
    chances = map(chance_of_straying, excess, rows["depth"], rows["zeta"], rows["trials"])
    return 2 * np.array(list(chances)) > SIGNIFICANCE / len(rows)


def greedy_fails(tables: Tables) -> Finding:
    """Judge Theorem E.1: greedy search succeeds as rarely as its product says."""
    rows = tables["separation"]
    exact = rows["greedy_success_exact"]
    bound = (1 - rows["zeta"]) ** np.ceil(np.log2(rows["depth"]))
    agrees = _share_fits(rows, rows["greedy_success"]) & at_most(exact, bound)
    has_power = not _share_fits(rows, (1 - GROSS_ERROR) * exact).all()
    measured = (
        f"Simulation, product and bound agree at {agrees.sum()} of {len(rows)} points, "
        f"to H = {rows['depth'].max():,}."
    )
    return _conclude(agrees, has_power, measured, tables["noisy_walks"], "greedy_as_simulated")


def dfs_succeeds(tables: Tables) -> Finding:
    """Judge Theorem E.2: DFS takes as many visits as its mean and its bounds say."""
    rows = tables["separation"]
    depth = rows["depth"]
    exact = rows["walk_mean_exact"]
    long_by_chance = stats.binom.sf(rows["long_walks"] - 1, rows["trials"], depth**-3.0)
    agrees = (
        _mean_fits(rows, rows["walk_mean"])
        & at_most(exact, depth + 1 + 8 * rows["zeta"] * depth + 2 / depth)
        & (long_by_chance > SIGNIFICANCE / len(rows))
    )
    has_power = not _mean_fits(rows, (1 + GROSS_ERROR) * exact).all()
    measured = (
        f"Simulation, mean and bounds agree at {agrees.sum()} of {len(rows)} points. "
        f"{rows['long_walks'].sum():,} of {rows['trials'].sum():,} walks exceed 9H + 1."
    )
    return _conclude(agrees, has_power, measured, tables["noisy_walks"], "dfs_as_simulated")


_SAME_STEPS = " The Transformers take the simulation's steps on every tree."

_COVERS = "Sampled trees of Appendix E, at the depths and error rates of the settings."

THEOREMS = [
    Claim(
        "Theorem E.1",
        "Greedy search succeeds with probability Π(1 − ζ_i), which falls as a power of H.",
        "No simulated share differs significantly from the product, which is under the bound."
        + _SAME_STEPS,
        _COVERS,
        greedy_fails,
        tables=["separation", "noisy_walks"],
        figures=["separation", "noisy_walks"],
    ),
    Claim(
        "Theorem E.2",
        "DFS always succeeds, in O(H) visits on average and at most 9H + 1 with high probability.",
        "No simulated mean differs significantly from equation (2)'s, which is under the bound. "
        "Walks over 9H + 1 are not significantly more frequent than H^-3." + _SAME_STEPS,
        _COVERS,
        dfs_succeeds,
        tables=["separation", "noisy_walks"],
        figures=["separation", "noisy_walks"],
    ),
]
