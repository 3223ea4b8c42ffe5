"""Theorems 4.1 and 5.1, Corollary 5.2 and Figure 1."""

import pandas as pd

from innersearch.claims import paper
from innersearch.claims.claim import Claim, Finding, Tables

NEAR = 0.05  # in accuracy, to a value that the paper quotes


def _converged(tables: Tables) -> pd.DataFrame:
    rows = tables["rollouts"].query("training == 'converged'")
    return rows.groupby("n_train").mean(numeric_only=True)


def _ends(curve: pd.Series, form: str) -> str:
    first, last = (f"{curve.iloc[i]:{form}} at N = {curve.index[i]}" for i in (0, -1))
    return f"from {first} to {last}"


def excess_risk(tables: Tables) -> Finding:
    rows = _converged(tables)
    risk, slack = rows["risk"], (rows["risk_rate"] / rows["risk"]).min()
    return (
        "consistent" if slack >= 1 and risk.iloc[-1] < risk.iloc[0] else "differs",
        f"Test risk goes {_ends(risk, '.2g')}. The rate, with constant 1, is at least "
        f"{slack:.0e} times that.",
    )


def rounded_rollout(tables: Tables) -> Finding:
    rows = tables["rollouts"]
    holds, informative = rows["walk_success"] >= rows["success_bound"], rows["success_bound"] > 0
    return (
        "differs" if not holds.all() else "reproduced" if informative.any() else "consistent",
        f"It holds for {holds.sum()} of {len(rows)} trained models. The bound is above 0 for "
        f"{informative.sum()}, and at best {rows['success_bound'].max():.3g}.",
    )


def erm_rollout(tables: Tables) -> Finding:
    rows = _converged(tables)
    success, bound = rows["walk_success"], 1 - rows["risk_rate"]
    holds = (success >= bound).all() and success.iloc[-1] >= success.iloc[0]
    return (
        "consistent" if holds else "differs",
        f"The share of exact walks goes {_ends(success, '.2f')}. The bound, with constant 1, is "
        f"at best {bound.max():.0e}.",
    )


def figure_left(tables: Tables) -> Finding:
    sweep = tables["sweep"]
    means = sweep.groupby("lambda_b")[["error", "recovered"]].mean()
    settled = ((means["error"] < 0.5) & (means["recovered"] == 1))[::-1].cummin()[::-1]
    if not settled.any():
        return "differs", "Not every trajectory is recovered at the largest Λ_B."
    measured = f"From Λ_B = {settled.idxmax():g} on, the error is under 1/2 and all are recovered."
    if (sweep["error"] > sweep["bound"]).any():
        return "partly", f"{measured} The error exceeds the bound somewhere."
    return "reproduced", f"{measured} The bound lies above the error."


def figure_right(tables: Tables) -> Finding:
    means = tables["learning"].groupby("n_train")[["test_accuracy", "test_mse"]].mean()
    accuracy, change = means["test_accuracy"], means.iloc[-1] - means.iloc[0]
    measured = (
        f"Accuracy goes {_ends(accuracy, '.2f')}, and the MSE {_ends(means['test_mse'], '.2g')}."
    )
    if not (change["test_accuracy"] > 0 and change["test_mse"] < 0):
        return "differs", measured
    missed = [n for n, v in paper.TEST_ACCURACY.items() if not abs(accuracy.get(n, -1) - v) <= NEAR]
    if missed:
        sizes = " and ".join(map(str, missed))
        return "partly", f"{measured} The trend holds, but not the quoted accuracy at N = {sizes}."
    return "reproduced", measured


THEOREMS = [
    Claim(
        "Theorem 4.1",
        "The risk of an empirical minimiser falls as Õ(min(N^-1/2, 1/N)), times hidden factors.",
        "Converged models' test risk is lower at the largest N than at the smallest, and under "
        "section 4.2's rate with constant 1. Hidden factors allow no more than consistent.",
        excess_risk,
    ),
    Claim(
        "Theorem 5.1",
        "A rounded rollout succeeds with probability at least 1 − 8 × the control risk.",
        "The share of exact walks is at least the bound for every trained model. If no bound is "
        "above 0, the verdict is consistent.",
        rounded_rollout,
    ),
    Claim(
        "Corollary 5.2",
        "An empirical minimiser's rollout succeeds with probability 1 − Õ(τ); τ falls with N.",
        "Converged models' share of exact walks is no lower at the largest N than at the smallest, "
        "and at least 1 − τ. Hidden factors allow no more than consistent.",
        erm_rollout,
    ),
]
FIGURE_1 = [
    Claim(
        "Figure 1 left",
        "As Λ_B grows the error falls below 1/2, and every trajectory is recovered.",
        "From some Λ_B to the largest, the mean error is under 1/2 and every sample is recovered. "
        "If the error ever exceeds the bound, the verdict is partly.",
        figure_left,
    ),
    Claim(
        "Figure 1 right",
        "From N = 16 to 1024, accuracy rises from 0.60 to 1.00 and the MSE falls.",
        f"Accuracy rises and the MSE falls. Unless both quoted accuracies are met within {NEAR}, "
        "the verdict is partly.",
        figure_right,
    ),
]
