"""Appendix B.4's oracle sets: the sources that each head should read, by the teacher's steps."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from innersearch.model.trace import Trace
from innersearch.problems.controller import Controller
from innersearch.problems.formats.format import TokenFormat
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import Tree

NONE = -1


class Selection(NamedTuple):
    """One use of a head."""

    head: str
    scores: np.ndarray  # [source], at temperature 1
    oracle: np.ndarray  # [source]: whether the head should read it
    values: np.ndarray  # [source, width]: its payload, which is the first thing that it writes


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


def selections(controller: Controller, tree: Tree, instance: Any) -> Iterator[Selection]:
    policy = controller.policy
    heads = policy.named_heads()
    layer_of = {name: index for index, layer in enumerate(policy.attention()) for name in layer}
    for prefix, wanted in wanted_sources(policy, controller.dictionary, tree, instance):
        trace = Trace(controller.weights, prefix)
        for name, query, matching in wanted:
            if name in heads:
                scores = trace.scores(name)[query] / policy.temperature(heads[name])
                # With no match, a binary head rests on the sources that score zero.
                oracle = matching if matching.any() else np.abs(scores) < 1e-9
                payload = next(iter(heads[name].writes.values()))
                sources = trace.stages[f"ffn{layer_of[name]}"]
                yield Selection(name, scores, oracle, (payload.matrix @ sources.T).T)
