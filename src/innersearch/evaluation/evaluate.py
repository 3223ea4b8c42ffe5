"""`evaluate`: on which trees a searcher walks exactly as its teacher does."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from innersearch.benchmark.judging import verdict_on
from innersearch.benchmark.prompts import prompt_of
from innersearch.benchmark.text_model import TextModel
from innersearch.controller.controller import trained_behind
from innersearch.controller.rollout import Rollout, rollout
from innersearch.controller.walker import Walker
from innersearch.errors import InputError, require_booleans, shown
from innersearch.evaluation.walks import thought_error
from innersearch.networks.distinct import every_step
from innersearch.networks.tied import TiedNetwork
from innersearch.plumbing.progress import progress
from innersearch.tables.intervals import share_interval
from innersearch.tokens.explicit import CUSTOM, BestFirstFormat, TreeFormat
from innersearch.tokens.format import TokenFormat
from innersearch.tokens.problems import Problem, problem_taught_by
from innersearch.tokens.text import TextFormat, require_levels
from innersearch.training.loop import own_torch_settings
from innersearch.training.trajectories import Trajectories
from innersearch.trees.mistakes import Verdict, judged
from innersearch.trees.teachers import Teacher
from innersearch.trees.tree import DUMMY, Tree, identity, listed_trees

MOST_SCREENED_NODES = 32  # from there on the closed loop is quicker
MOST_SCREENED_IN_WORDS = 64  # for a language model
SCREENED_AT_ONCE = 64
CLEAR_MARGIN = 0.05  # far above the rounding of float32


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    exact: float  # the share of the trees
    interval: tuple[float, float]  # Clopper and Pearson's, at 95%
    failures: list[Tree]  # the smallest first
    table: pd.DataFrame  # a row for each tree, in the order given
    repeats: int = 0  # of an earlier tree; they count in neither the share nor the interval
    unreadable: dict[int, str] = field(default_factory=dict)  # a text model's responses, by tree

    def __repr__(self) -> str:
        trees, (low, high) = len(self.table) - self.repeats, self.interval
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
    searcher: Walker | Teacher,
    trees: Iterable[Tree],
    *,
    teacher: str | Teacher | None = None,
    check: bool = True,
) -> Evaluation:
    """Judge a controller, a `TextModel`, or any function from a `Tree` to its walk.

    `teacher` is as in `learn`. A controller has its own, and a function needs one.
    `check=False` admits trees outside a controller's bounds.
    """
    require_booleans(check=check)
    given = listed_trees(trees, "evaluate")
    problem = judge_of(searcher, teacher, "evaluate")
    for index, tree in enumerate(given):
        try:
            _require_fit(searcher, problem, tree, check)
        except InputError as error:
            raise InputError(f"tree {index}: {error}") from None

    distinct = {identity(tree): tree for tree in given}
    trees = list(distinct.values())
    verdicts = _verdicts(searcher, trees, problem, check)
    exact = [verdict.first_wrong is None for verdict in verdicts]
    failures = sorted((tree for tree, good in zip(trees, exact, strict=True) if not good), key=len)
    verdict_of = dict(zip(distinct, verdicts, strict=True))
    table = _table(given, [verdict_of[identity(tree)] for tree in given])
    repeats = len(given) - len(trees)
    unreadable = _unreadable(searcher, given, table) if isinstance(searcher, TextModel) else {}
    share, interval = float(np.mean(exact)), share_interval(exact)
    return Evaluation(share, interval, failures, table, repeats, unreadable)


def _unreadable(model: TextModel, trees: list[Tree], table: pd.DataFrame) -> dict[int, str]:
    """Return each response that holds no walk, by the index at which its tree first comes."""
    first_index: dict[str, int] = {}
    for index in table.index[table["mistake"] == "unreadable"]:
        first_index.setdefault(prompt_of(trees[index]), index)
    return {index: str(model.responses[prompt]) for prompt, index in first_index.items()}


def judge_of(searcher: object, teacher: str | Teacher | None, function: str) -> Problem | None:
    """None for a controller that its own teacher judges."""
    if not isinstance(searcher, Walker) and not callable(searcher):
        raise InputError(f"{function} takes a controller or a function, not {shown(searcher)}")
    if teacher is not None:
        return problem_taught_by(teacher)
    if isinstance(searcher, TextModel):
        return problem_taught_by("dfs")
    if not isinstance(searcher, Walker):
        raise InputError('a function needs a teacher to be judged by, such as teacher="dfs"')
    return None


def _verdicts(
    searcher: Walker | Teacher, trees: list[Tree], problem: Problem | None, check: bool
) -> list[Verdict]:
    if isinstance(searcher, Walker):
        return _of_controller(searcher, trees, problem, check)
    assert problem
    if isinstance(searcher, TextModel):
        asked = progress(trees, "evaluate")
        return [verdict_on(searcher.answer(tree), tree, problem) for tree in asked]
    return [
        judged(searcher(tree), problem.walk(tree), tree, jumps=problem.jumps)
        for tree in progress(trees, "evaluate")
    ]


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


def _tokens(walker: Walker, check: bool) -> TokenFormat:
    return walker.format if check else walker.format.unchecked()


def clear_margin(searcher: object) -> float:
    """The lead that shows a walk to be exact, since outputs are rounded to legal tokens.

    Problem III's rewards and thoughts are not rounded, so there only the walk itself can tell.
    """
    is_rounded = isinstance(searcher, Walker) and isinstance(searcher.format, TreeFormat)
    return CLEAR_MARGIN if is_rounded else np.inf


def margins(walker: Walker, trees: list[Tree]) -> np.ndarray:
    """For each tree, the least lead of the right symbol after the teacher's own tokens.

    The compact model gives it for many trees at once. It is NaN where that shortcut is not open.
    """
    found, trained = np.full(len(trees), np.nan), trained_behind(walker)
    model = trained.model if trained else None
    if model is None:
        return found
    tokens, by_size = walker.format.unchecked(), defaultdict(list)
    most = MOST_SCREENED_NODES if isinstance(model, TiedNetwork) else MOST_SCREENED_IN_WORDS
    for index, tree in enumerate(trees):
        if 1 < len(tree) <= most:
            by_size[len(tree)].append(index)
    with own_torch_settings():
        for indices in by_size.values():
            chosen = [tokens.usual_instance(trees[index]) for index in indices]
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
    verdicts, leads, clear = [], np.zeros(SCREENED_AT_ONCE), clear_margin(walker)
    for index, tree in enumerate(progress(trees, "evaluate")):
        if index % SCREENED_AT_ONCE == 0 and np.isfinite(clear):
            leads = margins(walker, trees[index : index + SCREENED_AT_ONCE])
        is_clear = leads[index % SCREENED_AT_ONCE] > clear
        verdicts.append(Verdict() if is_clear else _by_its_own(walker, tokens, tree))
    return verdicts


def _by_its_own(walker: Walker, tokens: TokenFormat, tree: Tree) -> Verdict:
    instance = tokens.usual_instance(tree)
    limit = None if tokens.checks_instances else sys.maxsize
    run = _run(walker, tokens, instance, step_limit=limit, give_up=True)
    error = thought_error(tokens, instance, run)
    if run.exact:
        return Verdict(thought_error=error)
    wrong = run.first_wrong.number if run.first_wrong else len(run.steps)
    steps = list(tokens.teacher(instance))[int(tokens.writes_the_root) :]
    wanted = [step.visit for step in steps if step.visit]
    on_nodes = judged(run.walk, wanted, tree, jumps=isinstance(tokens, BestFirstFormat))
    mistake = on_nodes.mistake
    if mistake is None or (mistake == "early stop" and not run.finished):
        # Every visit is right, so the fault lies in a step's parent or in a candidate.
        mistake = "no stop" if wrong >= len(steps) else "wrong node"
    return Verdict(wrong, min(wrong / len(steps), 1), mistake, error)


def _by_another(walker: Walker, tokens: TokenFormat, tree: Tree, problem: Problem) -> Verdict:
    wanted = problem.walk(tree)
    limit = 2 * len(wanted)  # Problem III also spends a step on each candidate
    run = _run(walker, tokens, tokens.usual_instance(tree), step_limit=limit)
    walk = run.walk if run.finished else [*run.walk, DUMMY]  # it went on, but to no node
    return judged(walk, wanted, tree, jumps=problem.jumps)


def _run(walker: Walker, tokens: TokenFormat, instance: Any, **limits: Any) -> Rollout:
    decoder, project = walker.decoder(), walker.needs_projector
    return rollout(tokens, walker.dictionary, decoder, instance, project=project, **limits)


def _require_fit(searcher: object, problem: Problem | None, tree: Tree, check: bool) -> None:
    """Before any work is done."""
    if isinstance(searcher, TextModel):
        prompt_of(tree)
    tokens = _tokens(searcher, check) if isinstance(searcher, Walker) else None
    if isinstance(tokens, TextFormat):
        require_levels(tree)
    if isinstance(searcher, Walker) and (largest := tree.nodes.max()) > searcher.dictionary.nodes:
        raise InputError(f"node {largest} is past the dictionary's {searcher.dictionary.nodes}")
    try:
        if isinstance(tokens, TreeFormat) and tokens.checks_instances:
            tokens.check_tree(tree)
        if problem and check:
            problem.require_no_tie(tree)
    except InputError as error:
        raise InputError(f"{error}; check=False admits it") from None
