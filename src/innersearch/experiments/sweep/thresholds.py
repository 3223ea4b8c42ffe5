"""Where Figure 1's left panel steps up, for several dictionaries."""

import math
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.experiments.sweep.measure import sweep
from innersearch.experiments.trees.files import read_trees
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.results.tables import write_table
from innersearch.search.dictionaries import Dictionary, draw_dictionary
from innersearch.search.trees import Tree

MOST_DICTIONARIES, HALVINGS = 20, 12


class Inputs(NamedTuple):
    trees: Path


def threshold(tree: Tree, dictionary: Dictionary, gap: float, epsilon: float, top: float) -> float:
    """The least Λ_B up to `top` at which rounding recovers the walk, by bisection. Else NaN."""

    def is_recovered(radius: float) -> bool:
        return bool(sweep([tree], dictionary, gap, epsilon, [radius])["recovered"].all())

    if not is_recovered(top):
        return math.nan
    low, high = 0.0, top
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if is_recovered(middle) else (middle, high)
    return high


def thresholds_table(seed: int, settings: Settings, inputs: Inputs, outputs: TableFile) -> None:
    """Each of the sweep's first trees gets a dictionary of its own."""
    gap, epsilon, rows = settings.sweep.gap, settings.sweep.epsilon, []
    trees = read_trees(inputs.trees)[:MOST_DICTIONARIES]
    for sample, tree in enumerate(progress(trees, "thresholds")):
        rng = stream(seed, "thresholds", sample)
        dictionary = draw_dictionary(len(tree), settings.sweep.dimension, epsilon, rng)
        found = threshold(tree, dictionary, gap, epsilon, max(settings.sweep.lambda_b))
        rows.append({"sample": sample, "coherence": dictionary.coherence, "threshold": found})
    write_table(outputs.table, pd.DataFrame(rows))
