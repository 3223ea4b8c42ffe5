"""Closed-loop walks of the expanded models through section 5's projector, on unseen trees."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.learning.tied import problems
from innersearch.learning.tied.expansion import expand
from innersearch.learning.tied.model import TiedController
from innersearch.model.engine import Engine
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.problems.formats.format import TokenFormat
from innersearch.problems.rollout import Rollout, rollout
from innersearch.results.intervals import share_columns
from innersearch.results.tables import write_table
from innersearch.search.codes import scrambled_code
from innersearch.search.shapes import mixed_trees, wide_trees, with_real_rewards
from innersearch.search.trees import Tree
from innersearch.solving.learned import SHARPENING, load_tied

NARROW, NARROW_GAP = 4, 0.1
LEAST_WIDE_NODES = 64
FEWER_TREES = {1024: 12, 256: 3}  # from so many nodes on, DFS walks this many times fewer


class Row(NamedTuple):
    children: int
    nodes: int
    trees: int

    @property
    def gap(self) -> float:
        return min(NARROW_GAP, 1 / self.children)

    def draw(self, rng: np.random.Generator) -> list[Tree]:
        shapes = mixed_trees if self.children == NARROW else wide_trees
        drawn = shapes(self.trees, self.nodes, self.children, rng)
        return [with_real_rewards(tree, self.gap, rng) for tree in drawn]


def rows_for(problem: str, settings: Settings) -> Iterator[Row]:
    trees = settings.discovery.trees
    if problem == "greedy":
        yield from (Row(NARROW, nodes, trees) for nodes in settings.discovery.greedy_sizes)
    elif problem == "implicit":
        yield from (Row(NARROW, nodes, trees) for nodes in settings.discovery.implicit_sizes)
    else:
        for nodes in settings.discovery.dfs_sizes:
            fewer = next((times for size, times in FEWER_TREES.items() if nodes >= size), 1)
            yield Row(NARROW, nodes, max(trees // fewer, 2))
        for children in settings.discovery.children:
            yield Row(children, max(LEAST_WIDE_NODES, 2 * children), trees)


def measure(model: TiedController, name: str, row: Row, rng: np.random.Generator) -> dict[str, Any]:
    problem = problems.token_format(name, row.nodes, model.dimension)
    engine = Engine(expand(model, problem.layout, SHARPENING[name]), np.float32)
    exact, thought_errors = [], []
    for tree in progress(row.draw(rng), f"discovery, {name}, {row.nodes:,} nodes"):
        instance = problems.instance(problem, tree, rng)
        dictionary = scrambled_code(row.nodes, model.dimension, rng)
        run = rollout(problem, dictionary, engine.decoder(), instance, project=True)
        exact.append(run.exact)
        if name == "implicit":
            thought_errors.append(thought_error(problem, instance, run))
    return {
        "problem": name,
        **row._asdict(),
        "gap": row.gap,
        "sharpening": SHARPENING[name],
        **share_columns("walk_success", exact),
        "thought_error": np.median(thought_errors) if thought_errors else math.nan,
    }


def thought_error(problem: TokenFormat, instance: Any, run: Rollout) -> float:
    """The largest distance from the teacher's thought, before the first wrong step."""
    right_steps = run.steps[: run.first_wrong.number] if run.first_wrong else run.steps
    pairs = zip(right_steps, problem.teacher(instance), strict=False)
    return max(float(np.linalg.norm(ours.thought - wanted.thought)) for ours, wanted in pairs)


def discovery_part(seed: int, settings: Settings, inputs: WeightsFile, outputs: TableFile) -> None:
    model, problem = load_tied(inputs.weights)
    rows = [
        measure(model, problem, row, stream(seed, "discovery", "test", problem, *row[:2]))
        for row in rows_for(problem, settings)
    ]
    write_table(outputs.table, pd.DataFrame(rows))
