"""The situations as arrays, so that the bounds can treat all of them at once.

A *source* is a word that a head may read. It is either an edge, which the reward's word of a triple
stands for, or a *blank*, which is any other word. A *witness* is a source that is sure to exist,
and so can rule out those that score far less.
"""

from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from innersearch.language.format import LEVELS
from innersearch.language.proving.situations import (
    CURRENT,
    NEXT_CHILD,
    PARENT,
    PREVIOUS,
    STRANGER,
    THE_END,
    Edge,
    Role,
    Situation,
)

NAMED_ROLES = [PREVIOUS, CURRENT, PARENT, NEXT_CHILD]  # each stands for one node
MOST_WITNESSES = 4  # a situation has up to three certain edges, and blanks always exist

# A source has a *shape*, which is the roles of its two ends, and a *level*, which is its reward.
Shape = tuple[Role, Role] | None
BLANK: Shape = None
BLANK_LEVEL = LEVELS  # a blank has no reward, so it gets a level of its own
SHAPES: list[Shape] = [
    (PREVIOUS, CURRENT),
    (CURRENT, PREVIOUS),
    (CURRENT, NEXT_CHILD),
    (CURRENT, STRANGER),
    (PREVIOUS, STRANGER),
    (STRANGER, PREVIOUS),
    (PARENT, CURRENT),
    (PARENT, STRANGER),
    (STRANGER, PARENT),
    (NEXT_CHILD, STRANGER),
    (STRANGER, STRANGER),
    BLANK,
]


class WitnessKind(NamedTuple):
    """The roles of the four names in a witness's score: the step's two, and its own two."""

    previous: Role  # of the step, as in a situation
    shape: Shape


WITNESS_KINDS = [
    WitnessKind(CURRENT, (CURRENT, NEXT_CHILD)),
    WitnessKind(CURRENT, BLANK),
    WitnessKind(PREVIOUS, (CURRENT, NEXT_CHILD)),
    WitnessKind(PREVIOUS, BLANK),
    WitnessKind(PREVIOUS, (PREVIOUS, CURRENT)),
    WitnessKind(PREVIOUS, (CURRENT, PREVIOUS)),
    WitnessKind(PREVIOUS, (STRANGER, PREVIOUS)),
    WitnessKind(PREVIOUS, (PARENT, CURRENT)),
]


class Table(NamedTuple):
    """Some situations, with a row for each. Training replaces the arrays with tensors."""

    own: Any  # [case, the step's previous or current node, named role]: 1 for the role that it has
    wanted: Any  # [case, named role]: 1 for the node that the step must write, if it has a role
    ends: Any  # [case]: whether it must instead write the top's name, whatever the top's role
    exists: Any  # [case, shape, level]: 1 if the prompt may hold such a source
    witness_levels: Any  # [case, witness]
    witness_kinds: Any  # [case, witness]: places in WITNESS_KINDS

    def rows(self, chosen: np.ndarray) -> "Table":
        """Return the situations at these places."""
        return Table(*(column[chosen] for column in self))


def table_of(situations: Iterable[Situation]) -> Table:
    """Return the situations as arrays."""
    rows = [_row_of(situation) for situation in situations]
    return Table(*(np.array(column) for column in zip(*rows, strict=True)))


def _row_of(situation: Situation) -> Table:
    witnesses = [_source_of(edge) for edge in situation.certain]
    blank = (BLANK, BLANK_LEVEL)
    witnesses += [blank] * (MOST_WITNESSES - len(witnesses))
    kinds = [WitnessKind(situation.previous, shape) for shape, _ in witnesses]
    exists = np.zeros((len(SHAPES), LEVELS + 1))
    for shape, level in [blank, *witnesses, *map(_source_of, situation.possible)]:
        exists[SHAPES.index(shape), level] = 1
    return Table(
        own=[_one_hot(situation.previous), _one_hot(CURRENT)],
        wanted=_one_hot(situation.wanted),
        ends=situation.wanted is THE_END,
        exists=exists,
        witness_levels=[level for _, level in witnesses],
        witness_kinds=[WITNESS_KINDS.index(kind) for kind in kinds],
    )


def _source_of(edge: Edge) -> tuple[Shape, int]:
    return (edge.parent, edge.child), edge.reward


def _one_hot(role: Role | None) -> list[float]:
    return [float(role == named) for named in NAMED_ROLES]


def ends_with_role(role: Role) -> np.ndarray:
    """Return [parent or child, shape], with 1 where that end of that shape has the role."""
    return np.array(
        [[float(shape is not None and shape[end] == role) for shape in SHAPES] for end in (0, 1)]
    )


# A score adds four terms. Each is a trained weight times the inner product of one of the step's two
# names with one of the source's two. A witness and another source may have such a product in
# common, which then cancels in the difference of their scores. So we track which product is which.

Node = Role | str  # a stranger is called by its place, since two of them need not be the same node
WITNESS_STRANGERS = ("the witness's parent", "the witness's child")
SOURCE_STRANGERS = ("the source's parent", "the source's child")
OTHER_NODES: list[Node] = [PARENT, NEXT_CHILD, *WITNESS_STRANGERS, *SOURCE_STRANGERS]

# An inner product is known by the set of its two nodes.
InnerProduct = frozenset[Node]
WITH_ITSELF: InnerProduct = frozenset()  # of any name with itself, which is exactly 1
INNER_PRODUCTS: list[InnerProduct] = [
    WITH_ITSELF,
    frozenset([PREVIOUS, CURRENT]),
    *(frozenset([own, other]) for own in (PREVIOUS, CURRENT) for other in OTHER_NODES),
]


@cache
def products_in_a_lead() -> np.ndarray:
    """Return how often each inner product counts in a witness's score less another source's.

    The axes are [kind of witness, shape of the source, term of the score, inner product].
    """
    return np.array(
        [
            [
                _products_in_a_score(witness.previous, witness.shape, WITNESS_STRANGERS)
                - _products_in_a_score(witness.previous, shape, SOURCE_STRANGERS)
                for shape in SHAPES
            ]
            for witness in WITNESS_KINDS
        ]
    )


def _products_in_a_score(previous: Role, shape: Shape, strangers: tuple[str, str]) -> np.ndarray:
    """Return [term, inner product], with 1 for the product that each of the four terms holds."""
    counts = np.zeros((4, len(INNER_PRODUCTS)))
    if shape is None:  # a blank's key is zero
        return counts
    ends = [
        stranger if role == STRANGER else role
        for role, stranger in zip(shape, strangers, strict=True)
    ]
    for term, (own, end) in enumerate(product([previous, CURRENT], ends)):
        inner_product = WITH_ITSELF if own == end else frozenset([own, end])
        counts[term, INNER_PRODUCTS.index(inner_product)] = 1
    return counts
