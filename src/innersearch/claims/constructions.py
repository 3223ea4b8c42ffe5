"""Lemma A.1, Theorems 3.1 to 3.3 and Proposition B.18."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from innersearch.claims.claim import SIGNIFICANCE, Claim, Finding, Tables

ROUNDING_ERROR = 1e-9
GROWTH_TOLERANCE = 0.12  # weights are balanced by powers of two, which tilts a fitted exponent
SYMBOLS = {
    "ffn_width": "W_ffn",
    "value_norm": "Λ_V",
    "score_norm": "Λ_B",
    "ffn_norm": "Λ_ffn",
    "ffn_gain": "c_ffn",
}
# K, J, and p as a multiple of d plus a constant, beside C.
SHAPES = {"greedy": (1, 1, 4, 2), "dfs": (2, 3, 4, 6), "implicit": (2, 3, 12, 9)}


def dictionaries(tables: Tables) -> Finding:
    rows = tables["lemma"].query("dimension == lemma_dimension")
    chance = stats.binom.cdf((rows["success"] * rows["trials"]).round(), rows["trials"], 0.5)
    holds = (chance > SIGNIFICANCE / len(rows)).all() and (rows["success"] > 0).all()
    return (
        "reproduced" if holds else "differs",
        f"At that d, {rows['success'].min():.0%} to {rows['success'].max():.0%} of draws fit.",
    )


def excess_growth(audit: pd.DataFrame) -> list[str]:
    """Each quantity that grows faster than the theorem allows, with the excess exponent."""
    excesses = []
    for varied, rows in audit.groupby("varied"):
        for name, symbol in SYMBOLS.items():
            ratio = np.log(rows[name] / rows[f"{name}_allowed"])
            exponent = np.polyfit(np.log(rows["factor"]), ratio, 1)[0]
            if not exponent <= GROWTH_TOLERANCE:
                excesses.append(f"{symbol} by {varied}^{exponent:.2f}")
    return excesses


def construction(problem: str, tables: Tables) -> Finding:
    walks, audit = (tables[t][tables[t]["problem"] == problem] for t in ("walks", "audit"))
    exact = (walks["exact"] == 1) & (walks["exact_projected"] == 1)
    if problem != "implicit":
        exact &= walks["token_error"] < ROUNDING_ERROR
    measured, holds = f"{exact.sum():,} of {len(walks):,} closed-loop walks are exact.", exact.all()

    if problem == "implicit":
        rows = tables["thoughts"].query("tail <= 0.25")
        within = (rows["thought_error"] <= rows["bound"] + 1e-12) & (rows["discrete_exact"] == 1)
        measured += f" Thoughts keep their bound at {within.sum()} of {len(rows)} radii."
        holds = holds and within.all()

    layers, heads, blocks, scalars = SHAPES[problem]
    width = blocks * audit["dimension"] + audit["branching"] + scalars
    shaped = (
        (audit["layers"] == layers) & (audit["heads"] <= heads) & (audit["token_width"] == width)
    )
    if not shaped.all():
        return "differs", f"{measured} K, J or p is not the paper's."
    if excesses := excess_growth(audit):
        measured += f" Our weights outgrow the budget: {', '.join(excesses)}."
    else:
        measured += " No norm or width outgrows the budget."
    return "differs" if not holds else "partly" if excesses else "reproduced", measured


def tuning(tables: Tables) -> Finding:
    rows, slack = tables["tuning"], 1 + ROUNDING_ERROR
    rising = rows.groupby(["seed", "problem", "head"])["temperature"].diff().fillna(0) >= 0
    holds = (
        (rows["margin"] * slack >= rows["paper_margin"])
        & (rows["tail"] <= rows["tail_bound"] * slack)
        & (rows["loss"] <= rows["loss_bound"] * slack)
        & rising
    )
    heads = holds.groupby([rows["problem"], rows["head"]]).all()
    measured = (
        f"The margin, the tail bound and the rate hold for {heads.sum()} of {len(heads)} heads"
    )
    if heads.all():
        return "reproduced", f"{measured}, over {rows['step'].max():,} steps."
    failing = ", ".join(" ".join(head) for head in heads.index[~heads])
    return "partly" if heads.any() else "differs", f"{measured}, and not for {failing}."


_BUDGET = (
    "K, J and p are the paper's. Along no varied bound does measured / allowed have a fitted "
    f"exponent above {GROWTH_TOLERANCE}; if only that fails, the verdict is partly."
)
_EXACT = "Every walk is the teacher's, projected or not, with every unrounded token within 1e-9. "

THEOREMS = [
    Claim(
        "Lemma A.1",
        "Sign embeddings within ε of each other exist at d = ⌈2 log(2(S+2)(S+1)) / ε²⌉.",
        "At every S and ε some draw fits, and the share is not significantly under 1/2.",
        dictionaries,
    ),
    Claim(
        "Theorem 3.1",
        "One layer of one head runs greedy search exactly, within a norm budget.",
        _EXACT + _BUDGET,
        partial(construction, "greedy"),
    ),
    Claim(
        "Theorem 3.2",
        "Two layers of three heads run DFS exactly, within a norm budget.",
        _EXACT + _BUDGET,
        partial(construction, "dfs"),
    ),
    Claim(
        "Theorem 3.3",
        "Two layers run DFS on a generated tree, within a norm budget. Discrete blocks are exact, "
        "and a thought's error falls exponentially in Λ_B.",
        "Every walk's discrete blocks are the teacher's. Wherever each head's tail δ is at most "
        "1/4, they are exact and a thought is within 2Zδ. " + _BUDGET,
        partial(construction, "implicit"),
    ),
]
TUNING = Claim(
    "Proposition B.18",
    "Gradient descent on a head's temperature lowers its source-selection loss as O(1/t).",
    "For every head and logged step, the margin is at least the paper's, the tail and the loss "
    "are under their bounds, and the temperature has not fallen.",
    tuning,
)
