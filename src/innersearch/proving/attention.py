"""Step 4: which sources a head can read. All the others together get a weight of at most LEAK."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from innersearch.proving.bounds import SIGNS, Token
from innersearch.proving.cases import Source, View
from innersearch.proving.intervals import Interval, exact, interval
from innersearch.tokens.kinds import RELATIONS

LEAK = 1e-9


class Reading(NamedTuple):
    near: dict[Source, np.ndarray]  # for each source that it may read, at which of its knots
    lead: float  # the least by which a source that was ruled out trails
    scores: dict[Source, Interval]


def needed_lead(tokens: int) -> int:
    """A source that trails another by this gets under LEAK / tokens, even from an inexact `exp`."""
    return math.ceil(math.log(tokens / LEAK)) + 1


def reading(scores: dict[Source, Interval], view: View, needed: int) -> Reading:
    rivals = [scores[source].hull(axis=2) for source in view.certain]
    near, least = {}, math.inf
    for source, score in scores.items():
        trails = np.array([(rival - score).low.min(axis=(0, 1)) for rival in rivals])
        # A piece between two knots is ruled out only if one rival beats it at both ends.
        is_near = maximum_filter1d(trails <= needed, 3, axis=1).all(axis=0)
        if is_near.any():
            near[source] = is_near
        else:
            least = min(least, float(trails.max(axis=0).min()))
    return Reading(near, least, scores)


def score_bounds(
    score: np.ndarray, tokens: dict[str, Token], query: str, view: View, coherence: float
) -> dict[Source, Interval]:
    """[⟨p, v⟩ at -ε and at ε, the query's knot, the source's knot].

    A score is linear in ⟨p, v⟩, which all sources share. It is also linear in each token, and a
    token between two knots is a mixture of two that lie within the bounds at those knots.
    """
    products = {kind: _products(score, tokens[kind], tokens[query]) for kind in tokens}
    found = {}
    for source in view.possible:
        terms, rest = products[source.kind]
        by_overlap = _overlaps(RELATIONS[source.relation], coherence)[:, None, None] @ terms
        box = by_overlap[:, :, 0] + rest
        if source == Source(query, "own"):  # the same node, so both lie between the same knots
            nearby = Interval(minimum_filter1d(box.low, 3), maximum_filter1d(box.high, 3))
            box = nearby.rearranged(lambda end: end.diagonal(axis1=1, axis2=2)[..., None])
        found[source] = box
    return found


def sibling_lead(scores: Interval, knots: np.ndarray, gap: float) -> float:
    """The least by which a child's score exceeds that of a sibling at least `gap` below it.

    Between these rewards the better score is linear and the best of the worse ones is convex, so
    their difference is least at one of them.
    """
    at, shift = exact(knots), Fraction(min(gap, 2 * (knots[-1] - knots[0])))
    lower = np.unique([each for each in (*at, *(at - shift)) if at[0] <= each <= at[-1] - shift])
    if not len(lower):
        return math.inf
    by_reward = Token(knots, scores.rearranged(np.transpose))
    worse = np.maximum.accumulate(by_reward.at(lower).high)
    return float((by_reward.at(lower + shift) - worse).low.min())


def leak(value: np.ndarray, tokens: dict[str, Token]) -> np.ndarray:
    """How far the sources that were ruled out can move a head's output."""
    sizes = [(token.box @ value.T).size.max(axis=(0, 1)) for token in tokens.values()]
    return (interval(np.max(sizes, axis=0)) * (2 * LEAK)).high


def _products(score: np.ndarray, source: Token, query: Token) -> tuple[Interval, Interval]:
    """The score of each part of the source with each of the query, [q, 9, s], and what is left."""
    (keys, key_rest), (queries, query_rest) = _parts(source), _parts(query)
    scored = interval(queries) @ score.T  # [q, part, z]
    terms = scored[:, None] @ keys.transpose(1, 2, 0)  # [q, source's part, query's part, s]
    fitted = (interval(_BASIS) @ scored).hull(axis=1)[:, 0]
    whole_keys = (source.box @ score).hull(axis=1)[:, 0]
    rest = fitted @ key_rest.rearranged(np.transpose)
    rest += query_rest @ whole_keys.rearranged(np.transpose)
    return terms.rearranged(lambda end: end.reshape(len(end), 9, -1)), rest


_BASIS = np.column_stack([np.ones(4), SIGNS])


def _parts(token: Token) -> tuple[np.ndarray, Interval]:
    """z = constant + a · parent's sign + b · node's sign + rest: [knot, 3, z], and [knot, z]."""
    parts = _BASIS.T @ (token.box.low + token.box.high) / 8  # any would do, and these fit best
    return parts, (token.box - interval(_BASIS) @ parts).hull(axis=1)[:, 0]


def _overlaps(symbols: str, coherence: float) -> Interval:
    """The mean over the coordinates of each product of two signs, for both ends of ⟨p, v⟩."""
    centre, radius = np.zeros((2, 3, 3)), np.zeros((3, 3))
    for a, theirs in enumerate("1" + symbols):
        for b, ours in enumerate("1pv"):
            if theirs == ours:
                centre[:, a, b] = 1
            elif {theirs, ours} == {"p", "v"}:
                centre[:, a, b] = -coherence, coherence
            else:
                radius[a, b] = 1 if "1" in (theirs, ours) else coherence
    return interval(centre.reshape(2, 9)).widened(radius.flatten())
