"""Theorems 4.1 and 5.1, and Corollary 5.2. Every risk and share here is a sum over a population."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from innersearch.experiments.claims.criteria.claim import (
    Claim,
    Finding,
    Tables,
    Verdict,
    at_most,
    course,
)
from innersearch.tokens.problems import PAPER

LEAST_SETS = 5  # a slope takes so many training sets for each N
LEAST_RANGE = 4  # and its largest N must be so many times its smallest
RESAMPLINGS = 4000
SLOW_RATE = -1 / 2
ABOVE_THE_FLOOR = 3  # a risk under so many times the training risk is at the optimiser's floor
LEARNT = 0.1  # a model has learnt if its risk is under this share of that of answering zero
NEARLY_ALWAYS = 0.9
NUMERALS = {name: problem.numeral for name, problem in PAPER.items()}
WITH_PROJECTOR = [name for name, problem in PAPER.items() if problem.in_section_5]
WORST_FIRST: list[Verdict] = ["differs", "inconclusive", "consistent", "reproduced"]
Judge = Callable[[pd.DataFrame], Finding]


def _without_any_one_size(judge: Judge, table: str, tables: Tables) -> Finding:
    """Judge a table, and call a good verdict inconclusive if leaving out one N changes it.

    A bad verdict stands, since a single counterexample does refute.
    """
    rows = tables[table]
    verdict, measured = judge(rows)
    if verdict in ("differs", "inconclusive"):
        return verdict, measured
    for size in rows["n_train"].unique():
        rest = rows[rows["n_train"] != size]
        if rest.empty or judge(rest)[0] != verdict:
            return "inconclusive", f"{measured} Without N = {size:,} the criterion is not met."
    return verdict, measured


def _on_each(problems: Iterable[str], rows: pd.DataFrame, judge: Judge) -> Finding:
    """Judge each problem, and return the worst verdict with all the measurements."""
    findings = {NUMERALS[name]: judge(rows[rows["problem"] == name]) for name in problems}
    worst = min((verdict for verdict, _ in findings.values()), key=WORST_FIRST.index)
    return worst, " ".join(f"Problem {name}: {text}" for name, (_, text) in findings.items())


def slope(rows: pd.DataFrame) -> tuple[float, float, float]:
    """Return the slope of the mean log risk in log N, and the two ends of its 95% interval.

    The interval comes from resampling each N's training sets.
    """
    rng = np.random.default_rng(0)
    by_size = np.log(rows["risk"]).groupby(rows["n_train"])
    # [size, resampling]
    resampled = [rng.choice(each, (RESAMPLINGS, len(each))).mean(axis=1) for _, each in by_size]
    log_sizes = np.log(by_size.mean().index)
    slopes = np.polyfit(log_sizes, resampled, 1)[0]  # [resampling]
    low, high = np.quantile(slopes, [0.025, 0.975])
    fitted = np.polyfit(log_sizes, by_size.mean(), 1)[0]
    return fitted, low, high


def _falling_risk(rows: pd.DataFrame) -> Finding:
    """Judge Theorem 4.1 on one problem: the risk falls at least as fast as N^-1/2."""
    by_size = rows.groupby("n_train")
    median = by_size["risk"].median()
    training = by_size["train_risk"].median()
    measured = (
        f"The median risk {course(median, '.2g')}. There the worst model's risk is "
        f"{by_size['risk'].max().iloc[-1]:.2g}, and the training risk is {training.iloc[-1]:.2g}."
    )
    if not at_most(rows["risk"], rows["risk_rate"]).all():
        return "differs", f"{measured} It exceeds the rate with constant 1."
    if by_size.size().min() < LEAST_SETS:
        return "inconclusive", f"{measured} A rate takes {LEAST_SETS} training sets for each N."
    if not median.iloc[-1] <= LEARNT * rows["zero_risk"].min():
        return "inconclusive", f"{measured} The models learnt too little to stand for minimisers."
    # Once the risk is the optimiser's floor, a further fall says nothing about the sample.
    at_the_floor = median.index[median < ABOVE_THE_FLOOR * training]
    last = at_the_floor[0] if len(at_the_floor) else median.index[-1]
    if last < LEAST_RANGE * median.index[0]:
        return "inconclusive", f"{measured} Too few sizes lie above the optimiser's floor."
    fitted, low, high = slope(rows[rows["n_train"] <= last])
    measured += f" Up to N = {last:,} the log-log slope is {fitted:.1f} ({low:.1f} to {high:.1f})."
    if not high <= SLOW_RATE:
        return "inconclusive", f"{measured} That does not show a slope of −1/2 or steeper."
    return "consistent", measured


def _failures(model: pd.Series) -> str:
    """Say on how many trees a model fails, as "no tree", "every tree" or "3 of 125 trees"."""
    if model["failing_trees"] == 0:
        return "no tree"
    if model["failing_trees"] == model["trees"]:
        return "every tree"
    return f"{model['failing_trees']:,} of {model['trees']:,} trees"


def _best_and_worst(models: pd.DataFrame) -> str:
    """Return a sentence on the trees that the best and the worst model fail on."""
    best_first = models.sort_values("failing_trees")
    best = _failures(best_first.iloc[0])
    worst = _failures(best_first.iloc[-1])
    if best == worst:
        return f"Each fails on {best}."
    return f"The best fails on {best}, and the worst on {worst}."


def _every_tree(rows: pd.DataFrame) -> Finding:
    """Judge Theorem 5.1: the chance that a walk fails is at most 8 times the control risk."""
    violations = rows["failing_though_near"].sum()
    failing = rows["failing_trees"].sum()
    bound = 8 * rows["control_risk"]
    holds = at_most(rows["failure"], bound)
    measured = (
        f"The bound holds for {holds.sum()} of {len(rows)} models. {_best_and_worst(rows)} "
        f"Of their {rows['trees'].sum():,} walks, {failing:,} fail. The proof says that a failing "
        f"walk has a large control error, and {failing - violations:,} of them do."
    )
    if violations or not holds.all():
        return "differs", measured
    if not ((rows["failure"] > 0) & (bound < 1)).any():
        return "inconclusive", f"{measured} But no model both fails somewhere and has a bound."
    return "reproduced", measured


def _lower_bound(rows: pd.DataFrame) -> Finding:
    """Judge Corollary 5.2 on one problem: the share of exact walks comes near 1."""
    worst = rows.groupby("n_train")["walk_success"].min()
    measured = f"The worst model's share of exact walks {course(worst, '.3f')}."
    if not at_most(1 - 4 * rows["risk_rate"], rows["walk_success"]).all():
        return "differs", f"{measured} That is under 1 − 4τ."
    if not worst.iloc[-1] >= NEARLY_ALWAYS:
        return "inconclusive", f"{measured} That does not show a share near 1."
    return "consistent", measured


_excess_risk = partial(_on_each, NUMERALS, judge=_falling_risk)
_erm_rollout = partial(_on_each, WITH_PROJECTOR, judge=_lower_bound)
_ANY_SIZE = " The verdict must be the same with any one N left out."

THEOREMS = [
    Claim(
        "Theorem 4.1",
        "The risk of an empirical minimiser falls as Õ(min(N^-1/2, 1/N)), times hidden factors.",
        "For each problem, every model's risk is under section 4.2's rate with constant 1, and the "
        f"median ends under {LEARNT:.0%} of the risk of always answering zero. The slope in N is "
        f"fitted up to the first N at which the median risk is under {ABOVE_THE_FLOOR} times the "
        "median training risk. Its whole 95% interval lies at or below −1/2." + _ANY_SIZE,
        "Trained tied models stand in for minimisers, on one population of small trees. The bound "
        "hides its constants, so only the slope is tested.",
        partial(_without_any_one_size, _excess_risk, "minimisers"),
        tables=["minimisers"],
        figures=["minimisers"],
    ),
    Claim(
        "Theorem 5.1",
        "A rounded rollout succeeds with probability at least 1 − 8 × the control risk.",
        "For every model of Problems I and II and every tree, a walk fails only if some squared "
        "control error is at least 1/4, and the bound holds. "
        "Some model fails on some tree while its bound is above 0." + _ANY_SIZE,
        "Every tree of the population, with no sampling, for the models that we trained.",
        partial(_without_any_one_size, _every_tree, "tree_checks"),
        tables=["tree_checks"],
        figures=["failures"],
    ),
    Claim(
        "Corollary 5.2",
        "An empirical minimiser's rollout succeeds with probability at least 1 − Õ(τ).",
        "For Problems I and II, every model's share of exact walks is at least 1 − 4τ. At the "
        f"largest N the worst is at least {NEARLY_ALWAYS}. No rise is asked for." + _ANY_SIZE,
        "The models of Theorem 4.1. With constant 1 the bound is negative unless τ is under 1/4, "
        "so the test is whether success comes near 1.",
        partial(_without_any_one_size, _erm_rollout, "minimisers"),
        tables=["minimisers"],
        figures=[],
    ),
]
