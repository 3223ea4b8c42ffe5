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

# The trees that `explain` draws if it is given none
STEPS = 150  # the least that their walks have in all
NODES = 12  # the most in a tree
CHILDREN = 4  # the most of a node
GAP = 0.1  # the least between rivals, as a share of the reward bound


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
        steps = list(problem.teacher(instance))
        tracer = Tracer(parts, ablations)
        # After the teacher's last step the model must stop, unless the caller does that for it.
        wanted = steps[1:] if problem.stops(instance, steps[-1]) else [*steps[1:], None]
        for end, step in enumerate(wanted, first):
            start = 0 if end == first else end - 1  # the whole prompt, and then a token at a time
            tracer.append(tokens[start:end])
            _measure(survey, parts, tracer, instance, step)
    return survey.table()


def _usual_trees(problem: TokenFormat) -> Iterator[Tree]:
    """Yield trees within the controller's bounds, and enough of them for `STEPS` steps."""
    bound = problem.reward_bound
    siblings_only = not problem.compares_all_nodes
    children = CHILDREN
    if isinstance(problem, GeneratedFormat):
        children = min(CHILDREN, problem.branching)
    gap = max(GAP, problem.reward_gap / bound if bound else np.inf)
    # The rewards are drawn from [-1, 1], where any gap above 2 allows only one rival.
    kind = TreeClass(children, min(gap, 3), siblings_only)
    rng = stream(0, "explain")
    nodes = min(NODES, problem.nodes)
    if not siblings_only:
        nodes = min(nodes, int(kind.most_rivals))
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

    trace = tracer.trace()
    context = tracer.context
    weights = parts.weights
    queries = context.queries()  # each token's kind of query
    last = len(context) - 1
    revising = weights.revising_heads
    # [query, head, source]
    attention = np.stack([trace.attention(head) for head in weights.heads], axis=1)
    for query in range(0 if revising else last, last + 1):
        found = shares(context, query, attention[query])
        for head, row in zip(weights.heads, found.attention, strict=True):
            # A head that does not revise earlier tokens matters only for the last token.
            if head in revising or query == last:
                survey.add_attention(head, queries[query], Shares(row, found.even))

    survey.count_step()
    if not is_right(trace.prediction):
        return
    for head in weights.heads:
        kinds = {queries[last]} if head in weights.layers[-1] else set(queries)
        for kind in kinds:
            if not is_right(trace.prediction_without(head, queries == kind)):
                survey.count_broken_step(head, kind)
