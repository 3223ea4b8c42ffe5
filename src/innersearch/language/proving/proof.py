"""The statement about a language model, and whether the bounds give it."""

import hashlib
from functools import cache

import numpy as np
import pandas as pd

from innersearch.errors import require_count
from innersearch.language.format import LEVELS, MOST_NODES
from innersearch.language.proving.bounds import NEEDED_MARGIN, margins
from innersearch.language.proving.situations import situations
from innersearch.language.proving.tables import Table, table_of
from innersearch.proving.intervals import OutOfReachError
from innersearch.proving.proof import Finding, Proof, not_proved, uncovered

_MARGINS: dict[str, np.ndarray] = {}  # by the weights' digest


@cache
def all_cases() -> Table:
    """Return every situation, as arrays."""
    return table_of(situations())


def prove_language(weights: dict[str, np.ndarray], nodes: int | None, subject: str) -> Proof:
    """Try to prove from a language model's final weights that it runs DFS, whatever it learnt."""
    nodes = MOST_NODES if nodes is None else nodes
    require_count(nodes, "nodes", most=MOST_NODES)
    digest = _digest_of_matrices(weights)
    try:
        if digest not in _MARGINS:
            _MARGINS[digest] = margins(weights, all_cases())
    except OutOfReachError as error:
        return uncovered(str(error), digest)
    moves = [(situation.move, situation.wanted.value) for situation in situations()]
    kinds = pd.DataFrame(moves, columns=["move", "wanted"]).assign(margin=_MARGINS[digest])
    found = [
        Finding(move, "output", wanted, margin, NEEDED_MARGIN)
        for move, wanted, margin in kinds.groupby("move", sort=False).min().itertuples()
    ]
    if not all(finding.holds for finding in found):
        failing = len(kinds) - int((_MARGINS[digest] > NEEDED_MARGIN).sum())
        reason = (
            f"The word of depth-first search is not shown to lead in {failing:,} of "
            f"{len(kinds):,} situations, so the model may run another search, which cannot be "
            'proved, or may need the training of learn("dfs", causal=True, proved=True).'
        )
        return not_proved(reason, found, digest)
    statement = (
        f"Take any tree of at most {nodes:,} nodes, with any names and its edges in any order, "
        f"whose rewards are the whole numbers 0 to {LEVELS - 1} and differ among siblings. "
        f"That allows a node {LEVELS} children. Then {subject} writes the depth-first walk "
        "and ends, if it computes in float32 or better and always takes the likeliest word. The "
        "program checks the two trained layers, and the error of the two fixed ones rests on a "
        f"written argument. The trained weights have the SHA-256 {digest}."
    )
    return Proof(True, statement, pd.DataFrame(found), digest=digest)


def _digest_of_matrices(weights: dict[str, np.ndarray]) -> str:
    found = hashlib.sha256()
    for name, matrix in sorted(weights.items()):
        found.update(repr((name, matrix.shape)).encode())
        found.update((matrix + 0.0).astype("<f4").tobytes())  # the sum turns -0 into 0
    return found.hexdigest()
