"""Whether the audited weights have a theorem's shape and keep within its budget."""

import pandas as pd

from innersearch.experiments.claims.criteria.claim import at_most
from innersearch.tokens.problems import PAPER, problem_named

SYMBOLS = {
    "ffn_width": "W_ffn",
    "value_norm": "Λ_V",
    "score_norm": "Λ_B",
    "ffn_norm": "Λ_ffn",
    "ffn_gain": "c_ffn",
}
# How far measured / allowed may rise along a bound. An FFN's weights are balanced by powers of
# two, and 1 + R + Δ only approaches R, so its ratios move a little without any trend.
SCORE_TOLERANCE = 1.25
FFN_TOLERANCE = 1.7
# Over this range of S, an extra factor of log S comes to 1.87, which exceeds both tolerances.
LEAST_RANGE = 100


def has_the_papers_shape(problem: str, audit: pd.DataFrame) -> bool:
    """Return whether every audited model has the paper's layers, heads and token width."""
    record = problem_named(problem)
    blocks, scalars = PAPER[problem].width
    layers = record.layers
    heads = record.heads
    width = blocks * audit["dimension"] + audit["branching"] + scalars
    fits = (audit["layers"] == layers) & (audit["heads"] <= heads) & (audit["token_width"] == width)
    return bool(fits.all())


def gain_is_bracketed(audit: pd.DataFrame) -> bool:
    """Return whether every gain that an input reached is within our upper bound on c_ffn."""
    return bool(at_most(audit["ffn_gain_reached"], audit["ffn_gain"]).all())


def is_wide_enough(audit: pd.DataFrame) -> bool:
    """Return whether S was varied far enough to reveal an extra factor of log S."""
    return audit.query("varied == 'S'")["factor"].max() >= LEAST_RANGE


def growth(audit: pd.DataFrame) -> pd.DataFrame:
    """Return how far measured / allowed rises, for each quantity along each varied bound."""
    found = []
    for varied, rows in audit.groupby("varied"):
        for name, symbol in SYMBOLS.items():
            ratios = (rows[name] / rows[f"{name}_allowed"]).groupby(rows["factor"]).mean()
            rise = ratios.max() / ratios.iloc[0]
            tolerance = FFN_TOLERANCE if name.startswith("ffn") else SCORE_TOLERANCE
            found.append((symbol, varied, ratios.index[-1], rise, rise <= tolerance))
    return pd.DataFrame(found, columns=["symbol", "varied", "factor", "rise", "is_within"])


def excess_growth(audit: pd.DataFrame) -> list[str]:
    """Return a phrase for each quantity that grows faster than the theorem allows."""
    return [
        f"{row.symbol} outgrows the budget {row.rise:.1f}-fold "
        f"as {row.varied} grows {row.factor:,}-fold"
        for row in growth(audit).query("not is_within").itertuples()
    ]
