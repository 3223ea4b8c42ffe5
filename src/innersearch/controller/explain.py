"""`explain`: what each head reads for each kind of query, and how many steps need it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from innersearch.controller.context import QUERIES, QUERY_GROUPS, Context
from innersearch.controller.readings import Shares, shares, standing_out
from innersearch.controller.traces import Ablations, Tracer
from innersearch.controller.walker import Parts
from innersearch.errors import InputError
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tokens.format import Step, TokenFormat
from innersearch.tokens.generated import GeneratedFormat
from innersearch.tokens.kinds import EDGE
from innersearch.transformer.trace import Trace
from innersearch.trees.sampling import TreeClass
from innersearch.trees.tree import Tree, listed_trees

NOTHING = "no kind stands out"
COLUMNS = ["head", "query", "reads", "attention", "present", "broken"]
STEPS, NODES, CHILDREN, GAP = 150, 12, 4, 0.1  # of the trees that it draws itself
MOST_NODES = 100  # each step is a whole forward pass, for each head and kind


class Explanation(pd.DataFrame):
    """It prints in 80 columns, where pandas would leave out what the heads read."""

    def __repr__(self) -> str:
        if list(self.columns) != COLUMNS:
            return super().__repr__()
        headings = "".join(f"{name:>10}" for name in COLUMNS[3:])
        lines = ["head, query", f"    {'reads':<46}{headings}"]
        for head, query, reads, *measures in self.itertuples(index=False):
            numbers = "".join(f"{share:>10.3f}" for share in measures)
            lines += [f"{head}, {query}", f"    {reads:<46}{numbers}"]
        return "\n".join(lines)


def explain(parts: Parts, ablations: Ablations, trees: list[Tree] | None) -> pd.DataFrame:
    problem = parts.format
    trees = list(_usual_trees(problem)) if trees is None else listed_trees(trees, "explain")
    for tree in trees:
        if len(tree) > MOST_NODES:
            raise InputError(f"explain takes trees of up to {MOST_NODES} nodes, not {len(tree):,}")
        # So a misfit is refused before any work.
        problem.teacher_forced(problem.usual_instance(tree), parts.dictionary)
    survey = _Survey(parts)
    for tree in progress(trees, "explain"):
        instance = problem.usual_instance(tree)
        tokens, first = problem.teacher_forced(instance, parts.dictionary)
        steps, tracer = list(problem.teacher(instance)), Tracer(parts, ablations)
        # After the teacher's last step the model must stop, unless the caller does that for it.
        wanted = steps[1:] if problem.stops(instance, steps[-1]) else [*steps[1:], None]
        for end, step in enumerate(wanted, first):
            tracer.append(tokens[0 if end == first else end - 1 : end])
            survey.add(tracer.trace(), tracer.context, instance, step)
    return survey.table()


def _usual_trees(problem: TokenFormat) -> Iterator[Tree]:
    """Within the controller's bounds, and enough of them for `STEPS` steps."""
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


class _Survey:
    def __init__(self, parts: Parts):
        self._parts, self._heads = parts, list(parts.weights.heads)
        self._shares: dict[tuple[str, str], list[Shares]] = defaultdict(list)  # by head and query
        self._broken: Counter[tuple[str, str]] = Counter()
        self._steps = 0

    def add(self, trace: Trace, context: Context, instance: Any, wanted: Step | None) -> None:
        """One prefix of the teacher's tokens, and the step that should follow it."""
        model, queries, last = self._parts.weights, context.queries(), len(context) - 1
        revising = model.revising_heads
        attention = np.stack([trace.attention(head) for head in self._heads], axis=1)
        for query in range(0 if revising else last, last + 1):
            found = shares(context, query, attention[query])
            for head, row in zip(self._heads, found.attention, strict=True):
                # Of other heads, only the last token's output is new or is ever read.
                if head in revising or query == last:
                    self._shares[head, queries[query]].append(Shares(row, found.even))
        self._steps += 1
        if not self._is_right(trace.prediction, instance, wanted):
            return
        for head in self._heads:
            for kind in {queries[last]} if head in model.layers[-1] else set(queries):
                ablated = trace.prediction_without(head, queries == kind)
                self._broken[head, kind] += not self._is_right(ablated, instance, wanted)

    def _is_right(self, prediction: np.ndarray, instance: Any, wanted: Step | None) -> bool:
        problem = self._parts.format
        step = problem.decode(prediction, self._parts.dictionary)
        return problem.is_stop(instance, step) if wanted is None else step == wanted

    def table(self) -> pd.DataFrame:
        rows = []
        for head in self._heads:
            for query in (query for query in QUERIES if (head, query) in self._shares):
                attention, even = map(np.stack, zip(*self._shares[head, query], strict=True))
                reading, *measures = standing_out(attention, even)
                words = reading.words(query in QUERY_GROUPS[EDGE]) if reading else NOTHING
                rows.append(
                    (head, query, words, *measures, self._broken[head, query] / self._steps)
                )
        return Explanation(pd.DataFrame(rows, columns=COLUMNS).round(3))
