"""Step 4: which sources a head can read. All the others together get a weight of at most LEAK."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from innersearch.proving.bounds import ROUNDING, SIGNS, Box, Token
from innersearch.proving.cases import CHOICES, Source, View
from innersearch.tokens.kinds import RELATIONS, STATE

LEAK = 1e-9
BOUND_SLACK = 1e-8  # relative; a run admits rewards that miss R or Δ by a tenth of this


class Trees(NamedTuple):
    """Those that the statement is about."""

    nodes: int  # S
    reward_bound: float  # R
    gap: float  # Δ
    coherence: float  # ε

    @property
    def needed_lead(self) -> float:
        """A source that trails another by this gets at most LEAK / 3S. There are fewer than 3S."""
        return math.log(3 * self.nodes / LEAK)


class Reading(NamedTuple):
    near: dict[Source, np.ndarray]  # for each source that it may read, at which of its knots
    lead: float  # the least by which a source that was ruled out trails
    ordered: bool  # whether the other children were ruled out by the best one


def reading(
    score: np.ndarray, tokens: dict[str, Token], query: str, view: View, trees: Trees
) -> Reading:
    bounds = scores(score, tokens, query, view, trees.coherence)
    floors = [bounds[source].low.min(axis=2, keepdims=True) for source in view.certain]
    near, least, ordered = {}, math.inf, False
    for source, (_, high) in bounds.items():
        trails = np.max([(floor - high).min(axis=(0, 1)) for floor in floors], axis=0)
        # A piece between two knots is ruled out only if one rival beats it at both ends.
        is_near = np.all([_near(floor - high, trees) for floor in floors], axis=0)
        if not is_near.any():
            least = min(least, float(trails.min()))
            continue
        near[source] = is_near
        if query == STATE and source in CHOICES:
            lead = sibling_lead(bounds[source], tokens[source.kind].knots, trees.gap)
            if ordered := lead >= trees.needed_lead:
                least = min(least, lead)
    return Reading(near, least, ordered)


def scores(
    score: np.ndarray, tokens: dict[str, Token], query: str, view: View, coherence: float
) -> dict[Source, Box]:
    """[⟨p, v⟩ at -ε and at ε, the query's knot, the source's knot].

    A score is linear in ⟨p, v⟩, which all sources share. It is also linear in each token, and a
    token between two knots is a mixture of two that lie within the bounds at those knots.
    """
    products = {kind: _products(score, tokens[kind], tokens[query]) for kind in tokens}
    found = {}
    for source in view.possible:
        terms, radius = products[source.kind]
        known, unknown = _overlaps(RELATIONS[source.relation], coherence)
        centre = np.einsum("oab,abqs->oqs", known, terms)
        box = Box(centre, centre).widened(radius + np.einsum("ab,abqs->qs", unknown, abs(terms)))
        if source == Source(query, "own"):  # itself, so both lie between the same two knots
            low, high = minimum_filter1d(box.low, 3), maximum_filter1d(box.high, 3)
            box = Box(*(end.diagonal(axis1=1, axis2=2)[..., None] for end in (low, high)))
        found[source] = box
    return found


def sibling_lead(bounds: Box, knots: np.ndarray, gap: float) -> float:
    """The least by which a child's score exceeds that of a sibling at least `gap` below it."""
    gap *= 1 - BOUND_SLACK
    if gap > knots[-1] - knots[0]:
        return math.inf
    lower = np.unique(np.concatenate([knots, knots - gap]).clip(knots[0], knots[-1] - gap))
    by_reward = Token(knots, Box(bounds.low.T, bounds.high.T))
    worse, better = by_reward.at(lower).box.high, by_reward.at(lower + gap).box.low
    return float((better - np.maximum.accumulate(worse)).min())


def leak(value: np.ndarray, tokens: dict[str, Token]) -> np.ndarray:
    """How far the sources that were ruled out can move a head's output."""
    sizes = [token.box.mapped(value).size.max(axis=(0, 1)) for token in tokens.values()]
    return 2 * LEAK * np.max(sizes, axis=0)


def _near(leads: np.ndarray, trees: Trees) -> np.ndarray:
    """The knots at which the lead is too small, and their neighbours."""
    return maximum_filter1d(~(leads.min(axis=(0, 1)) >= trees.needed_lead), 3)


def _products(score: np.ndarray, source: Token, query: Token) -> tuple[np.ndarray, np.ndarray]:
    """The score of each part of the source with each of the query, and a bound on what is left."""
    (keys, key_rest), (queries, query_rest) = _parts(source), _parts(query)
    terms = (queries @ score.T)[None] @ keys.mT[:, None]  # [source's part, query's part, q, s]
    radius = abs(queries @ score.T).sum(axis=0) @ key_rest.T
    radius += query_rest @ (abs(keys @ score).sum(axis=0) + key_rest @ abs(score)).T
    sizes = [token.box.size.max(axis=1) for token in (query, source)]
    return terms, radius + ROUNDING * sizes[0] @ abs(score).T @ sizes[1].T


def _parts(token: Token) -> tuple[np.ndarray, np.ndarray]:
    """z = constant + a · parent's sign + b · node's sign + rest: [3, knot, z], and |rest|."""
    basis = np.column_stack([np.ones(4), SIGNS])
    centre = (token.box.low + token.box.high) / 2
    parts = np.einsum("sa,ksz->akz", basis / 4, centre)
    fitted = np.einsum("sa,akz->ksz", basis, parts)
    rest = token.box.plus(Box(-fitted, -fitted)).size + ROUNDING * token.box.size
    return parts, rest.max(axis=1)


def _overlaps(symbols: str, coherence: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean over the coordinates of each product of two signs: where known, and its range."""
    known, unknown = np.zeros((2, 3, 3)), np.zeros((3, 3))
    for a, theirs in enumerate("1" + symbols):
        for b, ours in enumerate("1pv"):
            if theirs == ours:
                known[:, a, b] = 1
            elif {theirs, ours} == {"p", "v"}:
                known[:, a, b] = -coherence, coherence
            else:
                unknown[a, b] = 1 if "1" in (theirs, ours) else coherence
    return known, unknown
