"""The statement about a language model, and whether the bounds give it."""

import hashlib
from collections import defaultdict
from functools import lru_cache

import numpy as np
import pandas as pd

from innersearch.errors import require_count
from innersearch.language.format import LEVELS, MOST_NODES
from innersearch.language.proving.bounds import NEEDED_MARGIN, StepBounds
from innersearch.language.proving.reads import reads_of
from innersearch.language.proving.situations import situations
from innersearch.language.proving.tables import Table, table_of
from innersearch.proving.intervals import OutOfReachError
from innersearch.proving.proof import Finding, Proof, not_proved, uncovered
from innersearch.trees.search import Search, name_of

NO_SEARCH = "it learnt from a function, and only a Search can be proved"
# Each situation's margin, and what the heads read, by the matrices' digest and the search
_FOUND: dict[tuple[str, Search], tuple[np.ndarray, pd.DataFrame]] = {}


@lru_cache(maxsize=8)
def cases_of(search: Search) -> Table:
    """Return every situation of a search, as arrays."""
    return table_of(situations(search))


def prove_language(
    weights: dict[str, np.ndarray],
    search: Search | None,
    nodes: int | None,
    subject: str,
    digest: str | None = None,
) -> Proof:
    """Try to prove from a language model's final weights that it runs this search.

    `search` is None if the model's teacher was no `Search`. `subject` names the model, and so
    does the `digest`, which is by default that of the weights. The names' overlap is the caller's
    to check.
    """
    nodes = MOST_NODES if nodes is None else nodes
    require_count(nodes, "nodes", most=MOST_NODES)
    key = _digest_of_matrices(weights)
    digest = digest or key
    if search is None:
        return uncovered(NO_SEARCH, digest)
    try:
        if (key, search) not in _FOUND:
            bounds = StepBounds.of(weights, cases_of(search))
            moves = [move for move, _ in _moves_of(search)]
            _FOUND[key, search] = (bounds.margins(), reads_of(bounds, moves))
    except OutOfReachError as error:
        return uncovered(str(error), digest)
    each_margin, reads = _FOUND[key, search]
    found = _least_of_each_move(search, each_margin)
    # A margin that is not a number counts as failing.
    if failing := len(each_margin) - int((each_margin > NEEDED_MARGIN).sum()):
        reason = (
            f"The word of {name_of(search)} search is not shown to lead in {failing:,} of "
            f"{len(each_margin):,} situations, so the model may make mistakes, or may only need "
            "the training of learn(…, causal=True, proved=True)."
        )
        return not_proved(reason, found, digest)
    statement = (
        f"Take any tree of at most {nodes:,} nodes, whose nodes have the model's own names, whose "
        f"edges come in any order, and whose rewards are the whole numbers 0 to {LEVELS - 1} and "
        f"differ among siblings. That allows a node {LEVELS} children. Then {subject} writes the "
        f"walk of the following search and ends, if it always takes the likeliest word. {search} "
        f"Its weights have the SHA-256 {digest}."
    )
    return Proof(True, statement, pd.DataFrame(found), digest=digest, reads=reads.copy())


@lru_cache(maxsize=8)
def _moves_of(search: Search) -> list[tuple[str, str]]:
    """Return each situation's kind of move, and what it must write."""
    return [
        (situation.move, situation.wanted.value if situation.wanted else "the end")
        for situation in situations(search)
    ]


def _least_of_each_move(search: Search, each_margin: np.ndarray) -> list[Finding]:
    """Return a row for each kind of move, with the least margin of its situations."""
    by_move: dict[tuple[str, str], list[float]] = defaultdict(list)
    for move, margin in zip(_moves_of(search), each_margin, strict=True):
        by_move[move].append(margin)
    return [
        Finding(move, "output", wanted, float(np.min(found)), NEEDED_MARGIN)
        for (move, wanted), found in by_move.items()
    ]


def _digest_of_matrices(weights: dict[str, np.ndarray]) -> str:
    """Hash the matrices. An ending of zeros counts as none, as in a file without `can_end`."""
    found = hashlib.sha256()
    for name, matrix in sorted(weights.items()):
        if name == "last_end" and not matrix.any():
            continue
        found.update(repr((name, matrix.shape)).encode())
        # The sum turns -0 into 0. A model's weights are float32, and a folder's products float64.
        found.update((matrix + 0.0).astype(matrix.dtype.newbyteorder("<")).tobytes())
    return found.hexdigest()
