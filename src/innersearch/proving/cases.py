"""Step 3: seen from any token, the others fall into finitely many kinds of source.

A kind of source is a kind of token together with a relation from `tokens/kinds.py`. For each kind
of query, this module lists the sources that can exist and those that must.
"""

from itertools import product
from typing import NamedTuple

from innersearch.tokens.kinds import (
    EDGE,
    GRANDPARENT,
    NODE,
    PARENT,
    RELATIONS,
    STATE,
    UNVISITED,
    VISITED,
    Symbol,
)

BEST_CHILD = Symbol("b", "the best child")  # the unvisited child of NODE with the highest reward


class Source(NamedTuple):
    """A kind of source, as a query sees it."""

    kind: str  # of token
    relation: str  # a key of RELATIONS

    def __str__(self) -> str:
        return f"{self.kind} ({self.relation})"


class View(NamedTuple):
    """The kinds of source that a query has around it."""

    certain: list[Source]  # at least one of each is in the sequence
    possible: list[Source]  # all that can be in the sequence, the certain ones too


class Case(NamedTuple):
    """One situation of the last token, which is a state, and what the teacher does in it."""

    name: str
    view: View
    wanted: dict[str, Symbol]  # the teacher's next symbol, for each register that is read


class Registers(NamedTuple):
    """Where a kind of token holds what. An edge also holds its reward, and all else is 0."""

    parent: str | None  # holds the symbol of its node's parent, if the token has it
    node: str  # holds the symbol of its node
    ones: list[str]  # the scalars that are 1


class SearchCases(NamedTuple):
    """All that the argument knows about a search and its tokens."""

    registers: dict[str, Registers]  # by the kind of token
    views: dict[str, View]  # by the kind of query, for the layers before the last
    cases: list[Case]  # for the last layer


def _sources(kinds: list[str], *relations: str) -> list[Source]:
    """Return each of these kinds of token in each of these relations."""
    return [Source(kind, relation) for kind, relation in product(kinds, relations)]


CHOICES = [Source(EDGE, "child"), Source(UNVISITED, "child")]  # BEST_CHILD is the best of these
SEEN = [VISITED, STATE]  # the kinds of token of a node that DFS has visited

_SEEN_FROM_THE_ROOT = _sources(SEEN, "own", "child", "other")
_SEEN_ANYWHERE = _sources(SEEN, *RELATIONS)
_SEEN_OWN = _sources(SEEN, "own")
_SEEN_OWN_AND_PARENT = _sources(SEEN, "own", "parent")
_UNVISITED_CHILD = [Source(UNVISITED, "child")]
# A visited node's ancestors are visited, so neither its own edge nor its parent's is unvisited.
_UNVISITED_ELSEWHERE = _sources([UNVISITED], "sibling", "other")

_FROM_A_VISITED_NODE = View(
    certain=_SEEN_OWN,
    possible=_SEEN_ANYWHERE + _UNVISITED_CHILD + _UNVISITED_ELSEWHERE,
)
# Neither an unvisited node nor any of its children has been seen.
_FROM_AN_UNVISITED_NODE = View(
    certain=[Source(UNVISITED, "own")],
    possible=_sources([UNVISITED], *RELATIONS) + _sources(SEEN, "parent", "sibling", "other"),
)

DFS = SearchCases(
    registers={
        UNVISITED: Registers(parent="parent", node="child", ones=["is_memory"]),
        VISITED: Registers(parent="parent", node="child", ones=["is_memory"]),
        STATE: Registers(parent="parent", node="current", ones=["is_state"]),
    },
    views={
        UNVISITED: _FROM_AN_UNVISITED_NODE,
        VISITED: _FROM_A_VISITED_NODE,
        STATE: _FROM_A_VISITED_NODE,
    },
    cases=[
        Case(
            "forward",
            View(
                certain=_SEEN_OWN_AND_PARENT + _UNVISITED_CHILD,
                possible=_SEEN_ANYWHERE + _UNVISITED_CHILD + _UNVISITED_ELSEWHERE,
            ),
            wanted={"parent": NODE, "current": BEST_CHILD},
        ),
        Case(
            "forward from the root",
            View(
                certain=_SEEN_OWN + _UNVISITED_CHILD,
                possible=_SEEN_FROM_THE_ROOT + _UNVISITED_CHILD + [Source(UNVISITED, "other")],
            ),
            wanted={"parent": NODE, "current": BEST_CHILD},
        ),
        Case(
            "back",
            View(certain=_SEEN_OWN_AND_PARENT, possible=_SEEN_ANYWHERE + _UNVISITED_ELSEWHERE),
            wanted={"parent": GRANDPARENT, "current": PARENT},
        ),
        # The teacher is at the root and has visited every node. PARENT is the dummy.
        Case(
            "stop",
            View(certain=_SEEN_OWN, possible=_SEEN_FROM_THE_ROOT),
            wanted={"current": PARENT},
        ),
    ],
)

# The states are the path from the root to NODE. At a leaf the model is not asked.
GREEDY = SearchCases(
    registers={
        EDGE: Registers(parent="parent", node="child", ones=["is_memory"]),
        STATE: Registers(parent=None, node="child", ones=[]),
    },
    views={},
    cases=[
        Case(
            "forward",
            View(
                certain=[Source(STATE, "own"), Source(EDGE, "child")],
                possible=_sources([EDGE], *RELATIONS) + _sources([STATE], "own", "parent", "other"),
            ),
            wanted={"child": BEST_CHILD},
        )
    ],
)

SEARCHES = {"dfs": DFS, "greedy": GREEDY}
