"""Four ways to get the last column of a growing sequence, up to the final FFN.

Each has a method `advance`, which takes new columns that have passed the first FFN, [p, m], and
returns the last layer's output for the last of them, [p, 1].
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from innersearch.transformer.kernels import (
    BLOCK,
    SCORE_FLOOR,
    Columns,
    SlimHead,
    SparseFfn,
    blocks,
    exponentiate,
)
from innersearch.transformer.kv_cache import KvCache, LayerPlan
from innersearch.transformer.unmasked import PiecewiseFfn, RunningSoftmax


class Cached:
    """The decoder of a causal model, or of any with one layer. No earlier column ever changes."""

    def __init__(self, layers: list[LayerPlan], ffns: list[SparseFfn]):
        self.layers = [KvCache(plan) for plan in layers]
        self._ffns = ffns

    def advance(self, x: np.ndarray) -> np.ndarray:
        for block in blocks(x.shape[1]):
            last = self._store(x[:, block])
        return self.layers[-1].attend(last[:, -1:])

    def every_column(self, x: np.ndarray) -> np.ndarray:
        """Append columns [p, m], and return the last layer's output for each of them: [p, m]."""
        last = self.layers[-1]
        return np.hstack(
            [last.attend(self._store(x[:, b]), masked=True) for b in blocks(x.shape[1])]
        )

    def _store(self, x: np.ndarray) -> np.ndarray:
        """Add columns to every layer's cache, and return them as the last layer receives them."""
        for sources, ffn in zip(self.layers, self._ffns, strict=False):
            sources.append(x)
            x = ffn(sources.attend(x, masked=True))
        self.layers[-1].append(x)
        return x


class ScalarFirstLayer(NamedTuple):
    """The weights of two unmasked layers, of which the first is one head that writes a scalar."""

    head: SlimHead
    both_ways: LayerPlan  # that head and its transpose, which scores a source for every query
    ffn: PiecewiseFfn
    last_layer: LayerPlan


class Revising:
    """The decoder of a `ScalarFirstLayer`, where a new token changes each earlier one's scalar.

    The first layer's softmax sums run on. A token passes the FFN again only when its scalar
    leaves the range in which that FFN's output is constant.
    """

    def __init__(self, model: ScalarFirstLayer):
        self._model = model
        self.layers = [KvCache(model.both_ways), KvCache(model.last_layer)]
        dtype = model.both_ways.dtype
        self._inputs = Columns(model.last_layer.query.shape[1], dtype)
        self._values = Columns(1, dtype)
        self._softmax = Columns(len(RunningSoftmax._fields), dtype)
        self._constant_range = Columns(2, dtype)  # NaN until a token has passed the FFN

    def advance(self, x: np.ndarray) -> np.ndarray:
        first_layer, last_layer = self.layers
        old = first_layer.count
        first_layer.append(x)
        self._inputs.append(x, x.shape[1])
        self._values.append(self._model.head.value(x), x.shape[1])
        self._softmax.append(np.nan, x.shape[1])
        self._constant_range.append(np.nan, x.shape[1])
        (values,) = self._values.filled

        earlier = RunningSoftmax(*self._softmax.filled[:, :old])
        of_new_tokens = self._softmax.filled[:, old:]
        for block in blocks(x.shape[1]):
            as_query, as_source = first_layer.scores(x[:, block])
            of_new_tokens[:, block] = RunningSoftmax.over(as_query, values)
            if old:
                for scores, value in zip(as_source, values[old:][block], strict=True):
                    earlier.add_source(scores[:old], value)

        softmax = RunningSoftmax(*self._softmax.filled)
        written = softmax.total / softmax.mass
        low, high = self._constant_range.filled
        stale = np.flatnonzero(~((low <= written) & (written <= high)))
        for block in blocks(len(stale)):
            tokens = stale[block]
            pieces = self._model.ffn.around(self._inputs.filled[:, tokens], written[tokens])
            sloped = pieces.slope.any(axis=0)
            low[tokens] = written[tokens] + np.where(sloped, 0, pieces.low)
            high[tokens] = written[tokens] + np.where(sloped, 0, pieces.high)
            last_layer.write(tokens, pieces.base)
        return last_layer.attend(pieces.base[:, -1:])

    def first_weights(self, query: int) -> np.ndarray:
        """Return the first layer's attention for one token, not normalised: [head, source]."""
        return exponentiate(self.layers[0].scores(self._inputs.filled[:, [query]])[:1, 0])


class TwoLayers(NamedTuple):
    """The weights of any two unmasked layers."""

    maps: sparse.csr_array  # of the first layer's heads: each B, then each Bᵀ, then each V
    each_value: sparse.csr_array  # their V, along a diagonal
    ffn: SparseFfn
    last_layer: LayerPlan


class Running:
    """The decoder of `TwoLayers`, which updates each first-layer head's mean as tokens arrive.

    That works because the first layer's scores do not depend on the prefix. A token passes the FFN
    again unless the new source's share of every mean is below rounding.
    """

    def __init__(self, model: TwoLayers):
        self._model = model
        self._dtype = model.maps.dtype
        self._width = model.maps.shape[1]
        self._heads = model.maps.shape[0] // (3 * self._width)
        self.layers = [KvCache(model.last_layer)]
        self._inputs = Columns(self._width, self._dtype)
        # The logarithm of each softmax's sum. Sharp scores are large, so it needs float64.
        self._log_mass = Columns(self._heads, np.float64)
        self._means = Columns(self._heads * self._width, self._dtype)

    def advance(self, x: np.ndarray) -> np.ndarray:
        old = self._inputs.filled.shape[1]
        self._inputs.append(x, x.shape[1])
        stale = np.arange(old + x.shape[1]) >= old
        for block in blocks(x.shape[1]):
            scores, values = self._scores_and_values(x[:, block])
            self._add_queries(scores[:, : self._heads])
            if old:
                for as_source, value in zip(scores[:, self._heads :, :old], values, strict=True):
                    stale[:old] |= self._add_source(as_source, value)

        (last_layer,) = self.layers
        means = self._means_by_head()
        for tokens in _runs(stale):
            first, *others = means[..., tokens]
            attended = self._inputs.filled[:, tokens] + first
            for mean in others:
                attended += mean
            revised = self._model.ffn(attended)
            last_layer.write(tokens, revised)
        return last_layer.attend(revised[:, -1:])

    def first_weights(self, query: int) -> np.ndarray:
        """Return the first layer's attention for one token, not normalised: [head, source]."""
        scores, _ = self._scores_and_values(self._inputs.filled[:, [query]])
        return exponentiate(scores[0, : self._heads])

    def _means_by_head(self) -> np.ndarray:
        """Return a view of each head's output for each token: [head, p, token]."""
        return self._means.filled.reshape(self._heads, self._width, -1)

    def _scores_and_values(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the first layer's scores and values for some columns.

        The scores are [column, 2 × head, token]: each head with the column as its query, and then
        each with the column as its source. The values are [column, head, p].
        """
        mapped = (self._model.maps @ x).T.reshape(x.shape[1], -1, self._width)
        both_ways = mapped[:, : 2 * self._heads]  # [column, 2 × head, p]
        values = mapped[:, 2 * self._heads :]
        scores = both_ways.reshape(-1, self._width) @ self._inputs.filled
        return scores.reshape(*both_ways.shape[:2], -1), values

    def _add_queries(self, scores: np.ndarray) -> None:
        """Start the softmax of each new token, from its scores [new query, head, source]."""
        peaks = scores.max(axis=-1)  # [new query, head]
        count = len(scores)
        weights = exponentiate(scores)
        masses = weights.sum(axis=-1, keepdims=True)
        self._log_mass.append((peaks + np.log(masses[..., 0], dtype=np.float64)).T, count)
        mixed = self._inputs.filled @ (weights / masses).transpose(1, 2, 0)  # [head, p, query]
        self._means.append(self._model.each_value @ mixed.reshape(-1, count), count)

    def _add_source(self, scores: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Mix one new source into the earlier tokens' means, and return a mask of those changed.

        Its scores are [head, old query], and its values [head, p].
        """
        log_mass = self._log_mass.filled[:, : scores.shape[1]]
        np.logaddexp(log_mass, scores, out=log_mass)
        shares = np.exp(np.maximum(scores - log_mass, SCORE_FLOOR)).astype(self._dtype)
        noticed = shares > np.finfo(self._dtype).eps
        changed = noticed.any(axis=0)  # [old query]
        means = self._means_by_head()
        if len(changed) > BLOCK:
            # A head in which most queries notice the source is updated in slices, for speed.
            soft_heads = np.flatnonzero(2 * noticed.sum(axis=1) > len(changed))
            for head in soft_heads:
                for run in _runs(noticed[head]):
                    change = values[head, :, None] - means[head, :, run]
                    change *= shares[head, run]
                    means[head, :, run] += change
                noticed[head] = False
        heads, queries = noticed.nonzero()
        before = means[heads, :, queries]
        means[heads, :, queries] = before + shares[noticed, None] * (values[heads] - before)
        return changed


def _runs(is_chosen: np.ndarray) -> list[slice | np.ndarray]:
    """Return the places of a mask in blocks, or all places if most of a long mask is set.

    All places can be given as slices, which are quicker.
    """
    (places,) = is_chosen.nonzero()
    if 2 * len(places) > len(is_chosen) > BLOCK:
        return [slice(*block.indices(len(is_chosen))) for block in blocks(len(is_chosen))]
    return [places[block] for block in blocks(len(places))]


class Recomputing:
    """The decoder of an unmasked model of three layers or more. Each step is a whole pass."""

    def __init__(self, layers: list[list[SlimHead]], ffns: list[SparseFfn]):
        self._layers = layers
        self._ffns = ffns
        self._inputs: list[np.ndarray] = []
        self.layers: list[KvCache] = []  # nothing is cached

    def advance(self, x: np.ndarray) -> np.ndarray:
        self._inputs.append(x)
        self._read = [np.hstack(self._inputs)]  # the columns that each layer reads
        for heads, ffn in zip(self._layers, self._ffns, strict=False):
            self._read.append(ffn(_attend(heads, self._read[-1], self._read[-1])))
        return _attend(self._layers[-1], self._read[-1], self._read[-1][:, -1:])

    def weights(self, earlier: int) -> list[np.ndarray]:
        """Return each layer's attention, not normalised: [head, source].

        The query is the last token in the last layer, and token `earlier` in the others.
        """
        queries = [earlier] * (len(self._layers) - 1) + [-1]
        return [
            exponentiate(np.vstack([head.query(x[:, [query]]).T @ head.key(x) for head in heads]))
            for heads, x, query in zip(self._layers, self._read, queries, strict=True)
        ]


Middle = Cached | Revising | Running | Recomputing


def _attend(heads: list[SlimHead], sources: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Return an unmasked layer's output for some queries, residual included: [p, query]."""
    output = queries.copy()
    for head in heads:
        weights = exponentiate(head.query(queries).T @ head.key(sources))
        output[head.written] += head.value(sources) @ weights.T / weights.sum(axis=1)
    return output
