"""The proof of a controller: whether the argument applies, the statement, and its reach."""

import hashlib
import math
from bisect import bisect_left
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from innersearch.controller.overrides import overrides
from innersearch.errors import require_count
from innersearch.proving.argument import GAP_SLACK, Argument, Setting
from innersearch.proving.cases import SEARCHES, SearchCases
from innersearch.proving.coordinate import one_coordinate
from innersearch.proving.hints import suggest
from innersearch.proving.intervals import OutOfReachError
from innersearch.proving.proof import Finding, Proof, Reach, not_proved
from innersearch.tokens.explicit import DfsFormat
from innersearch.tokens.problems import problem_named
from innersearch.transformer.weights import FactoredFfn, Transformer
from innersearch.trees.codes import CAPACITY

if TYPE_CHECKING:
    from innersearch.controller.controller import Controller

TOKEN_METHODS = ["memory", "teacher", "encode", "decode", "stops", "is_stop", "lift", "asked_once"]
FINEST = 1000  # the smallest gap that is tried is R over this
_LEAST_GAPS: dict[tuple[str, str, Setting], float] = {}  # by the search and the weights' digest


def prove_controller(controller: "Controller", nodes: int | None, gap: float) -> Proof:
    """Run the argument on a controller's weights, up to the first finding that fails."""
    setting = setting_for(controller, nodes)
    digest = digest_of(controller.engine.model)
    found: list[Finding] = []
    reason = None
    try:
        for finding in argument_for(controller, setting).findings(gap):
            found.append(finding)
            if not finding.holds:
                reason = _shortfall(finding)
                break
    except (OutOfReachError, OverflowError) as error:
        reason = f"The argument does not cover this model: {error}."
    if reason:
        return not_proved(reason, found, digest)
    statement = _statement(controller, setting, gap, digest)
    return Proof(True, statement, pd.DataFrame(found), digest=digest)


def reach_of(controller: "Controller", nodes: int | None, gap: float) -> Reach:
    """Stretch a statement that has been proved, to more nodes and to a smaller gap."""
    setting = setting_for(controller, nodes)
    most = most_nodes(controller)
    least = min(gap, _least_gap(controller, setting))
    largest = most if prove_controller(controller, most, gap) else setting.nodes
    return Reach(largest, least, _most_children(setting, least))


def covers(controller: "Controller", gap: float) -> bool | None:
    """Return whether a proof covers the controller's trees with that gap.

    The result is None if no gap can be proved. The first statement that is tried is wide enough for
    controllers of any size to share it.
    """
    own = setting_for(controller, None)
    shared = own._replace(nodes=most_nodes(controller), coherence=max(own.coherence, 1 / 8))
    verdict = None
    for setting in (shared, own):
        least = _least_gap(controller, setting)
        if math.isinf(least):
            continue
        # Evenly spaced rewards miss their gap by a rounding error, for which the argument allows.
        if gap >= least * (1 - GAP_SLACK / 2):
            return True
        verdict = False
    return verdict


def _least_gap(controller: "Controller", setting: Setting) -> float:
    """Return the smallest gap R / n for which the argument holds, or infinity."""
    try:
        cases_for(controller)
        key = controller.format.name, digest_of(controller.engine.model), setting
        if key not in _LEAST_GAPS:
            _LEAST_GAPS[key] = _bisected(argument_for(controller, setting), setting.reward_bound)
    except (OutOfReachError, OverflowError):
        return math.inf
    return _LEAST_GAPS[key]


def _bisected(argument: Argument, reward_bound: float) -> float:
    """Return the smallest gap R / n, for n up to FINEST, at which all holds, or infinity."""

    def fails(parts: int) -> bool:
        return not all(finding.holds for finding in argument.findings(reward_bound / parts))

    finest = bisect_left(range(1, FINEST + 1), True, key=fails)
    return reward_bound / finest if finest else math.inf


def most_nodes(controller: "Controller") -> int:
    """Return the nodes of the largest dictionary that we build in the controller's dimension."""
    built = CAPACITY.get(controller.format.dimension, 0) - 2
    return max(built, controller.dictionary.nodes, controller.format.nodes)


def setting_for(controller: "Controller", nodes: int | None) -> Setting:
    """Return what the statement assumes about trees of so many nodes.

    More nodes than the controller's dictionary has need a larger one, of any coherence it admits.
    """
    tokens = controller.format
    coherence = controller.dictionary.coherence
    nodes = tokens.nodes if nodes is None else nodes
    require_count(nodes, "nodes", most=most_nodes(controller))
    if nodes > controller.dictionary.nodes:
        coherence = tokens.coherence
    bound = tokens.reward_bound if math.isfinite(tokens.reward_bound) else 1
    return Setting(int(nodes), float(bound), float(coherence), controller.dtype)


def argument_for(controller: "Controller", setting: Setting) -> Argument:
    """Return the argument for the weights that a controller runs, or raise OutOfReachError."""
    search = cases_for(controller)
    network = one_coordinate(controller.engine.model, controller.format.dimension)
    return Argument(network, search, setting, suggest)


def cases_for(controller: "Controller") -> SearchCases:
    """Return the cases to prove for a controller's search.

    Raises OutOfReachError unless `run` only multiplies the weights and rounds the output, with the
    usual tokens of greedy search or DFS.
    """
    if reason := controller.more_than_weights():
        raise OutOfReachError(reason)
    name = controller.format.name
    engine = controller.engine
    if name not in SEARCHES:
        raise OutOfReachError(f"it is for {name} search, and not for greedy search or DFS")
    tokens = controller.format
    usual = problem_named(name).format
    longest = usual(nodes=tokens.nodes, dimension=tokens.dimension).max_tokens
    runs_as_usual = tokens.max_tokens >= longest and not tokens.writes_the_root
    if overrides(tokens, usual, TOKEN_METHODS) or not runs_as_usual:
        raise OutOfReachError("it has tokens or a teacher of its own")
    if any(isinstance(ffn, FactoredFfn) for ffn in engine.model.ffns):
        raise OutOfReachError(
            "it has pooled units, and runs through factors of its matrices; "
            "learn(…, proved=True) trains a model without them"
        )
    return SEARCHES[name]


def digest_of(weights: Transformer) -> str:
    """Hash the registers, the heads' names, and the place and value of each nonzero entry."""
    names = [list(layer) for layer in weights.layers]
    depths = [len(ffn) for ffn in weights.ffns]
    found = hashlib.sha256(repr((weights.layout.widths, names, depths, weights.causal)).encode())
    matrices = [matrix for head in weights.heads.values() for matrix in head]
    for matrix in [*matrices, *(each.weight for ffn in weights.ffns for each in ffn)]:
        entries = matrix.sorted_indices().tocoo()
        table = np.column_stack([entries.row, entries.col, entries.data])[entries.data != 0]
        found.update(np.array([*matrix.shape, len(table)], "<f8").tobytes())
        found.update(table.astype("<f8").tobytes())
    for ffn in weights.ffns:
        for each in ffn:
            found.update(each.bias.astype("<f8").tobytes())
    return found.hexdigest()


def _most_children(setting: Setting, gap: float) -> int:
    """Return the most children that a node can have, if their rewards are `gap` apart."""
    gaps = 2 * setting.reward_bound / gap + 1e-9  # a whole number may have been rounded down
    fitting = math.floor(min(gaps, setting.nodes)) + 1
    return min(fitting, setting.nodes - 1)


def _shortfall(finding: Finding) -> str:
    """Return the reason for a proof that fails at this finding."""
    return (
        f"In the case {finding.case!r}, {finding.part} should have the signs of {finding.what}. "
        f"Its margin could be bounded only by {finding.margin:.3g}, and rounding errors could take "
        f"{finding.needed:.3g}. That does not show the model to be wrong. A larger gap may be "
        "provable, and so may a construction with a larger score_radius."
    )


def _statement(controller: "Controller", setting: Setting, gap: float, digest: str) -> str:
    """Return the theorem that has been proved, in words."""
    tokens = controller.format
    bound = repr(setting.reward_bound).removesuffix(".0")
    apart = repr(gap).removesuffix(".0")
    call = "run(tree)" if controller.needs_projector else "run(tree, project=True)"
    stop = ", and stops where the teacher does" if isinstance(tokens, DfsFormat) else ""
    return (
        f"Take any tree of at most {setting.nodes:,} nodes, with its edges in any order, whose "
        f"rewards lie in [-{bound}, {bound}] with siblings at least {apart} apart. That allows a "
        f"node {_most_children(setting, gap):,} children. Take any dictionary of "
        f"{tokens.dimension} signs with a coherence of at most "
        f"{Fraction(setting.coherence)}. Then {call} in {setting.dtype}, which rounds each output "
        f"to the nearest legal token, makes every step of the {tokens.name} teacher{stop}. "
        f"The weights have the SHA-256 {digest}."
    )
