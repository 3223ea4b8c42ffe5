"""The trained models on unseen trees: large ones, wide ones, and small ones at the worst case."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from innersearch.controller.controller import Controller
from innersearch.controller.tied import TiedController
from innersearch.evaluation.evaluate import evaluate
from innersearch.evaluation.failures import find_failure
from innersearch.experiments.jobs import TableFile, WeightsFile, of_problem
from innersearch.experiments.schema import Settings
from innersearch.models.model import LOADED_NODES
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.tables.intervals import share_columns
from innersearch.tokens.explicit import TreeFormat
from innersearch.tokens.problems import Problem
from innersearch.trees.sampling import TreeClass, renamed, roomy_gap
from innersearch.trees.shapes import wide_trees
from innersearch.trees.tree import Tree

NARROW = 4  # the most children in a tree that is not wide
NARROW_GAP = 0.1
LEAST_WIDE_NODES = 64
WORST_CASE_NODES = 12
HUGE_NODES = 1024
FEWER_HUGE_TREES = 12  # a costly set of huge trees is smaller by this factor
MORE_SMALL_TREES = 10  # the worst-case set is larger by this factor, where `evaluate` is fast
FIRST_COLUMNS = [
    "problem",
    "children",
    "nodes",
    "trees",
    "gap",
    "sharpening",
    "walk_success",
    "walk_success_low",
    "walk_success_high",
    "thought_error",
]


class Row(NamedTuple):
    """One set of test trees, which gives one row of the table."""

    children: int
    nodes: int
    trees: int
    rewards: str = "uniform"  # or "extreme"

    def tree_class(self, siblings_only: bool = True) -> TreeClass:
        """Return the class of these trees, with a gap that leaves room for all rivals."""
        gap = 1 / self.children if siblings_only else roomy_gap(self.nodes)
        return TreeClass(self.children, min(NARROW_GAP, gap), siblings_only)

    def draw(self, rng: np.random.Generator, siblings_only: bool = True) -> list[Tree]:
        """Draw this set's trees."""
        kind = self.tree_class(siblings_only)
        if self.children > NARROW:
            shapes = wide_trees(self.trees, self.nodes, self.children, rng)
            return [kind.with_uniform_rewards(shape, rng) for shape in shapes]
        draw = kind.extreme if self.rewards == "extreme" else kind.typical
        return [draw(self.nodes, rng) for _ in range(self.trees)]


def rows_for(problem: Problem, settings: Settings) -> Iterator[Row]:
    """Yield the sets of test trees for a problem: the worst case, each size, and wide trees."""
    trees = settings.discovery.trees
    more = MORE_SMALL_TREES if issubclass(problem.format, TreeFormat) else 1
    yield Row(NARROW, WORST_CASE_NODES, more * trees, "extreme")
    for nodes in of_problem(settings.discovery, problem.name, "sizes"):
        is_costly = problem.has_wide_rows and nodes >= HUGE_NODES
        yield Row(NARROW, nodes, max(trees // FEWER_HUGE_TREES, 2) if is_costly else trees)
    if problem.has_wide_rows:
        for children in settings.discovery.children:
            yield Row(children, max(LEAST_WIDE_NODES, 2 * children), trees)


def measure(controller: Controller, problem: Problem, row: Row, seed: int) -> dict[str, Any]:
    """Test the controller on one set of trees, and return its row of the table."""
    rng = stream(seed, "discovery", "test", problem.name, row.children, row.nodes, row.rewards)
    # With new names, each tree meets other embeddings.
    trees = [renamed(tree, LOADED_NODES, rng) for tree in row.draw(rng, problem.siblings_only)]
    table = evaluate(controller, trees).table
    failure = find_failure(controller, seed=seed) if row.rewards == "extreme" else None
    return {
        "problem": problem.name,
        **row._asdict(),
        "gap": row.tree_class(problem.siblings_only).gap,
        **share_columns("walk_success", table["exact"]),
        "thought_error": np.median(table.get("thought_error", np.nan)),
        "failure_nodes": len(failure) if failure else np.nan,
    }


def discovery_part(
    seed: int, problem: str, settings: Settings, inputs: WeightsFile, outputs: TableFile
) -> None:
    """Write one trained model's rows of discovery.csv, with the record of its training."""
    trained = TiedController.open(inputs.weights).trained
    controller = TiedController(trained, np.float32)
    record = controller.problem
    table = pd.DataFrame(
        measure(controller, record, row, seed) for row in rows_for(record, settings)
    )
    table["sharpening"] = trained.network.config.sharpening
    for name in ("converged", "attempts", "steps", "lost_steps"):
        table[name] = int(getattr(trained.training, name))
    write_table(outputs.table, table[[*FIRST_COLUMNS, *table.columns.drop(FIRST_COLUMNS)]])
