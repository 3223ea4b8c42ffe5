"""What became of an attempt at a proof, and the statement about a language model."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from innersearch.errors import require_count
from innersearch.proving import language
from innersearch.proving.argument import Finding
from innersearch.proving.intervals import OutOfReachError
from innersearch.proving.situations import WANTED, situations
from innersearch.tokens import text

_MARGINS: dict[str, np.ndarray] = {}  # by a language model's digest


@dataclass(frozen=True, repr=False, eq=False)
class Proof:
    holds: bool
    statement: str  # the theorem if it holds, and otherwise only "Not proved."
    cases: pd.DataFrame  # up to the first that fails
    reason: str | None = None
    digest: str | None = None  # the SHA-256 of the weights

    def __repr__(self) -> str:
        return f"<Proved. {self.statement}>" if self.holds else f"<Not proved. {self.reason}>"

    def __bool__(self) -> bool:
        return self.holds


def prove_language(weights: dict[str, np.ndarray], nodes: int | None, subject: str) -> Proof:
    """Try to prove from a language model's final weights that it runs DFS, whatever it learnt."""
    nodes = text.MOST_NODES if nodes is None else nodes
    require_count(nodes, "nodes", most=text.MOST_NODES)
    digest = _digest_of_matrices(weights)
    try:
        if digest not in _MARGINS:
            _MARGINS[digest] = language.margins(weights)
    except OutOfReachError as error:
        return uncovered(str(error), digest)
    kinds = pd.DataFrame(situations())[["move", "wanted"]].assign(margin=_MARGINS[digest])
    found = [
        Finding(move, "output", WANTED[wanted], margin, language.NEEDED_MARGIN)
        for move, wanted, margin in kinds.groupby("move", sort=False).min().itertuples()
    ]
    if not all(finding.holds for finding in found):
        failing = len(kinds) - int((_MARGINS[digest] > language.NEEDED_MARGIN).sum())
        reason = (
            f"The word of depth-first search is not shown to lead in {failing:,} of "
            f"{len(kinds):,} situations, so the model may run another search, which cannot be "
            'proved, or may need the training of learn("dfs", causal=True, proved=True).'
        )
        return not_proved(reason, found, digest)
    statement = (
        f"Take any tree of at most {nodes:,} nodes, with any names and its edges in any order, "
        f"whose rewards are the whole numbers 0 to {text.LEVELS - 1} and differ among siblings. "
        f"That allows a node {text.LEVELS} children. Then {subject} writes the depth-first walk "
        "and ends, if it computes in float32 or better and always takes the likeliest word. The "
        "program checks the two trained layers, and the error of the two fixed ones rests on a "
        f"written argument. The trained weights have the SHA-256 {digest}."
    )
    return Proof(True, statement, pd.DataFrame(found), digest=digest)


def not_proved(reason: str, found: list[Finding], digest: str | None) -> Proof:
    """Return a result that states no theorem, so that nobody can quote one from it."""
    cases = pd.DataFrame(found, columns=list(Finding._fields))
    return Proof(False, "Not proved.", cases, reason, digest)


def uncovered(why: str, digest: str | None = None) -> Proof:
    """Return the result for a model on which the argument cannot be tried."""
    return not_proved(f"The argument does not cover this model: {why}.", [], digest)


def _digest_of_matrices(weights: dict[str, np.ndarray]) -> str:
    found = hashlib.sha256()
    for name, matrix in sorted(weights.items()):
        found.update(repr((name, matrix.shape)).encode())
        found.update((matrix + 0.0).astype("<f4").tobytes())  # the sum turns -0 into 0
    return found.hexdigest()
