"""`evaluate`: on which trees a searcher walks exactly as its teacher does."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from innersearch.errors import InputError, require_booleans, shown
from innersearch.models.searcher import Searcher, as_searcher
from innersearch.tables.intervals import share_interval
from innersearch.trees.mistakes import Verdict
from innersearch.trees.search import require_digits
from innersearch.trees.specs import SearchSpec, search_of
from innersearch.trees.teachers import Teacher
from innersearch.trees.tree import Tree, identity, listed_trees


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """The result of `evaluate`."""

    exact: float  # the share of the trees on which the walk is the teacher's
    interval: tuple[float, float]  # Clopper and Pearson's, at 95%
    failures: list[Tree]  # the smallest first
    table: pd.DataFrame  # a row for each tree, in the order given
    repeats: int = 0  # trees equal to an earlier one; the share and the interval leave them out
    unreadable: dict[int, str] = field(default_factory=dict)  # a text model's responses, by tree

    def __repr__(self) -> str:
        trees = len(self.table) - self.repeats
        low, high = self.interval
        text = f"exact on {trees - len(self.failures):,} of {trees:,} trees"
        text += f" (95% interval {low:.3f} to {high:.3f})"
        if self.repeats:
            text += f"; {self.repeats:,} repeats were not counted"
        if self.failures:
            text += f"; the smallest failure has {len(self.failures[0]):,} nodes"
        if self.unreadable:
            index, response = next(iter(self.unreadable.items()))
            text += (
                f"; no walk could be read in {len(self.unreadable):,} of the responses, "
                f"such as that to tree {index}: {shown(response)}"
            )
        return f"<Evaluation: {text}>"


def evaluate(
    searcher: Searcher | Teacher,
    trees: Iterable[Tree],
    *,
    teacher: str | Teacher | None = None,
    check: bool = True,
) -> Evaluation:
    """Judge a controller, a `TextModel`, or any function from a `Tree` to its walk.

    `teacher` is the name of a search, such as "dfs", or a function from a `Tree` to its walk.
    A controller has its own teacher, and a function needs one.
    `check=False` admits trees outside a controller's bounds.
    """
    require_booleans(check=check)
    given = listed_trees(trees, "evaluate")
    searcher = as_searcher(searcher, "evaluate")
    search = judge_of(searcher, teacher)
    for index, tree in enumerate(given):
        try:
            _require_fit(searcher, search, tree, check)
        except InputError as error:
            raise InputError(f"tree {index}: {error}") from None

    first_index: dict[bytes, int] = {}  # of each distinct tree
    for index, tree in enumerate(given):
        first_index.setdefault(identity(tree), index)
    indices = list(first_index.values())
    found = searcher.verdicts([given[index] for index in indices], search, check)
    verdicts = dict(zip(indices, found, strict=True))
    exact = [verdict.first_wrong is None for verdict in found]
    failures = [given[index] for index in indices if verdicts[index].first_wrong is not None]
    return Evaluation(
        exact=float(np.mean(exact)),
        interval=share_interval(exact),
        failures=sorted(failures, key=len),
        table=_table(given, [verdicts[first_index[identity(tree)]] for tree in given]),
        repeats=len(given) - len(indices),
        unreadable={i: each.unreadable for i, each in verdicts.items() if each.unreadable},
    )


def judge_of(searcher: Searcher, teacher: str | Teacher | None) -> SearchSpec | None:
    """Return the search that judges a searcher, or None for a model that its own teacher judges."""
    return searcher.default_teacher() if teacher is None else search_of(teacher)


def _require_fit(searcher: Searcher, search: SearchSpec | None, tree: Tree, check: bool) -> None:
    """Refuse a tree that cannot be judged, before any work is done."""
    searcher.require_fit(tree, check)
    if search and search.needs_digits:
        require_digits(tree, "a Search")
    if search and check:
        try:
            search.require_no_tie(tree)
        except InputError as error:
            raise InputError(f"{error}; check=False admits it") from None


def _table(trees: list[Tree], verdicts: list[Verdict]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "nodes": [len(tree) for tree in trees],
            "exact": [verdict.first_wrong is None for verdict in verdicts],
            "first_wrong": pd.array([verdict.first_wrong for verdict in verdicts], dtype="Int64"),
            "steps_right": [float(verdict.steps_right) for verdict in verdicts],
            "mistake": [verdict.mistake for verdict in verdicts],
        }
    )
    if not np.isnan(errors := [verdict.thought_error for verdict in verdicts]).all():
        table["thought_error"] = errors
    return table
