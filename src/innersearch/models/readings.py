"""What a head may read: sets of sources, named from the query's place in the tree."""

from typing import NamedTuple

import numpy as np

from innersearch.models.context import KINDS, Context
from innersearch.tokens.kinds import RELATIONS, STATE, UNVISITED, VISITED

# A set stands out if it gets this share of the attention that an even spread would put elsewhere.
STANDS_OUT = 0.75
LEAST_PRESENCE = 0.25  # of the queries must have such sources at all
NEARLY_ALL = 0.95  # a narrower set is named if it gets this share of a wider one's attention
MOST_UNEVEN = 2  # a head reads sources alike if none gets more than this times another
EDGES = [UNVISITED, VISITED]
ANY = list(RELATIONS)


class Reading(NamedTuple):
    """A named set of sources: the tokens of these kinds and these relations to the query."""

    name: str
    kinds: list[str]
    relations: list[str]
    pick: str = ""  # "evenly", or one of `_picked`'s ways to narrow the set down
    from_an_edge: str = ""  # its name if the query is an edge, whose own node is its child

    def words(self, query_is_edge: bool) -> str:
        """Return the reading's name, as seen from a state or from an edge."""
        return self.from_an_edge if query_is_edge and self.from_an_edge else self.name


# Where two name the same sources, the earlier is taken.
READINGS = [
    Reading("itself", KINDS, ["own"], "itself"),
    Reading("its node's states", [STATE], ["own"], from_an_edge="its child's states"),
    Reading("the edge into its node", EDGES, ["own"]),
    Reading(
        "its node's edge and states", KINDS, ["own"], from_an_edge="itself and its child's states"
    ),
    Reading("the parent's states", [STATE], ["parent"]),
    Reading("the edge into the parent", EDGES, ["parent"]),
    Reading("the parent's edge and states", KINDS, ["parent"]),
    Reading("the best unvisited child's edge", [UNVISITED], ["child"], "best"),
    Reading("the worst unvisited child's edge", [UNVISITED], ["child"], "worst"),
    Reading("the best edge out of the visited nodes", [UNVISITED], ANY, "best open"),
    Reading("the best unvisited edge of its family", [UNVISITED], ["own", "sibling"], "best"),
    Reading("the edge into the child just left", [VISITED], ["child"], "just left"),
    Reading("the unvisited children's edges", [UNVISITED], ["child"]),
    Reading("the visited children's edges", [VISITED], ["child"]),
    Reading("the children's edges", EDGES, ["child"]),
    Reading("the worst visited child's states", [STATE], ["child"], "worst"),
    Reading("the children's states", [STATE], ["child"]),
    Reading("the siblings' edges", EDGES, ["sibling"]),
    Reading("its own and its siblings' edges", EDGES, ["own", "sibling"]),
    Reading("the siblings' states", [STATE], ["sibling"]),
    Reading("all unvisited edges alike", [UNVISITED], ANY, "evenly"),
    Reading("all visited edges alike", [VISITED], ANY, "evenly"),
    Reading("all edges alike", EDGES, ANY, "evenly"),
    Reading("all states alike", [STATE], ANY, "evenly"),
]
# Whether a reading includes a class of sources: [reading, kind × relation]
_COVERS = np.array(
    [
        [k in each.kinds and r in each.relations for k in KINDS for r in RELATIONS]
        for each in READINGS
    ]
)
_IS_BROAD = np.array([each.pick == "evenly" for each in READINGS])


class Shares(NamedTuple):
    """The share of attention on each reading, for one query or, along a first axis, for several."""

    attention: np.ndarray  # [head, reading]
    even: np.ndarray  # [reading]: the share if a head attended to all tokens alike


def shares(context: Context, query: int, weights: np.ndarray) -> Shares:
    """Return how much of a query's attention, `weights` [head, source], each reading gets."""
    classes = context.kinds() * len(RELATIONS) + context.relations(query)
    even_spread = np.full(len(context), 1 / len(context))
    rows = np.vstack([weights, even_spread])  # the even spread counts as one more head
    by_class = np.stack([np.bincount(classes, row, _COVERS.shape[1]) for row in rows])
    found = by_class @ _COVERS.T  # [head + 1, reading]
    for place, reading in enumerate(READINGS):
        if not reading.pick or not found[-1, place]:
            continue
        sources = np.flatnonzero(_COVERS[place][classes])
        if reading.pick == "evenly":
            on_sources = rows[:, sources]
            found[:, place] *= on_sources.max(axis=1) <= MOST_UNEVEN * on_sources.min(axis=1)
        else:
            found[:, place] = rows[:, _picked(context, query, reading.pick, sources)].sum(axis=1)
    return Shares(found[:-1], found[-1])


def _picked(context: Context, query: int, pick: str, sources: np.ndarray) -> np.ndarray:
    """Return those of the sources that a reading's `pick` selects, such as the best by reward."""
    if pick == "itself":
        return np.array([query])
    if pick == "just left":
        is_return = context.is_state[query] and context.is_state[query - 1]
        return sources[is_return & (context.nodes[sources] == context.nodes[query - 1])]
    if pick == "best open":
        sources = sources[context.is_visited(context.parents[sources])]
    edges = sources
    if context.is_state[sources].any():
        edges = np.array([context.edge_into[node] for node in context.nodes[sources]])
    rewards = context.rewards[edges] * (-1 if pick == "worst" else 1)
    return sources[rewards == rewards.max(initial=-np.inf)]


class Verdict(NamedTuple):
    """The reading that describes a head best, with how well it does so."""

    reading: Reading | None  # None if no set stands out
    attention: float  # its mean, over the queries that have such sources
    presence: float  # the share of those queries


def standing_out(attention: np.ndarray, even: np.ndarray) -> Verdict:
    """Return the narrowest reading that takes most of one head's attention, if there is one.

    `attention` and `even` are the `Shares` of some queries, and both are [query, reading].
    """
    presence = (even > 0).mean(axis=0)  # [reading], as are the next three
    total = attention.mean(axis=0)
    even_total = even.mean(axis=0)
    room = presence - even_total  # the most that a head could gain over an even spread
    is_clear = (total - even_total >= STANDS_OUT * room) & (room > 1e-9)
    is_clear &= presence >= LEAST_PRESENCE
    if (is_clear & ~_IS_BROAD).any():
        is_clear &= ~_IS_BROAD
    if not is_clear.any():
        return Verdict(None, np.nan, np.nan)
    is_clear &= total >= NEARLY_ALL * total[is_clear].max()
    # The narrowest reading is the one that an even spread gives the least.
    place = np.where(is_clear, even_total.round(9), np.inf).argmin()
    return Verdict(READINGS[place], total[place] / presence[place], presence[place])
