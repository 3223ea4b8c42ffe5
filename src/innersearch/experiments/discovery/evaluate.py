"""Closed-loop walks of the expanded models through section 5's projector, on unseen trees."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from innersearch.experiments.jobs import TableFile, WeightsFile, of_problem
from innersearch.experiments.schema import Settings
from innersearch.measuring.walks import closed_loops, thought_error
from innersearch.model.engine import Engine
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.problems.catalogue import Problem
from innersearch.problems.controller.opening import open_trained
from innersearch.problems.controller.trained import Trained
from innersearch.results.intervals import share_columns
from innersearch.results.tables import write_table
from innersearch.search.codes import scrambled_code
from innersearch.search.shapes import mixed_trees, wide_trees, with_real_rewards
from innersearch.search.trees import Tree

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


def rows_for(problem: Problem, settings: Settings) -> Iterator[Row]:
    trees = settings.discovery.trees
    for nodes in of_problem(settings.discovery, problem.name, "sizes"):
        fewer = next((times for size, times in FEWER_TREES.items() if nodes >= size), 1)
        yield Row(NARROW, nodes, max(trees // fewer, 2) if problem.has_wide_rows else trees)
    for children in settings.discovery.children if problem.has_wide_rows else []:
        yield Row(children, max(LEAST_WIDE_NODES, 2 * children), trees)


def measure(trained: Trained, row: Row, rng: np.random.Generator) -> dict[str, Any]:
    problem, _, weights = trained.expanded(nodes=row.nodes)
    cases = [
        (problem.instance_for(tree, rng), scrambled_code(row.nodes, problem.dimension, rng))
        for tree in row.draw(rng)
    ]
    label = f"discovery, {problem.name}, {row.nodes:,} nodes"
    runs = list(closed_loops(Engine(weights, np.float32), problem, progress(cases, label)))
    errors = [thought_error(problem, case[0], run) for case, run in zip(cases, runs, strict=True)]
    return {
        "problem": problem.name,
        **row._asdict(),
        "gap": row.gap,
        "sharpening": trained.problem.sharpening,
        **share_columns("walk_success", [run.exact for run in runs]),
        "thought_error": np.median(errors),
    }


def discovery_part(
    seed: int, problem: str, settings: Settings, inputs: WeightsFile, outputs: TableFile
) -> None:
    trained = open_trained(inputs.weights)
    rows = [
        measure(trained, row, stream(seed, "discovery", "test", problem, *row[:2]))
        for row in rows_for(trained.problem, settings)
    ]
    write_table(outputs.table, pd.DataFrame(rows))
