"""Three ways to get the last column of a growing sequence, up to the final FFN.

Each takes new columns that have passed the first FFN, [p, m], and returns [p, 1].
"""

from typing import NamedTuple

import numpy as np

from innersearch.model.kernels import Columns, SlimHead, SparseFfn, blocks, exponentiate
from innersearch.model.sources import LayerPlan, Sources
from innersearch.model.unmasked import PiecewiseFfn, RunningSoftmax


class Cached:
    """For a causal model, or any model of one layer: an earlier column never changes."""

    def __init__(self, layers: list[LayerPlan], ffns: list[SparseFfn]):
        self.layers, self._ffns = [Sources(plan) for plan in layers], ffns

    def advance(self, x: np.ndarray) -> np.ndarray:
        for block in blocks(x.shape[1]):
            last = self._store(x[:, block])
        return self.layers[-1].attend(last[:, -1:])

    def every_column(self, x: np.ndarray) -> np.ndarray:
        last = self.layers[-1]
        return np.hstack(
            [last.attend(self._store(x[:, b]), masked=True) for b in blocks(x.shape[1])]
        )

    def _store(self, x: np.ndarray) -> np.ndarray:
        for sources, ffn in zip(self.layers, self._ffns, strict=False):
            sources.append(x)
            x = ffn(sources.attend(x, masked=True))
        self.layers[-1].append(x)
        return x


class ScalarFirstLayer(NamedTuple):
    """Two unmasked layers, of which the first is one head that writes one scalar."""

    head: SlimHead
    both_ways: LayerPlan  # that head and its transpose, which scores a source for every query
    ffn: PiecewiseFfn
    last_layer: LayerPlan


class Revising:
    """Without a mask a new token changes every earlier one, by the scalar that it receives.

    The first layer's softmax sums run on. A token passes the FFN again only when its scalar
    leaves the range in which that FFN's output is constant.
    """

    def __init__(self, model: ScalarFirstLayer):
        self._model = model
        self.layers = [Sources(model.both_ways), Sources(model.last_layer)]
        dtype = model.both_ways.dtype
        self.inputs = Columns(model.last_layer.query.shape[1], dtype)
        self._values = Columns(1, dtype)
        self._softmax = Columns(len(RunningSoftmax._fields), dtype)
        self._constant_range = Columns(2, dtype)  # NaN until a token has passed the FFN

    def advance(self, x: np.ndarray) -> np.ndarray:
        first_layer, last_layer = self.layers
        old = first_layer.count
        first_layer.append(x)
        self.inputs.append(x, x.shape[1])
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
            pieces = self._model.ffn.around(self.inputs.filled[:, tokens], written[tokens])
            sloped = pieces.slope.any(axis=0)
            low[tokens] = written[tokens] + np.where(sloped, 0, pieces.low)
            high[tokens] = written[tokens] + np.where(sloped, 0, pieces.high)
            last_layer.write(tokens, pieces.base)
        return last_layer.attend(pieces.base[:, -1:])


class Recomputing:
    """For any other unmasked model: a whole forward pass each time."""

    def __init__(self, layers: list[list[SlimHead]], ffns: list[SparseFfn]):
        self._layers, self._ffns = layers, ffns
        self._inputs: list[np.ndarray] = []
        self.layers: list[Sources] = []  # nothing is cached

    def advance(self, x: np.ndarray) -> np.ndarray:
        self._inputs.append(x)
        x = np.hstack(self._inputs)
        for heads, ffn in zip(self._layers, self._ffns, strict=False):
            x = ffn(_attend(heads, x, x))
        return _attend(self._layers[-1], x, x[:, -1:])


def _attend(heads: list[SlimHead], sources: np.ndarray, queries: np.ndarray) -> np.ndarray:
    output = queries.copy()
    for head in heads:
        weights = exponentiate(head.query(queries).T @ head.key(sources))
        output[head.written] += head.value(sources) @ weights.T / weights.sum(axis=1)
    return output
