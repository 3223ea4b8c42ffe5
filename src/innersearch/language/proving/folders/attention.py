"""The way of the tokens' ranges through a layer's heads.

A head gives a weighted mean of its sources' values. A source that trails far behind one which must
exist gets next to no weight. So the mean lies in the range of the others' values, up to an error.
"""

import numpy as np

from innersearch.language.proving.folders.contexts import (
    CHILDREN,
    CONTEXTS,
    EDGES,
    FAR,
    OWN,
    PARENTS,
    REWARD,
    STARTS,
    Source,
    rows_of,
    sources_of,
    witnesses_among,
)
from innersearch.language.proving.folders.places import Places
from innersearch.language.proving.folders.scores import Scores, score_form
from innersearch.language.proving.folders.tensors import Head, Llama
from innersearch.language.proving.folders.tokens import (
    NORM_ROUNDINGS,
    PATTERNS,
    ROUNDING,
    UNDERFLOW,
    added,
    norm_factors,
    require_coordinates_apart,
)
from innersearch.proving.intervals import Interval, interval

NEAR = 16  # a source that trails by more counts only as an error
ROUNDINGS_OF_A_SOURCE = 4  # in the weighted sum and in the sum of the weights
ROUNDINGS_OF_A_MEAN = 16  # in dividing the two, and in joining sums that were made in blocks
# A stray source shifts the mean by up to twice its share. Adding its terms errs by at most those
# terms, in each of the two sums.
STRAY_EFFECT = 5


def after_heads(tokens: Interval, heads: list[Head], llama: Llama, places: Places) -> Interval:
    """Return the tokens once a layer's heads have added to them."""
    factors = norm_factors(tokens, llama)
    output_terms = sum(np.count_nonzero(head.output, axis=1) for head in heads)  # [coordinate]
    update = interval(np.zeros_like(tokens.low))
    for head in heads:
        if not (written := np.flatnonzero(head.output.any(axis=1))).size:
            continue
        require_coordinates_apart(head.value, head.output, places)
        scores = Scores(score_form(head, llama, places), tokens, factors, places)
        values = Values(head, written, int(np.max(output_terms)), tokens, factors)
        low, high = np.zeros((2, *tokens.low.shape))
        for reader in range(len(CONTEXTS)):
            mean = _mean_for(reader, scores, values, llama.context)
            low[reader][:, written], high[reader][:, written] = mean.low, mean.high
        update = update + Interval(low, high)
    return added(tokens, update)


class Values:
    """What a head adds to the coordinates that it writes, if it reads one source alone."""

    def __init__(
        self, head: Head, written: np.ndarray, terms: int, tokens: Interval, factors: Interval
    ):
        """`terms` is the most that any coordinate sums, over all the layer's heads."""
        output = head.output[written]
        sizes = 1.01 * tokens.size @ (abs(output) @ abs(head.value)).T
        roundings = terms + np.count_nonzero(head.value, axis=1).max() + NORM_ROUNDINGS
        values = tokens @ (interval(output) @ head.value).rearranged(np.transpose)
        # [context, pattern, written]
        self.values = values.widened(roundings * ROUNDING * sizes + UNDERFLOW) * factors
        self.sizes = sizes.max(axis=1)  # [context, written]: of the terms, before any cancel

    def seen_by_reader(self, source: Source) -> Interval:
        """Return [the reader's pattern, written]. A near source's own name is one of its slots."""
        values = self.values[CONTEXTS.index(source.context)]
        if source.distance == 0:
            return values
        # [the reader's pattern, the source's pattern, 1]
        fits = np.ones((len(PATTERNS), len(PATTERNS), 1), dtype=bool)
        if source.distance != FAR:
            fits = (PATTERNS[:, [source.distance]] == PATTERNS[:, OWN])[..., None]
        low = np.where(fits, values.low, np.inf).min(axis=1)
        high = np.where(fits, values.high, -np.inf).max(axis=1)
        return Interval(low, high)


def _mean_for(reader: int, scores: Scores, values: Values, context: int) -> Interval:
    """Return [pattern, written]: what the head gives the context at this place."""
    sources = sources_of(CONTEXTS[reader])
    found = scores.of(reader, sources)
    # Some source surely scores at least this much.
    floor = max(found.low[group].min() for group in witnesses_among(sources, CONTEXTS[reader]))
    is_near = found.high >= floor - NEAR
    near = [source for source, keep in zip(sources, is_near, strict=True) if keep]
    stray_share = 1.01 * context * np.exp(found.high[~is_near].max(initial=-np.inf) - floor)

    seen = [values.seen_by_reader(source) for source in near]
    low = np.min([each.low for each in seen], axis=0)
    high = np.max([each.high for each in seen], axis=0)
    identities = {source.identity for source in near}
    count = context if None in identities else len(identities)
    sizes = values.sizes[rows_of([source.context for source in sources])]  # [source, written]
    errors = _rounding_of_a_mean(count) * sizes[is_near].max(axis=0)
    errors += STRAY_EFFECT * stray_share * sizes.max(axis=0)
    mean = Interval(low, high).widened(errors)

    spread = found.high.max() - found.low.min()
    if CONTEXTS[reader].word == REWARD and spread < 1:
        # The weights are then nearly even, which gives a second range for the same mean.
        errors = (1.01 * np.expm1(spread) + _rounding_of_a_mean(context)) * sizes.max(axis=0)
        even = _even_mean(values).widened(errors)
        mean = Interval(np.maximum(mean.low, even.low), np.minimum(mean.high, even.high))
    return mean


def _even_mean(values: Values) -> Interval:
    """Return [1, written]: the plain mean over the start and some whole triples."""
    start, parent, child, reward = (
        values.values[rows_of(contexts)].hull(axis=(0, 1))[0]
        for contexts in (STARTS, PARENTS, CHILDREN, EDGES)
    )
    return start.joined((parent + child + reward) * (1 / 3))


def _rounding_of_a_mean(sources: int) -> float:
    """Return the error of a weighted mean of so many sources, as a share of their largest size."""
    return (ROUNDINGS_OF_A_SOURCE * sources + ROUNDINGS_OF_A_MEAN) * ROUNDING
