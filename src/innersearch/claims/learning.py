"""Theorems 4.1 and 5.1, and Corollary 5.2."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from scipy import stats

from innersearch.claims.claim import SIGNIFICANCE, Claim, Finding, Tables, Verdict, at_most
from innersearch.problems.catalogue import PAPER

LEAST_SIZES, LEAST_RANGE = 4, 16  # of N, for a slope with an interval
SLOW_RATE = -1 / 2
LEARNT = 0.1  # of the risk of always answering zero
USEFUL_BOUND = 1 / 2  # on the chance of success
NEARLY_ALWAYS = 0.9
NUMERALS = {name: problem.numeral for name, problem in PAPER.items()}
WITH_PROJECTOR = [name for name, problem in PAPER.items() if problem.in_section_5]
WORST_FIRST: list[Verdict] = ["differs", "inconclusive", "consistent"]


def _on_each(
    problems: Iterable[str], tables: Tables, judge: Callable[[pd.DataFrame], Finding]
) -> Finding:
    """The worst verdict on a problem's rows, which are by N and averaged over the seeds."""
    by_problem = tables["minimisers"].groupby("problem")
    findings = {
        NUMERALS[name]: judge(by_problem.get_group(name).groupby("n_train").mean(numeric_only=True))
        for name in problems
    }
    worst = min((verdict for verdict, _ in findings.values()), key=WORST_FIRST.index)
    return worst, " ".join(f"{name}: {measured}" for name, (_, measured) in findings.items())


def ends(curve: pd.Series, form: str) -> str:
    first, last = (f"{curve.iloc[i]:{form}} at N = {curve.index[i]:,}" for i in (0, -1))
    return f"from {first} to {last}"


def _slope(curve: pd.Series) -> tuple[float, float, float]:
    """On logarithmic axes, with its 95% interval."""
    fit = stats.linregress(np.log(curve.index), np.log(curve))
    half = stats.t.ppf(0.975, len(curve) - 2) * fit.stderr
    return fit.slope, fit.slope - half, fit.slope + half


def _chance_of_so_few(failures: pd.Series, others: pd.Series, trees: pd.Series) -> np.ndarray:
    """Fisher's test: that a sample has so few failures, if it is like one with `others`."""
    return stats.hypergeom.cdf(failures, 2 * trees, failures + others, trees)


def _failures(rows: pd.DataFrame) -> pd.Series:
    return ((1 - rows["walk_success"]) * rows["trees"]).round()


def excess_risk(tables: Tables) -> Finding:
    verdict, measured = _on_each(NUMERALS, tables, _falling_risk)
    if verdict == "consistent":
        rows = tables["minimisers"]
        slack = int(np.log10((rows["risk_rate"] / rows["risk"]).min()))
        measured += (
            f" The bound itself is over {10**slack:,} times the risk, so only the slope is tested."
        )
    return verdict, measured


def _falling_risk(rows: pd.DataFrame) -> Finding:
    risk = rows["risk"]
    measured = f"The risk goes {ends(risk, '.2g')}"
    if not at_most(risk, rows["risk_rate"]).all():
        return "differs", f"{measured}, and exceeds the rate with constant 1."
    if len(risk) < LEAST_SIZES or risk.index[-1] < LEAST_RANGE * risk.index[0]:
        return "inconclusive", (
            f"{measured}. A rate takes at least {LEAST_SIZES} sizes that span a factor of "
            f"{LEAST_RANGE}."
        )
    slope, low, high = _slope(risk)
    measured += f", with a slope of {slope:.1f} (95% interval {low:.1f} to {high:.1f})."
    if not risk.iloc[-1] <= LEARNT * rows["zero_risk"].iloc[-1]:
        return "inconclusive", f"{measured} The models learnt too little to stand for minimisers."
    if not high <= SLOW_RATE:
        return "inconclusive", f"{measured} That does not show a slope of −1/2 or steeper."
    return "consistent", measured


def rounded_rollout(tables: Tables) -> Finding:
    rows = tables["minimisers"]
    rows = rows[rows["problem"].isin(WITH_PROJECTOR)]
    bound, trees = rows["success_bound"], rows["trees"]
    # By the theorem's proof, at most so many of the trees behind the risk can have failed.
    allowed = np.floor((1 - bound.clip(0, 1)) * trees + 1e-9)
    level = SIGNIFICANCE / len(rows)
    holds = at_most(bound, rows["walk_success"])
    useful = (bound >= USEFUL_BOUND) & (_chance_of_so_few(allowed, trees, trees) < level)
    measured = (
        f"The share of exact walks on new trees meets the bound for {holds.sum()} of {len(rows)} "
        f"trained models. The bound is at least 1/2 for {(bound >= USEFUL_BOUND).sum()} of them."
    )
    if (_chance_of_so_few(allowed, _failures(rows), trees) < level).any():
        return "differs", measured
    if not holds.all():
        return "inconclusive", f"{measured} The shortfall is within the noise of sampling."
    if not useful.any():
        return (
            "inconclusive",
            f"{measured} With these bounds and trees, no model could have failed.",
        )
    return "reproduced", measured


def erm_rollout(tables: Tables) -> Finding:
    verdict, measured = _on_each(WITH_PROJECTOR, tables, _rising_success)
    if verdict == "consistent" and (tables["minimisers"]["risk_rate"] >= 1).all():
        measured += " The bound itself is negative at these sizes, so only the rise is tested."
    return verdict, measured


def _rising_success(rows: pd.DataFrame) -> Finding:
    success, failures = rows["walk_success"], _failures(rows)
    measured = f"The share of exact walks goes {ends(success, '.2f')}."
    if not at_most(1 - rows["risk_rate"], success).all():
        return "differs", f"{measured} That is under 1 − τ with constant 1."
    chance = _chance_of_so_few(failures.iloc[-1], failures.iloc[0], rows["trees"].iloc[0])
    if not (chance < SIGNIFICANCE and success.iloc[-1] >= NEARLY_ALWAYS):
        return "inconclusive", f"{measured} That does not show a rise towards 1."
    return "consistent", measured


THEOREMS = [
    Claim(
        "Theorem 4.1",
        "The risk of an empirical minimiser falls as Õ(min(N^-1/2, 1/N)), times hidden factors.",
        "For each problem, the risk of trained models of the class is under section 4.2's rate "
        f"with constant 1, and ends under {LEARNT:.0%} of the risk of always answering zero. The "
        "whole 95% interval of its slope in N lies at or below −1/2. Hidden factors allow no more "
        "than consistent.",
        excess_risk,
    ),
    Claim(
        "Theorem 5.1",
        "A rounded rollout succeeds with probability at least 1 − 8 × the control risk.",
        "For every such model of Problems I and II, the share of exact walks on one set of trees "
        "is at least the bound from its risk on another. Some bound is at least 1/2, with enough "
        "trees to refute it. A significant shortfall, by Fisher's test, means differs.",
        rounded_rollout,
    ),
    Claim(
        "Corollary 5.2",
        "An empirical minimiser's rollout succeeds with probability 1 − Õ(τ); τ falls with N.",
        "For Problems I and II, those models' share of exact walks is at least 1 − τ. It rises "
        "significantly from the smallest N to the largest, where it is at least "
        f"{NEARLY_ALWAYS}. Hidden factors allow no more than consistent.",
        erm_rollout,
    ),
]
