"""`evaluate`: on which trees a searcher walks exactly as its teacher does."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from innersearch.controller.controller import trained_behind
from innersearch.controller.rollout import Rollout, rollout
from innersearch.controller.walker import Walker
from innersearch.errors import InputError, require, require_booleans, shown
from innersearch.evaluation.walks import thought_error
from innersearch.networks.distinct import every_step
from innersearch.networks.tied import TiedNetwork
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.intervals import share_interval
from innersearch.tokens.explicit import CUSTOM, TreeFormat
from innersearch.tokens.format import TokenFormat
from innersearch.tokens.problems import Problem, problem_taught_by
from innersearch.training.loop import own_torch_settings
from innersearch.training.trajectories import Trajectories
from innersearch.trees.teachers import Teacher
from innersearch.trees.tree import Tree, listed_trees

MOST_SCREENED_NODES = 32  # from there on the closed loop is quicker
MOST_SCREENED_IN_WORDS = 64  # for a language model
SCREENED_AT_ONCE = 64
CLEAR_MARGIN = 0.05  # far above the rounding of float32


class Verdict(NamedTuple):
    first_wrong: int | None = None  # the step; the root is step 0
    thought_error: float = np.nan


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    exact: float  # the share of the trees
    interval: tuple[float, float]  # Clopper and Pearson's, at 95%
    failures: list[Tree]  # the smallest first
    table: pd.DataFrame  # a row for each tree, in the order given
    repeats: int = 0  # of an earlier tree; they count in neither the share nor the interval

    def __repr__(self) -> str:
        trees, (low, high) = len(self.table) - self.repeats, self.interval
        text = f"exact on {trees - len(self.failures):,} of {trees:,} trees"
        text += f" (95% interval {low:.3f} to {high:.3f})"
        if self.repeats:
            text += f"; {self.repeats:,} repeats were not counted"
        if self.failures:
            text += f"; the smallest failure has {len(self.failures[0]):,} nodes"
        return f"<Evaluation: {text}>"


def evaluate(
    searcher: Walker | Teacher,
    trees: Iterable[Tree],
    *,
    teacher: str | Teacher | None = None,
    check: bool = True,
) -> Evaluation:
    """Judge a controller, or any function from a `Tree` to its walk.

    `teacher` is as in `learn`. A controller has its own, and a function needs one.
    `check=False` admits trees outside a controller's bounds.
    """
    require_booleans(check=check)
    given = listed_trees(trees, "evaluate")
    problem = None if teacher is None else problem_taught_by(teacher)
    if not isinstance(searcher, Walker):
        if not callable(searcher):
            raise InputError(f"evaluate takes a controller or a function, not {shown(searcher)}")
        if problem is None:
            raise InputError('a function needs a teacher to be judged by, such as teacher="dfs"')
    for index, tree in enumerate(given):
        if isinstance(searcher, Walker):
            _require_fit(searcher, _tokens(searcher, check), tree, index)
        if problem and check:
            _require_no_tie(problem, tree, index)

    distinct = {_identity(tree): tree for tree in given}
    trees = list(distinct.values())
    verdicts = _verdicts(searcher, trees, problem, check)
    exact = [verdict.first_wrong is None for verdict in verdicts]
    failures = sorted((tree for tree, good in zip(trees, exact, strict=True) if not good), key=len)
    verdict_of = dict(zip(distinct, verdicts, strict=True))
    table = _table(given, [verdict_of[_identity(tree)] for tree in given])
    repeats = len(given) - len(trees)
    return Evaluation(float(np.mean(exact)), share_interval(exact), failures, table, repeats)


def _identity(tree: Tree) -> bytes:
    return b"".join(each.tobytes() for each in (tree.parents, tree.nodes, tree.rewards + 0.0))


def _verdicts(
    searcher: Walker | Teacher, trees: list[Tree], problem: Problem | None, check: bool
) -> list[Verdict]:
    if isinstance(searcher, Walker):
        return _of_controller(searcher, trees, problem, check)
    assert problem
    trees_in_turn = progress(trees, "evaluate")
    return [_compared(searcher(tree), _walk_of(problem, tree)) for tree in trees_in_turn]


def _table(trees: list[Tree], verdicts: list[Verdict]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "nodes": [len(tree) for tree in trees],
            "exact": [verdict.first_wrong is None for verdict in verdicts],
            "first_wrong": pd.array([verdict.first_wrong for verdict in verdicts], dtype="Int64"),
        }
    )
    if not np.isnan(errors := [verdict.thought_error for verdict in verdicts]).all():
        table["thought_error"] = errors
    return table


def _tokens(walker: Walker, check: bool) -> TokenFormat:
    return walker.format if check else walker.format.unchecked()


def margins(walker: Walker, trees: list[Tree]) -> np.ndarray:
    """For each tree, the least lead of the right symbol after the teacher's own tokens.

    Outputs are rounded to legal tokens, so a walk is exact just if that lead is positive. The
    compact model gives it for many trees at once. It is NaN wherever that shortcut is not open.
    """
    found, trained = np.full(len(trees), np.nan), trained_behind(walker)
    model = trained.model if trained else None
    if model is None or not isinstance(walker.format, TreeFormat):
        return found  # Problem III's thoughts are not rounded, so their errors add up
    tokens, by_size = walker.format.unchecked(), defaultdict(list)
    most = MOST_SCREENED_NODES if isinstance(model, TiedNetwork) else MOST_SCREENED_IN_WORDS
    for index, tree in enumerate(trees):
        if 1 < len(tree) <= most:
            by_size[len(tree)].append(index)
    with own_torch_settings():
        for indices in by_size.values():
            chosen = [trees[index] for index in indices]
            walks = Trajectories(tokens, chosen, walker.dictionary, bool(tokens.stop_symbols()))
            if isinstance(model, TiedNetwork):
                found[indices] = walks.margins(every_step(model, walks.tokens, walks.first))
            else:
                found[indices] = walks.margins(walks.predict(model))
    return found


def _of_controller(
    walker: Walker, trees: list[Tree], problem: Problem | None, check: bool
) -> list[Verdict]:
    tokens = _tokens(walker, check)
    if problem and (problem.name == CUSTOM or problem.name != tokens.name):
        return [_by_another(walker, tokens, tree, problem) for tree in progress(trees, "evaluate")]
    verdicts, leads = [], np.empty(0)
    for index, tree in enumerate(progress(trees, "evaluate")):
        if index % SCREENED_AT_ONCE == 0:
            leads = margins(walker, trees[index : index + SCREENED_AT_ONCE])
        is_clear = leads[index % SCREENED_AT_ONCE] > CLEAR_MARGIN
        verdicts.append(Verdict() if is_clear else _by_its_own(walker, tokens, tree))
    return verdicts


def _by_its_own(walker: Walker, tokens: TokenFormat, tree: Tree) -> Verdict:
    instance = _instance(tokens, tree)
    limit = None if tokens.checks_instances else sys.maxsize
    run = _run(walker, tokens, instance, step_limit=limit, give_up=True)
    wrong = run.first_wrong.number if run.first_wrong else len(run.steps)
    return Verdict(None if run.exact else wrong, thought_error(tokens, instance, run))


def _by_another(walker: Walker, tokens: TokenFormat, tree: Tree, problem: Problem) -> Verdict:
    wanted = _walk_of(problem, tree)
    limit = 2 * len(wanted)  # Problem III also spends a step on each candidate
    run = _run(walker, tokens, _instance(tokens, tree), step_limit=limit)
    return _compared(run.walk if run.finished else [*run.walk, None], wanted)


def _run(walker: Walker, tokens: TokenFormat, instance: Any, **limits: Any) -> Rollout:
    decoder, project = walker.decoder(), walker.needs_projector
    return rollout(tokens, walker.dictionary, decoder, instance, project=project, **limits)


def _compared(walk: Iterable[object], wanted: list[int]) -> Verdict:
    require(walk, Iterable, "what the searcher returns", "the nodes of its walk")
    pairs = zip_longest(islice(walk, len(wanted) + 1), wanted, fillvalue=object())
    return Verdict(next((step for step, (ours, its) in enumerate(pairs) if ours != its), None))


def _walk_of(problem: Problem, tree: Tree) -> list[int]:
    tokens = problem.tokens(int(tree.nodes.max()), dimension=1)
    return [step.visit for step in tokens.teacher(_instance(tokens, tree)) if step.visit]


def _instance(tokens: TokenFormat, tree: Tree) -> Any:
    """A tree always gets the same thoughts, so a failure can be repeated by itself."""
    return tokens.instance_for(tree, stream(0, "thoughts"))


def _require_no_tie(problem: Problem, tree: Tree, index: int) -> None:
    """Our teachers would call one of two equally good orders wrong."""
    gap = problem.format.gap_of(tree) if issubclass(problem.format, TreeFormat) else tree.reward_gap
    if problem.name != CUSTOM and gap == 0:
        rivals = "siblings'" if problem.siblings_only else "nodes'"
        raise InputError(
            f"tree {index}: two {rivals} rewards differ by 0, so {problem.name} search has no one "
            "right order; check=False admits it"
        )


def _require_fit(walker: Walker, tokens: TokenFormat, tree: Tree, index: int) -> None:
    """Before any work is done."""
    if (largest := tree.nodes.max()) > walker.dictionary.nodes:
        raise InputError(
            f"tree {index}: node {largest} is past the dictionary's {walker.dictionary.nodes}"
        )
    try:
        if isinstance(tokens, TreeFormat) and tokens.checks_instances:
            tokens.check_tree(tree)
    except InputError as error:
        raise InputError(f"tree {index}: {error}; check=False admits it") from None
