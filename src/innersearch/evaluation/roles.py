"""A head beside the paper's roles: where it attends, and which steps fail without it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from innersearch.controller.controller import Controller
from innersearch.tokens.format import TokenFormat
from innersearch.transformer.trace import Trace
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.tree import Tree

NONE = -1
FAILURES = ["visited", "route", "forward", "backtrack"]
Case = tuple[Tree, Any]  # a tree, and what the model is given for it


class Wanted(NamedTuple):
    head: str
    query: int  # a token's place
    sources: np.ndarray  # [source]: whether it matches


def wanted_sources(
    problem: TokenFormat, dictionary: Dictionary, tree: Tree, instance: Any
) -> Iterator[tuple[np.ndarray, list[Wanted]]]:
    """Each of the teacher's prefixes, with what the paper's heads look for in it."""
    tokens, first = problem.teacher_forced(instance, dictionary)
    steps = list(problem.teacher(instance))

    # Each token is an edge into a node or a visit to one. Candidates count as edges.
    listed = [dictionary.nearest(problem.layout.child.read(edge)) for edge in tokens[: first - 1]]
    into = np.array(listed + [getattr(step, "child", None) or NONE for step in steps])
    at = np.array([NONE] * len(listed) + [step.visit or NONE for step in steps])
    below = np.array([NONE if node == NONE else tree.parent(node) for node in into])

    for end, following in enumerate(steps[1:], first):
        edges, visits = into[:end], at[:end]
        current = visits[visits != NONE][-1]
        wanted = [("visited", i, visits == node) for i, node in enumerate(edges) if node != NONE]
        if following.visit is not None:
            wanted.append(("route", -1, (below[:end] == current) & ~np.isin(edges, visits)))
            if following.visit in visits:
                wanted.append(("backtrack", -1, visits == following.visit))
                # No head of the paper's reads this, but it names the grandparent too.
                wanted.append(("parent's edge", -1, edges == following.visit))
            else:
                wanted += [(name, -1, edges == following.visit) for name in ("forward", "select")]
        yield tokens[:end], [Wanted(*each) for each in wanted]


def attention_on_roles(controller: Controller, cases: list[Case]) -> dict[tuple[str, str], float]:
    """By head and role, the mean attention on the role's sources, wherever there are any."""
    masses, model = defaultdict(list), controller.weights
    for case in cases:
        for prefix, wanted in wanted_sources(controller.format, controller.dictionary, *case):
            trace = Trace(model, prefix)
            for head in model.heads:
                weights = trace.attention(head)
                for role, query, sources in wanted:
                    # Of the last layer, only the last token's output is read.
                    is_read = query == -1 or head not in model.layers[-1]
                    if is_read and sources.any() and role != "select":  # which equals `forward`
                        masses[head, role].append(weights[query] @ sources)
    return {key: float(np.mean(values)) for key, values in masses.items()}


def failure(tree: Tree, walk: list[int], went: int, wanted: int) -> str:
    """The first of `FAILURES` that fits a wrong move. `walk` is the teacher's, up to that move."""
    parent = tree.parent(walk[-1])
    if went in walk and went in tree.children(walk[-1]):
        return "visited"
    if (went == parent) != (wanted == parent):
        return "route"
    return "backtrack" if wanted == parent else "forward"
