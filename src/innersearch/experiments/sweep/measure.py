"""Figure 1, left: the DFS construction's error as Λ_B varies, and where its walk turns exact."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from innersearch.constructions.dfs import RAMP_HALF_WIDTH, Dfs
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.experiments.trees.files import read_dictionary, read_trees
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.transformer.engine import Engine
from innersearch.trees.dictionaries import Dictionary, draw_dictionary
from innersearch.trees.tree import Tree

TOKEN_ROUNDING = 1e-9
MOST_DICTIONARIES = 20
HALVINGS = 12


def sweep(
    trees: list[Tree], dictionary: Dictionary, gap: float, epsilon: float, lambda_b: list[float]
) -> pd.DataFrame:
    """Return the construction's error, its bound and its success, for each Λ_B and tree."""
    bounded = Dfs(
        nodes=len(trees[0]),
        dimension=dictionary.dimension,
        coherence=epsilon,
        reward_bound=max(tree.reward_bound for tree in trees),
        reward_gap=gap,
    )
    policies = [replace(bounded, score_radius=radius) for radius in lambda_b]
    models = [(policy, Engine(policy.weights()), tail_bound(policy)) for policy in policies]
    rows = []
    for sample, tree in enumerate(progress(trees, "sweep")):
        tokens, first = bounded.teacher_forced(tree, dictionary)
        for policy, engine, bound in models:
            summaries = engine.summaries(tokens[:-1], first)
            error, recovered = _judge(policy, summaries, tokens[first - 1 :])
            outputs = engine.last_ffn(np.ascontiguousarray(summaries.T)).T
            exact = np.abs(outputs - tokens[first:]).max() < TOKEN_ROUNDING
            rows.append((policy.score_radius, sample, error, bound, int(recovered), int(exact)))
    columns = ["lambda_b", "sample", "error", "bound", "recovered", "exact"]
    return pd.DataFrame(rows, columns=columns).sort_values(columns[:2], ignore_index=True)


def tail_bound(policy: Dfs) -> float:
    """Return the error that the margins guarantee, or a trivial 2 if the visited flag may fail."""
    tail = policy.tails()
    if tail["visited"] > 1 / 2 - RAMP_HALF_WIDTH:
        return 2.0
    return max(2 * tail["forward"], 2 * tail["backtrack"], tail["route"])


def _judge(policy: Dfs, summaries: np.ndarray, states: np.ndarray) -> tuple[float, bool]:
    """Return the largest error before rounding, and whether rounding gives every teacher token."""
    x = policy.layout
    before = states[:-1]
    after = states[1:]
    # [step]: whether the teacher moves down to a child
    forward = (x.parent.read(after) == x.current.read(before)).all(axis=1)
    summary = np.where(forward[:, None], x.current.read(summaries), x.back.read(summaries))
    target = np.where(forward[:, None], x.current.read(after), x.parent.read(after))
    route = x.route.read(summaries)
    node_error = math.sqrt(policy.dimension) * np.abs(summary - target).max()
    recovered = ((route > 0.5) == forward).all() and (summary * target > 0).all()
    return max(node_error, np.abs(route - forward).max()), bool(recovered)


class Inputs(NamedTuple):
    trees: Path
    dictionary: Path


def sweep_table(settings: Settings, inputs: Inputs, outputs: TableFile) -> None:
    table = sweep(
        read_trees(inputs.trees),
        read_dictionary(inputs.dictionary),
        settings.sweep.gap,
        settings.sweep.epsilon,
        settings.sweep.lambda_b,
    )
    write_table(outputs.table, table)


class TreesFile(NamedTuple):
    trees: Path


def threshold(tree: Tree, dictionary: Dictionary, gap: float, epsilon: float, top: float) -> float:
    """Return the least Λ_B at which rounding recovers the walk, found by bisection.

    It is NaN if the walk is not recovered at `top`.
    """

    def is_recovered(radius: float) -> bool:
        return bool(sweep([tree], dictionary, gap, epsilon, [radius])["recovered"].all())

    if not is_recovered(top):
        return math.nan
    low = 0.0
    high = top
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        if is_recovered(middle):
            high = middle
        else:
            low = middle
    return high


def thresholds_table(seed: int, settings: Settings, inputs: TreesFile, outputs: TableFile) -> None:
    """Write the threshold of each of the sweep's first trees, each with a new dictionary."""
    gap = settings.sweep.gap
    epsilon = settings.sweep.epsilon
    rows = []
    trees = read_trees(inputs.trees)[:MOST_DICTIONARIES]
    for sample, tree in enumerate(progress(trees, "thresholds")):
        rng = stream(seed, "thresholds", sample)
        dictionary = draw_dictionary(len(tree), settings.sweep.dimension, epsilon, rng)
        found = threshold(tree, dictionary, gap, epsilon, max(settings.sweep.lambda_b))
        rows.append({"sample": sample, "coherence": dictionary.coherence, "threshold": found})
    write_table(outputs.table, pd.DataFrame(rows))
