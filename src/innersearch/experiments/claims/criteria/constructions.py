"""Lemma A.1, Theorems 3.1 to 3.3, Proposition B.18 and Lemma C.1."""

from functools import partial

import pandas as pd
from scipy import stats

from innersearch.experiments.claims.criteria import budgets
from innersearch.experiments.claims.criteria.claim import (
    ABSOLUTE_ROUNDING,
    SIGNIFICANCE,
    Claim,
    Finding,
    Tables,
    at_most,
)

TOKEN_ROUNDING = 1e-9
SQUARED_ROUNDING = ABSOLUTE_ROUNDING**2
NEARLY_MET = 0.9  # some output must reach this share of its envelope, or a smaller one would pass


def dictionaries(tables: Tables) -> Finding:
    """Judge Lemma A.1: at its dimension, at least half of the random dictionaries fit."""
    rows = tables["lemma"].query("dimension == lemma_dimension")
    chance = stats.binom.cdf((rows["success"] * rows["trials"]).round(), rows["trials"], 0.5)
    measured = (
        f"At that d, {rows['success'].min():.0%} to {rows['success'].max():.0%} of draws fit."
    )
    if not (chance > SIGNIFICANCE / len(rows)).all():
        return "differs", measured
    if not (rows["success"] > 0).all():
        return "inconclusive", f"{measured} There were too few draws to find one for every case."
    return "reproduced", measured


def _of(problem: str, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["problem"] == problem]


def _walks(walks: pd.DataFrame, whole_tokens: bool) -> tuple[bool, str]:
    """Return whether all walks are exact, and a sentence that counts them."""
    exact = (walks["exact"] == 1) & (walks["exact_projected"] == 1)
    if whole_tokens:
        exact &= walks["token_error"] < TOKEN_ROUNDING
    return exact.all(), f"{exact.sum():,} of {len(walks):,} closed-loop walks are exact."


def _budget(problem: str, audit: pd.DataFrame) -> Finding:
    """Judge whether a construction's audited weights keep to its theorem's budget."""
    if not budgets.has_the_papers_shape(problem, audit):
        return "differs", "K, J or p is not the paper's."
    if not budgets.gain_is_bracketed(audit):
        return "differs", "An input exceeds our own bound on c_ffn."
    if excesses := budgets.excess_growth(audit):
        return "partly", f"{'; '.join(excesses)}."
    if not budgets.is_wide_enough(audit):
        return "inconclusive", "The audit's range is too short to tell log S from log² S."
    return "reproduced", "No norm or width outgrows the budget."


def explicit(problem: str, tables: Tables) -> Finding:
    """Judge Theorem 3.1 or 3.2: exact walks on a listed tree, within the budget."""
    holds, walked = _walks(_of(problem, tables["walks"]), whole_tokens=True)
    verdict, audited = _budget(problem, _of(problem, tables["audit"]))
    return verdict if holds else "differs", f"{walked} {audited}"


def generated(tables: Tables) -> Finding:
    """Judge Theorem 3.3: exact walks on a generated tree, bounded errors, and the budget."""
    walks = tables["walks"]
    holds, measured = _walks(walks[walks["problem"].str.startswith("implicit")], whole_tokens=False)
    rows = tables["thoughts"].query("tail <= 0.25")
    within = (
        at_most(rows["thought_error"], rows["bound"])
        & at_most(rows["risk"], rows["risk_bound"], floor=SQUARED_ROUNDING)
        & (rows["discrete_exact"] == 1)
    )
    measured += (
        " The error on thoughts and the risk stay within their bounds at "
        f"{within.sum()} of {len(rows)} values of Λ_B."
    )
    if not (holds and within.all()):
        return "differs", measured
    if rows["lambda_b"].nunique() < 2:
        return "inconclusive", f"{measured} It takes two such values to see the error fall."

    verdict, audited = _budget("implicit", _of("implicit", tables["audit"]))
    if verdict != "partly":
        return verdict, f"{measured} {audited}"
    measured += (
        f" So the search holds. Only the budget falls short: with one hidden layer, {audited}"
    )
    deep_verdict, _ = _budget("implicit", _of("implicit, deep", tables["audit"]))
    if deep_verdict == "reproduced":
        return "partly", f"{measured} FFNs of depth ½ log₂(d + C) meet it."
    return "partly", f"{measured} The audit does not show that deeper FFNs meet it."


def tuning(tables: Tables) -> Finding:
    """Judge Proposition B.18: descent on each head's temperature keeps its bounds."""
    rows = tables["tuning"]
    rising = rows.groupby(["seed", "problem", "head"])["temperature"].diff().fillna(0) >= 0
    holds = (
        at_most(rows["paper_margin"], rows["margin"])
        & at_most(rows["tail"], rows["tail_bound"])
        & at_most(rows["loss"], rows["loss_bound"])
        & at_most(rows["payload_error"], rows["payload_bound"], floor=SQUARED_ROUNDING)
        & rising
    )
    heads = holds.groupby([rows["problem"], rows["head"]]).all()
    measured = (
        "The margin and the bounds on the tail, the loss and the payload hold for "
        f"{heads.sum()} of {len(heads)} heads"
    )
    if heads.all():
        return "reproduced", f"{measured}, over {rows['step'].max():,} steps."
    failing = ", ".join(" ".join(head) for head in heads.index[~heads])
    return "partly" if heads.any() else "differs", f"{measured}, and not for {failing}."


def envelope(tables: Tables) -> Finding:
    """Judge Lemma C.1: outputs and losses stay inside the envelope that the norms give."""
    rows = tables["envelope"]
    output_holds = at_most(rows["output_norm"], rows["output_bound"])
    loss_holds = at_most(rows["loss"], rows["loss_bound"])
    holds = output_holds & loss_holds
    nearest = (rows["output_norm"] / rows["output_bound"]).max()
    measured = (
        f"The output and the loss stay inside the envelope on {holds.sum()} of {len(rows)} walks. "
        f"The output of a model that we built as a worst case reaches {nearest:.0%} of the bound."
    )
    if not holds.all():
        return "differs", measured
    if nearest < NEARLY_MET:
        return "inconclusive", f"{measured} So a much smaller envelope would have passed too."
    return "reproduced", measured


def entropy(tables: Tables) -> Finding:
    """Judge Lemma C.2 by two models whose losses lie exponentially far apart in the depth."""
    rows = tables["entropy"].groupby("layers").mean()
    # No ball of radius ε holds both losses, so a cover has two members or more.
    is_apart = rows["loss"] - rows["zero_loss"] > 2 * rows["epsilon"]
    is_allowed = at_most(rows["epsilon"], rows["loss_bound"])
    is_one_budget = at_most(rows["largest_norm"], rows["largest_norm"].iloc[0])
    if not (is_apart & is_allowed & is_one_budget).all():
        return "inconclusive", "Our two models do not refute it, and we have no test that shows it."
    return "differs", (
        f"At each depth K up to {rows.index[-1]}, two models with fixed norms have losses over 2ε "
        "apart, for ε = 4^K / 10. So an ε-cover needs two members, and the entropy is at least "
        "log 2. But the lemma's bound tends to 0. At a fixed depth this costs Theorem 4.1 only a "
        "constant."
    )


_ON_OUR_TREES = "Our construction on sampled irregular trees, and its norms over the audit's range."
_EXACT = "Every walk is the teacher's, projected or not, and every unrounded token is within 1e-9. "
_BUDGET = (
    "K, J and p are the paper's. Along each varied bound, measured / allowed rises by a factor of "
    f"at most {budgets.SCORE_TOLERANCE} for attention and {budgets.FFN_TOLERANCE} for FFNs. "
    "If only that fails, the verdict is partly."
)

THEOREMS = [
    Claim(
        "Lemma A.1",
        "Sign embeddings within ε of each other exist at d = ⌈2 log(2(S+2)(S+1)) / ε²⌉.",
        "At every S and ε some draw fits, and the share is not significantly under 1/2.",
        "Random draws at the sizes in lemma.csv.",
        dictionaries,
        tables=["lemma"],
        figures=[],
    ),
    Claim(
        "Theorem 3.1",
        "One layer of one head runs greedy search exactly, within a norm budget.",
        _EXACT + _BUDGET,
        _ON_OUR_TREES,
        partial(explicit, "greedy"),
        tables=["walks", "audit"],
        figures=["theorems"],
    ),
    Claim(
        "Theorem 3.2",
        "Two layers of three heads run DFS exactly, within a norm budget.",
        _EXACT + _BUDGET,
        _ON_OUR_TREES,
        partial(explicit, "dfs"),
        tables=["walks", "audit"],
        figures=["theorems"],
    ),
    Claim(
        "Theorem 3.3",
        "Two layers run DFS on a generated tree, within a norm budget. Discrete blocks are exact, "
        "and the risk falls exponentially in Λ_B.",
        "Every walk's discrete blocks are the teacher's. Wherever each head's tail δ is at most "
        "1/4, they are exact, a thought is within 2Zδ, and the risk is at most 4Z²δ² for each "
        "token that the weights allow. " + _BUDGET,
        f"{_ON_OUR_TREES} The erratum refutes the gate of Lemma B.17, and not the theorem.",
        generated,
        tables=["walks", "thoughts", "audit"],
        figures=["thoughts", "theorems"],
    ),
]
APPENDICES = [
    Claim(
        "Proposition B.18",
        "Gradient descent on a head's temperature lowers its source-selection loss, and the error "
        "of its payload, as O(1/t).",
        "For every head and logged step, the margin is at least the paper's and the temperature "
        "has not fallen. The tail, the loss and the payload's error are under their bounds.",
        "One temperature at a time, on the heads of our three constructions.",
        tuning,
        tables=["tuning"],
        figures=["tuning"],
    ),
    Claim(
        "Lemma C.1",
        "The output and the loss of every model in the class stay inside an envelope that its "
        "norms give.",
        f"No model exceeds either envelope, and some output reaches {NEARLY_MET:.0%} of its own.",
        "The constructions, random models, and one model that we built to reach the envelope.",
        envelope,
        tables=["envelope"],
        figures=[],
    ),
    Claim(
        "Lemma C.2",
        "The entropy of the losses is at most C·D·log(1 + A/ε), with A polynomial in the depth.",
        "It differs if two models with norms that do not grow have losses over 2ε apart at every "
        "depth, for an ε that the lemma allows and that grows exponentially.",
        "The dependence on depth alone. The errata have the argument, and a repair.",
        entropy,
        tables=["entropy"],
        figures=[],
    ),
]
