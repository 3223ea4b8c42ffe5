"""Step 4: which sources a head can read. All the others together get a weight of at most LEAK.

At one coordinate, a token's z is written as three *parts* and a bounded rest:

    z = constant + a · the sign of its node's parent + b · the sign of its node + rest.

A score is a mean over the coordinates. So each of the source's parts meets each of the query's in
one term, whose factor is the mean of a product of two signs. We call that mean an *overlap*.
"""

import math
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from innersearch.proving.bounds import SIGNS, Token
from innersearch.proving.cases import Source, View
from innersearch.proving.intervals import Interval, exact, interval
from innersearch.tokens.kinds import NODE, PARENT, RELATIONS, Relation, Symbol

LEAK = 1e-9
WITH_NEIGHBOURS = 3  # the size of a filter that takes a knot and the one on each side of it
CONSTANT = Symbol("1", "the constant")  # as if a symbol whose signs were all +1
PART_FACTORS = np.column_stack([np.ones(len(SIGNS)), SIGNS])  # [signs, part]


class Reading(NamedTuple):
    """What one head may read, for one kind of query."""

    near: dict[Source, np.ndarray]  # the sources that it may read, each with a mask of its knots
    lead: float  # the least by which a source that was ruled out at every knot trails
    scores: dict[Source, Interval]  # of every possible source, shaped as by `score_bounds`


class TokenParts(NamedTuple):
    """A token's z, as `PART_FACTORS @ parts + rest`."""

    parts: np.ndarray  # [knot, part, z]
    rest: Interval  # [knot, z], for any pattern of signs


class ScoreTerms(NamedTuple):
    """A score, as the sum of each term times its overlap, plus a rest."""

    terms: Interval  # [query's knot, pair of parts, source's knot]
    rest: Interval  # [query's knot, source's knot]


class Overlap(NamedTuple):
    """Bounds on the mean over the coordinates of the product of two symbols' signs."""

    centres: tuple[float, float]  # where ⟨PARENT, NODE⟩ is -ε, and where it is ε
    radius: float


def needed_lead(tokens: int) -> int:
    """Return by how much a source must trail another to get a weight under LEAK / tokens.

    The added 1 allows for an inexact `exp`.
    """
    return math.ceil(math.log(tokens / LEAK)) + 1


def reading(scores: dict[Source, Interval], view: View, needed: int) -> Reading:
    """Rule out each source, at the rewards where it trails a certain one by more than `needed`."""
    # A rival is a source that must exist. Its reward may be any: [⟨p, v⟩, query's knot, 1].
    rivals = [scores[source].hull(axis=2) for source in view.certain]
    near = {}
    least_lead = math.inf
    for source, score in scores.items():
        # Each rival's least lead, for any ⟨p, v⟩ and any query: [rival, source's knot].
        leads = np.array([(rival - score).low.min(axis=(0, 1)) for rival in rivals])
        # A piece between two knots is ruled out only if one rival beats it at both ends. So a
        # knot is dropped only if one rival beats it and both its neighbours.
        survives_rival = maximum_filter1d(leads <= needed, WITH_NEIGHBOURS, axis=1)
        is_near = survives_rival.all(axis=0)  # [source's knot]
        if is_near.any():
            near[source] = is_near
        else:
            best_leads = leads.max(axis=0)  # [source's knot]
            least_lead = min(least_lead, float(best_leads.min()))
    return Reading(near, least_lead, scores)


def score_bounds(
    score: np.ndarray, tokens: dict[str, Token], query: str, view: View, coherence: float
) -> dict[Source, Interval]:
    """Bound the score of each possible source: [⟨p, v⟩, query's knot, source's knot].

    All sources share ⟨p, v⟩, the inner product of the query's two symbols. A score is linear in it,
    so the first axis holds only its ends, -ε and ε. A score is also linear in each token, and a
    token between two knots is a mixture of two that lie within the bounds at those knots.
    For a token's score with itself, the last axis has length 1.
    """
    by_kind = {kind: _score_terms(score, tokens[kind], tokens[query]) for kind in tokens}
    found = {}
    for source in view.possible:
        terms, rest = by_kind[source.kind]
        overlaps = _overlaps(RELATIONS[source.relation], coherence)  # [⟨p, v⟩, pair of parts]
        summed = overlaps[:, None, None] @ terms  # [⟨p, v⟩, query's knot, 1, source's knot]
        box = summed[:, :, 0] + rest
        found[source] = _with_itself(box) if source == Source(query, "own") else box
    return found


def sibling_lead(scores: Interval, knots: np.ndarray, gap: float) -> float:
    """Return the least by which a child's score exceeds that of a sibling at least `gap` below it.

    `scores` is shaped as by `score_bounds`, and `knots` are the child's.
    """
    exact_knots = exact(knots)
    # Any gap beyond the range of the rewards leaves no sibling, so a wider one is cut down.
    shift = Fraction(min(gap, 2 * (knots[-1] - knots[0])))
    lowest = exact_knots[0]
    highest = exact_knots[-1] - shift
    # We try each r for which r or r + gap is a knot. Between two of them the score at r + gap is
    # linear and the best score up to r is convex, so their difference is least at one of them.
    candidates = [*exact_knots, *(exact_knots - shift)]
    rewards = np.unique([reward for reward in candidates if lowest <= reward <= highest])
    if not len(rewards):
        return math.inf
    by_reward = Token(knots, scores.rearranged(np.transpose))  # [knot, query's knot, ⟨p, v⟩]
    best_sibling = np.maximum.accumulate(by_reward.at(rewards).high)  # over rewards up to r
    child = by_reward.at(rewards + shift)
    return float((child - best_sibling).low.min())


def leak(value: np.ndarray, tokens: dict[str, Token]) -> np.ndarray:
    """Return how far the sources that were ruled out can move a head's output: [z]."""
    values = [token.box @ value.T for token in tokens.values()]  # each [knot, signs, z]
    largest = np.max([each.size.max(axis=(0, 1)) for each in values], axis=0)  # [z]
    # A weight of LEAK moves from one value to another, which is at most twice the largest away.
    return (interval(largest) * (2 * LEAK)).high


def _with_itself(box: Interval) -> Interval:
    """Bound a token's score with itself, from that of any two knots: [⟨p, v⟩, knot, 1].

    The query and the source lie between the same two knots, so only neighbouring knots meet.
    """
    low = minimum_filter1d(box.low, WITH_NEIGHBOURS)  # along the source's knots
    high = maximum_filter1d(box.high, WITH_NEIGHBOURS)
    return Interval(low, high).rearranged(lambda end: end.diagonal(axis1=1, axis2=2)[..., None])


def _score_terms(score: np.ndarray, source: Token, query: Token) -> ScoreTerms:
    """Return the score of each part of the source with each part of the query, and what is left."""
    source_parts, source_rest = _parts(source)
    query_parts, query_rest = _parts(query)

    # The source's parts with the query's parts.
    scored_parts = interval(query_parts) @ score.T  # [query's knot, query's part, z]
    source_columns = source_parts.transpose(1, 2, 0)  # [source's part, z, source's knot]
    # [query's knot, source's part, query's part, source's knot]
    terms = scored_parts[:, None] @ source_columns
    by_pair = terms.rearranged(lambda end: end.reshape(len(end), -1, len(source.knots)))

    # The source's rest with the query's parts, and the whole source with the query's rest.
    scored_query = _for_any_signs(interval(PART_FACTORS) @ scored_parts)  # [query's knot, z]
    scored_source = _for_any_signs(source.box @ score)  # [source's knot, z]
    rest = scored_query @ source_rest.rearranged(np.transpose)
    rest += query_rest @ scored_source.rearranged(np.transpose)
    return ScoreTerms(by_pair, rest)


def _parts(token: Token) -> TokenParts:
    """Split a token into its parts and a rest.

    Any parts are sound, since the rest is what they miss. These fit the middles of the bounds best.
    """
    twice_the_middles = token.box.low + token.box.high  # [knot, signs, z]
    parts = PART_FACTORS.T @ twice_the_middles / (2 * len(SIGNS))  # [knot, part, z]
    missed = token.box - interval(PART_FACTORS) @ parts  # [knot, signs, z]
    return TokenParts(parts, _for_any_signs(missed))


def _for_any_signs(box: Interval) -> Interval:
    """Join the bounds of all patterns of signs: from [knot, signs, z] to [knot, z]."""
    return box.hull(axis=1)[:, 0]


def _overlaps(source: Relation, coherence: float) -> Interval:
    """Bound the overlap of each source's part with each query's part: [⟨p, v⟩, pair of parts]."""
    pairs = product([CONSTANT, source.parent, source.node], [CONSTANT, PARENT, NODE])
    overlaps = [_overlap(of_source, of_query, coherence) for of_source, of_query in pairs]
    centres = np.column_stack([overlap.centres for overlap in overlaps])
    radii = np.array([overlap.radius for overlap in overlaps])
    return interval(centres).widened(radii)


def _overlap(of_source: Symbol, of_query: Symbol, coherence: float) -> Overlap:
    """Bound the overlap of one symbol of the source with one of the query."""
    pair = {of_source, of_query}
    if of_source == of_query:
        return Overlap(centres=(1, 1), radius=0)
    if pair == {PARENT, NODE}:
        return Overlap(centres=(-coherence, coherence), radius=0)
    if CONSTANT in pair:  # the other symbol's mean sign
        return Overlap(centres=(0, 0), radius=1)
    return Overlap(centres=(0, 0), radius=coherence)  # the inner product of distinct symbols
