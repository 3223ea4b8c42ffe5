"""Lemma A.1: how often independent random signs are within ε of each other."""

from itertools import product

import pandas as pd

from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.results.intervals import share_columns
from innersearch.results.tables import write_table
from innersearch.search.dictionaries import Dictionary, lemma_dimension

NODES, EPSILONS = (10, 85, 341), (0.125, 0.25, 0.45)
SHARES_OF_DIMENSION = (0.5, 1.0)  # half of the lemma's d shows that a draw can fail


def lemma(seed: int, trials: int) -> pd.DataFrame:
    rows = []
    for case in progress(list(product(NODES, EPSILONS, SHARES_OF_DIMENSION)), "lemma"):
        nodes, epsilon, share = case
        rng, needed = stream(seed, "lemma", *case), lemma_dimension(nodes, epsilon)
        shape = (nodes + 2, round(share * needed))
        draws = (Dictionary(2 * rng.integers(2, size=shape, dtype="i1") - 1) for _ in range(trials))
        rows.append(
            {"nodes": nodes, "epsilon": epsilon, "dimension": shape[1], "lemma_dimension": needed}
            | {"trials": trials}
            | share_columns("success", [draw.coherence <= epsilon for draw in draws])
        )
    return pd.DataFrame(rows)


def lemma_table(seed: int, settings: Settings, outputs: TableFile) -> None:
    write_table(outputs.table, lemma(seed, settings.claims.dictionary_trials))
