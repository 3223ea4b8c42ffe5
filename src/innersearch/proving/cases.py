"""Step 3: seen from any token, the others fall into finitely many kinds.

The query's node is v, its parent p, and p's parent g. The best unvisited child of v is b. The
symbols x and y are any but p and v. The root's parent is the dummy, a symbol like any other.
"""

from itertools import product
from typing import NamedTuple

from innersearch.tokens.kinds import EDGE, RELATIONS, STATE, UNVISITED, VISITED

SYMBOLS = {"v": "the node", "p": "the parent", "g": "the grandparent", "b": "the best child"}


class Source(NamedTuple):
    kind: str
    relation: str

    def __str__(self) -> str:
        return f"{self.kind} ({self.relation})"


class View(NamedTuple):
    """What a query has around it."""

    certain: list[Source]
    possible: list[Source]  # the certain ones too


class Case(NamedTuple):
    """One for the last token, which is a state."""

    name: str
    view: View
    wanted: dict[str, str]  # the teacher's symbol for each register that is read


class SearchCases(NamedTuple):
    symbols: dict[str, tuple[str | None, str]]  # each kind's registers for the parent and the node
    ones: dict[str, list[str]]  # each kind's scalars that are 1
    views: dict[str, View]  # for the layers before the last
    cases: list[Case]


def _sources(kinds: list[str], *relations: str) -> list[Source]:
    return [Source(*pair) for pair in product(kinds, relations)]


CHOICES = [Source(EDGE, "child"), Source(UNVISITED, "child")]  # the best of these is b
SEEN = [VISITED, STATE]

_AT_THE_ROOT = _sources(SEEN, "own", "child", "other")
_BELOW = _sources(SEEN, *RELATIONS)
_OWN, _OWN_AND_PARENT = _sources(SEEN, "own"), _sources(SEEN, "own", "parent")
_NEXT = [Source(UNVISITED, "child")]
_ELSEWHERE = _sources([UNVISITED], "sibling", "other")
_FROM_A_SEEN_NODE = View(_OWN, _BELOW + _NEXT + _ELSEWHERE)  # all its ancestors have been seen

DFS = SearchCases(
    symbols={
        UNVISITED: ("parent", "child"),
        VISITED: ("parent", "child"),
        STATE: ("parent", "current"),
    },
    ones={UNVISITED: ["is_memory"], VISITED: ["is_memory"], STATE: ["is_state"]},
    views={
        UNVISITED: View(
            [Source(UNVISITED, "own")],
            _sources([UNVISITED], *RELATIONS) + _sources(SEEN, "parent", "sibling", "other"),
        ),
        VISITED: _FROM_A_SEEN_NODE,
        STATE: _FROM_A_SEEN_NODE,
    },
    cases=[
        Case(
            "forward",
            View(_OWN_AND_PARENT + _NEXT, _BELOW + _NEXT + _ELSEWHERE),
            {"parent": "v", "current": "b"},
        ),
        Case(
            "forward from the root",
            View(_OWN + _NEXT, _AT_THE_ROOT + _NEXT + [Source(UNVISITED, "other")]),
            {"parent": "v", "current": "b"},
        ),
        Case("back", View(_OWN_AND_PARENT, _BELOW + _ELSEWHERE), {"parent": "g", "current": "p"}),
        # By now the teacher has visited every node.
        Case("stop", View(_OWN, _AT_THE_ROOT), {"current": "p"}),
    ],
)

# The states are the path from the root to v. At a leaf the model is not asked.
GREEDY = SearchCases(
    symbols={EDGE: ("parent", "child"), STATE: (None, "child")},
    ones={EDGE: ["is_memory"], STATE: []},
    views={},
    cases=[
        Case(
            "forward",
            View(
                [Source(STATE, "own"), Source(EDGE, "child")],
                _sources([EDGE], *RELATIONS) + _sources([STATE], "own", "parent", "other"),
            ),
            {"child": "b"},
        )
    ],
)

SEARCHES = {"dfs": DFS, "greedy": GREEDY}
