"""The reference's results, faster. It works from the weights alone and knows nothing of trees."""

import numpy as np
from numpy.typing import DTypeLike

from innersearch.model import unmasked
from innersearch.model.kernels import SlimHead, SparseFfn, exponentiate
from innersearch.model.transformer import Transformer


class Engine:
    def __init__(self, model: Transformer, dtype: DTypeLike = np.float64):
        self.dtype = np.dtype(dtype)
        self._ffns = [SparseFfn(ffn, dtype) for ffn in model.ffns]
        self._layers = [[SlimHead(h, dtype) for h in layer.values()] for layer in model.layers]
        self._piecewise = None
        if len(model.layers) == 2 and len(model.ffns[1]) == 2:
            written = [row for head in self._layers[0] for row in head.written]
            if len(self._layers[0]) == len(written) == 1:
                self._piecewise = unmasked.PiecewiseFfn(self._ffns[1], written[0])

    def predict(self, tokens: np.ndarray, first: int) -> np.ndarray:
        """The last column's output for each prefix of `first` tokens or more: [prefix, p]."""
        return self._ffns[-1](self.summaries(tokens, first).T).T

    def summaries(self, tokens: np.ndarray, first: int) -> np.ndarray:
        """As `predict`, but before the final FFN has rounded anything."""
        x = self._ffns[0](np.ascontiguousarray(tokens.T, self.dtype))
        if self._piecewise:
            (head,), last_layer = self._layers
            return unmasked.last_columns(x, first, head, self._piecewise, last_layer).T
        return np.stack([self._whole_pass(x[:, :end]) for end in range(first, len(tokens) + 1)])

    def _whole_pass(self, x: np.ndarray) -> np.ndarray:
        for heads, ffn in zip(self._layers[:-1], self._ffns[1:-1], strict=True):
            x = ffn(_attend(heads, x, x))
        return _attend(self._layers[-1], x, x[:, -1:])[:, 0]


def _attend(heads: list[SlimHead], sources: np.ndarray, queries: np.ndarray) -> np.ndarray:
    output = queries.copy()
    for head in heads:
        weights = exponentiate(head.query(queries).T @ head.key(sources))
        output[head.written] += head.value(sources) @ weights.T / weights.sum(axis=1)
    return output
