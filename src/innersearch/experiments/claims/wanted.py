"""The sources that each of the paper's heads should read."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from innersearch.tokens.format import TokenFormat
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.tree import Tree

NONE = -1


class Wanted(NamedTuple):
    """The sources that one head should read at one token."""

    head: str
    query: int  # a token's place
    sources: np.ndarray  # [source]: whether it matches


def wanted_sources(
    problem: TokenFormat, dictionary: Dictionary, tree: Tree, instance: Any
) -> Iterator[tuple[np.ndarray, list[Wanted]]]:
    """Yield each of the teacher's prefixes, with what the paper's heads look for in it."""
    tokens, first = problem.teacher_forced(instance, dictionary)
    steps = list(problem.teacher(instance))

    # Each token is an edge into a node or a visit to one. Candidates count as edges.
    listed = [dictionary.nearest(problem.layout.child.read(edge)) for edge in tokens[: first - 1]]
    # For each token: the node that it leads into, the node that it visits, and the first's parent.
    into = np.array(listed + [getattr(step, "child", None) or NONE for step in steps])
    at = np.array([NONE] * len(listed) + [step.visit or NONE for step in steps])
    below = np.array([NONE if node == NONE else tree.parent(node) for node in into])

    for end, following in enumerate(steps[1:], first):
        edges = into[:end]
        visits = at[:end]
        current = visits[visits != NONE][-1]
        wanted = [("visited", i, visits == node) for i, node in enumerate(edges) if node != NONE]
        if following.visit is not None:
            unvisited_children = (below[:end] == current) & ~np.isin(edges, visits)
            wanted.append(("route", -1, unvisited_children))
            if following.visit in visits:
                wanted.append(("backtrack", -1, visits == following.visit))
            else:
                wanted += [(name, -1, edges == following.visit) for name in ("forward", "select")]
        yield tokens[:end], [Wanted(*each) for each in wanted]
