"""`prove`: the statement, and what became of the argument."""

import math
from dataclasses import dataclass
from fractions import Fraction

import pandas as pd

from innersearch.controller.controller import Controller, is_ablated_by_kind
from innersearch.controller.walker import Walker
from innersearch.errors import require, require_count
from innersearch.proving.argument import Finding, findings
from innersearch.proving.attention import Trees
from innersearch.proving.cases import SEARCHES
from innersearch.proving.coordinate import Network, OutOfReachError, one_coordinate
from innersearch.tokens.explicit import DfsFormat
from innersearch.tokens.problems import problem_named
from innersearch.trees.codes import MAX_NODES, usual_code
from innersearch.trees.sampling import require_gap

TOKEN_METHODS = ["memory", "teacher", "encode", "decode", "stops", "lift"]


@dataclass(frozen=True, repr=False, eq=False)
class Proof:
    holds: bool
    statement: str
    cases: pd.DataFrame  # up to the first that fails
    reason: str | None = None

    def __repr__(self) -> str:
        return f"<Proved. {self.statement}>" if self.holds else f"<Not proved. {self.reason}>"

    def __bool__(self) -> bool:
        return self.holds


def prove(controller: Walker, *, nodes: int | None = None, gap: float = 0.1) -> Proof:
    """Try to prove from the weights that the controller walks every tree as its teacher does.

    The trees have at most `nodes` nodes, by default as many as the controller takes. Their rewards
    keep within its bound, and siblings lie `gap` apart. A proof that does not hold shows nothing.
    """
    require(controller, Walker, "the controller", "one from learn or Controller.load")
    trees = trees_for(controller, nodes, gap)
    found: list[Finding] = []
    reason = None
    try:
        network = network_of(controller)
        for finding in findings(network, SEARCHES[controller.format.name], trees):
            found.append(finding)
            if not finding.holds:
                reason = _shortfall(finding)
                break
    except (OutOfReachError, OverflowError) as error:
        reason = f"The argument does not cover this model: {error}."
    cases = pd.DataFrame(found, columns=list(Finding._fields))
    return Proof(reason is None, _statement(controller, trees), cases, reason)


def trees_for(controller: Walker, nodes: int | None, gap: float) -> Trees:
    """More nodes than its dictionary has need a larger one, whose coherence may be higher."""
    tokens, coherence = controller.format, controller.dictionary.coherence
    nodes = tokens.nodes if nodes is None else nodes
    require_count(nodes, "nodes", most=MAX_NODES)
    require_gap(gap)
    if nodes > controller.dictionary.nodes:
        coherence = max(coherence, usual_code(nodes, tokens.dimension).coherence)
    bound = tokens.reward_bound if math.isfinite(tokens.reward_bound) else 1
    return Trees(int(nodes), float(bound), float(gap), coherence)


def network_of(controller: Walker) -> Network:
    if not isinstance(controller, Controller):
        raise OutOfReachError("it lies outside the paper's class")
    if is_ablated_by_kind(controller):
        raise OutOfReachError("a head is ablated for one kind of token, which no weights express")
    kind = type(controller.format)
    if kind.name not in SEARCHES:
        raise OutOfReachError(f"it is for {kind.name} search, and not for greedy search or DFS")
    ours = problem_named(kind.name).format
    if any(getattr(kind, name) is not getattr(ours, name) for name in TOKEN_METHODS):
        raise OutOfReachError("it has tokens or a teacher of its own")
    return one_coordinate(controller.weights, controller.format.dimension)


def _shortfall(finding: Finding) -> str:
    return (
        f"In the case {finding.case!r}, {finding.part} should have the signs of {finding.what}. "
        f"Its margin could be bounded only by {finding.margin:.3g}, and {finding.needed:g} is "
        "needed. That does not show the model to be wrong. A larger gap may be provable, and so "
        "may a construction with a larger score_radius."
    )


def _statement(controller: Walker, trees: Trees) -> str:
    tokens = controller.format
    bound, gap = (repr(number).removesuffix(".0") for number in (trees.reward_bound, trees.gap))
    stop = ", and the walk stops where the teacher's does" if isinstance(tokens, DfsFormat) else ""
    return (
        f"For every tree of at most {trees.nodes:,} nodes with rewards in [-{bound}, {bound}] "
        f"and siblings at least {gap} apart, in any order of its edges, and every "
        f"dictionary of {tokens.dimension} signs with a coherence of at most "
        f"{Fraction(trees.coherence).limit_denominator(tokens.dimension)}: each output, rounded to "
        f"the nearest legal token, is the next token of the {tokens.name} teacher{stop}."
    )
