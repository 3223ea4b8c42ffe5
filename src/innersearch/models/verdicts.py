"""The verdicts on a model's closed loop."""

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from innersearch.models.rollout import Rollout, rollout
from innersearch.plumbing.progress import progress
from innersearch.tokens.format import TokenFormat
from innersearch.tokens.generated import GeneratedFormat
from innersearch.trees.mistakes import Verdict, judged
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import DUMMY, Tree

if TYPE_CHECKING:
    from innersearch.models.model import Model

SCREENED_AT_ONCE = 64


def by_its_own_teacher(model: "Model", tokens: TokenFormat, trees: list[Tree]) -> list[Verdict]:
    """Judge every token that the model writes. A tree with a clear lead needs no walk."""
    verdicts = []
    leads = np.zeros(SCREENED_AT_ONCE)
    for index, tree in enumerate(progress(trees, "evaluate")):
        place = index % SCREENED_AT_ONCE
        if place == 0 and np.isfinite(model.clear_lead):
            leads = model.leads(trees[index : index + SCREENED_AT_ONCE])
        is_clear = leads[place] > model.clear_lead
        verdicts.append(Verdict() if is_clear else _on_its_tokens(model, tokens, tree))
    return verdicts


def by_another_teacher(
    model: "Model", tokens: TokenFormat, trees: list[Tree], teacher: SearchSpec
) -> list[Verdict]:
    """Judge only the nodes that the model visits, since that teacher knows none of its tokens."""
    verdicts = []
    for tree in progress(trees, "evaluate"):
        wanted = teacher.walk(tree)
        limit = 2 * len(wanted)  # Problem III also spends a step on each candidate
        run = _run(model, tokens, tokens.usual_instance(tree), step_limit=limit)
        walk = run.walk if run.finished else [*run.walk, DUMMY]  # it went on, but to no node
        verdicts.append(judged(walk, wanted, tree, jumps=teacher.compares_all_nodes))
    return verdicts


def thought_error(tokens: TokenFormat, instance: Any, run: Rollout) -> float:
    """Return the largest distance from the teacher's thought, before the first wrong step."""
    if not isinstance(tokens, GeneratedFormat):
        return np.nan
    right = run.steps[: run.first_wrong.number] if run.first_wrong else run.steps
    pairs = zip(right, tokens.teacher(instance), strict=False)
    return max(float(np.linalg.norm(ours.thought - wanted.thought)) for ours, wanted in pairs)


def _on_its_tokens(model: "Model", tokens: TokenFormat, tree: Tree) -> Verdict:
    """Walk one tree up to the first wrong token, and name that mistake."""
    instance = tokens.usual_instance(tree)
    limit = None if tokens.checks_instances else sys.maxsize
    run = _run(model, tokens, instance, step_limit=limit, give_up=True)
    error = thought_error(tokens, instance, run)
    if run.exact:
        return Verdict(thought_error=error)
    wrong = run.first_wrong.number if run.first_wrong else len(run.steps)
    steps = list(tokens.teacher(instance))[int(tokens.writes_the_root) :]
    wanted = [step.visit for step in steps if step.visit]
    mistake = judged(run.walk, wanted, tree, jumps=tokens.compares_all_nodes).mistake
    if mistake is None or (mistake == "early stop" and not run.finished):
        # Every visit is right, so the fault lies in a step's parent or in a candidate.
        mistake = "no stop" if wrong >= len(steps) else "wrong node"
    return Verdict(wrong, min(wrong / len(steps), 1), mistake, error)


def _run(model: "Model", tokens: TokenFormat, instance: Any, **limits: Any) -> Rollout:
    project = model.needs_projector
    return rollout(tokens, model.dictionary, model.decoder(), instance, project=project, **limits)
