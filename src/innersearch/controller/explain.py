"""`explain` for a controller: what each head reads, and how many steps need it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from innersearch.controller.parts import Parts
from innersearch.controller.traces import Ablations, Tracer
from innersearch.models.context import QUERIES
from innersearch.models.readings import Shares, shares
from innersearch.models.survey import Survey, trees_to_explain
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tokens.format import Step, TokenFormat
from innersearch.tokens.generated import GeneratedFormat
from innersearch.trees.sampling import TreeClass
from innersearch.trees.tree import Tree

# The trees that it draws itself
STEPS = 150
NODES = 12
CHILDREN = 4
GAP = 0.1


def explain(parts: Parts, ablations: Ablations, trees: list[Tree] | None) -> pd.DataFrame:
    """Follow the teacher's walk on each tree, and measure every head at every step."""
    problem = parts.format
    trees = list(_usual_trees(problem)) if trees is None else trees_to_explain(trees)
    for tree in trees:  # so a misfit is refused before any work
        problem.teacher_forced(problem.usual_instance(tree), parts.dictionary)
    survey = Survey(list(parts.weights.heads), QUERIES)
    for tree in progress(trees, "explain"):
        instance = problem.usual_instance(tree)
        tokens, first = problem.teacher_forced(instance, parts.dictionary)
        steps, tracer = list(problem.teacher(instance)), Tracer(parts, ablations)
        # After the teacher's last step the model must stop, unless the caller does that for it.
        wanted = steps[1:] if problem.stops(instance, steps[-1]) else [*steps[1:], None]
        for end, step in enumerate(wanted, first):
            tracer.append(tokens[0 if end == first else end - 1 : end])
            _measure(survey, parts, tracer, instance, step)
    return survey.table()


def _usual_trees(problem: TokenFormat) -> Iterator[Tree]:
    """Yield trees within the controller's bounds, and enough of them for `STEPS` steps."""
    bound, siblings_only = problem.reward_bound, not problem.compares_all_nodes
    children = (
        min(CHILDREN, problem.branching) if isinstance(problem, GeneratedFormat) else CHILDREN
    )
    gap = max(GAP, problem.reward_gap / bound if bound else np.inf)
    kind, rng = TreeClass(children, min(gap, 3), siblings_only), stream(0, "explain")
    nodes = min(NODES, problem.nodes, NODES if siblings_only else int(kind.most_rivals))
    steps = 0
    while steps < STEPS:
        tree = kind.typical(nodes, rng)
        tree = Tree(tree.parents, bound * tree.rewards, tree.nodes)
        steps += len(list(problem.teacher(problem.usual_instance(tree))))
        yield tree


def _measure(
    survey: Survey, parts: Parts, tracer: Tracer, instance: Any, wanted: Step | None
) -> None:
    """Add one prefix of the teacher's tokens to the survey. `wanted` should follow it."""

    def is_right(prediction: np.ndarray) -> bool:
        step = parts.format.decode(prediction, parts.dictionary)
        return parts.format.is_stop(instance, step) if wanted is None else step == wanted

    trace, context, weights = tracer.trace(), tracer.context, parts.weights
    queries, last = context.queries(), len(context) - 1
    revising = weights.revising_heads
    attention = np.stack([trace.attention(head) for head in weights.heads], axis=1)
    for query in range(0 if revising else last, last + 1):
        found = shares(context, query, attention[query])
        for head, row in zip(weights.heads, found.attention, strict=True):
            # Of other heads, only the last token's output is new or is ever read.
            if head in revising or query == last:
                survey.add_attention(head, queries[query], Shares(row, found.even))

    survey.count_step()
    if not is_right(trace.prediction):
        return
    for head in weights.heads:
        for kind in {queries[last]} if head in weights.layers[-1] else set(queries):
            if not is_right(trace.prediction_without(head, queries == kind)):
                survey.count_broken_step(head, kind)
