"""Theorems E.1 and E.2."""

import numpy as np
from scipy import stats

from innersearch.claims.claim import SIGNIFICANCE, Claim, Finding, Tables


def greedy_fails(tables: Tables) -> Finding:
    rows = tables["separation"]
    exact, hits = rows["greedy_success_exact"], (rows["greedy_success"] * rows["trials"]).round()
    law = stats.binom(rows["trials"], exact)
    agrees = 2 * np.minimum(law.cdf(hits), law.sf(hits - 1)) > SIGNIFICANCE / len(rows)
    bounded = exact <= (1 - rows["zeta"]) ** np.ceil(np.log2(rows["depth"])) + 1e-11
    return (
        "reproduced" if (agrees & bounded).all() else "differs",
        f"Simulation, product and bound agree at {(agrees & bounded).sum()} of {len(rows)} points, "
        f"to H = {rows['depth'].max():,}.",
    )


def dfs_succeeds(tables: Tables) -> Finding:
    rows = tables["separation"]
    depth, mean, law = rows["depth"], rows["walk_mean"], stats.t(rows["trials"] - 1)
    error = (rows["walk_mean_high"] - mean) / law.ppf(0.975)
    agrees = (mean - rows["walk_mean_exact"]).abs() <= law.isf(SIGNIFICANCE / len(rows) / 2) * error
    bounded = rows["walk_mean_exact"] <= depth + 1 + 8 * rows["zeta"] * depth + 2 / depth
    chance = stats.binom.sf(rows["long_walks"] - 1, rows["trials"], depth**-3.0)
    holds = agrees & bounded & (chance > SIGNIFICANCE / len(rows))
    return (
        "reproduced" if holds.all() else "differs",
        f"Simulation, mean and bounds agree at {holds.sum()} of {len(rows)} points. "
        f"{rows['long_walks'].sum()} of {rows['trials'].sum():,} walks exceed 9H + 1.",
    )


THEOREMS = [
    Claim(
        "Theorem E.1",
        "Greedy search succeeds with probability Π(1 − ζ_i), which falls as a power of H.",
        "No simulated share differs significantly from the product, which is under the bound.",
        greedy_fails,
    ),
    Claim(
        "Theorem E.2",
        "DFS always succeeds, in O(H) visits on average and at most 9H + 1 with high probability.",
        "No simulated mean differs significantly from equation (2)'s, which is under the bound, "
        "and walks over 9H + 1 are not significantly more frequent than H^-3.",
        dfs_succeeds,
    ),
]
