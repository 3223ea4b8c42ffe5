"""The reference's results, faster. It works from the weights alone and knows nothing of trees."""

from copy import deepcopy
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from innersearch.transformer import decoders, unmasked
from innersearch.transformer.kernels import SlimHead, SparseFfn, blocks
from innersearch.transformer.kv_cache import LayerPlan
from innersearch.transformer.weights import HeadWeights, Transformer

# Prefixes times tokens. All at once is quicker, but its memory grows with this product.
ALL_PREFIXES_AT_ONCE = 1_000_000


class Engine:
    def __init__(self, model: Transformer, dtype: DTypeLike = np.float64):
        # A proof reads this copy, so no later edit to the weights can part it from what runs.
        self.model = model = deepcopy(model)
        self.dtype = np.dtype(dtype)
        self.first_ffn, *self._inner, self.last_ffn = (SparseFfn(f, dtype) for f in model.ffns)
        layers = [list(layer.values()) for layer in model.layers]
        self._plans = [LayerPlan(heads, model.layout, dtype) for heads in layers]
        self._heads = [[SlimHead(head, dtype) for head in heads] for heads in layers]
        self._cached = model.causal or len(layers) == 1
        self._scalar = self._two_layers = None
        if not self._cached and len(layers) == 2:
            scores, values = zip(*layers[0], strict=True)
            both_ways = [*scores, *(score.T.tocsr() for score in scores)]
            head, ffn, last_layer = self._heads[0][0], self._inner[0], self._plans[1]
            if self._first_layer_writes_one_scalar():
                plan = LayerPlan([HeadWeights(b, 0 * b) for b in both_ways], model.layout, dtype)
                piecewise = unmasked.PiecewiseFfn(ffn, head.written[0])
                self._scalar = decoders.ScalarFirstLayer(head, plan, piecewise, last_layer)
            else:
                maps = sparse.vstack([*both_ways, *values], format="csr", dtype=dtype)
                each_value = sparse.block_diag(values, format="csr", dtype=dtype)
                self._two_layers = decoders.TwoLayers(maps, each_value, ffn, last_layer)

    def _first_layer_writes_one_scalar(self) -> bool:
        """With one hidden layer of ReLUs after it: the paper's II and III."""
        first_layer = self._heads[0]
        is_shallow = len(self.model.ffns[1]) == 2
        return is_shallow and len(first_layer) == 1 and len(first_layer[0].written) == 1

    def decoder(self) -> "Decoder":
        return Decoder(self, self._middle())

    def predict(self, tokens: np.ndarray, first: int) -> np.ndarray:
        """The last column's output for each prefix of `first` tokens or more: [prefix, p]."""
        summaries = np.ascontiguousarray(self.summaries(tokens, first).T)
        return self.last_ffn(summaries)[: tokens.shape[1]].T

    def summaries(self, tokens: np.ndarray, first: int) -> np.ndarray:
        """As `predict`, but before the final FFN has rounded anything."""
        x, ends = self.columns(tokens), range(first, len(tokens) + 1)
        if self._scalar and len(ends) * len(tokens) <= ALL_PREFIXES_AT_ONCE:
            head, _, ffn, _ = self._scalar
            return unmasked.last_columns(x, first, head, ffn, self._heads[1]).T
        middle = self._middle()
        if isinstance(middle, decoders.Cached):
            return middle.every_column(x)[:, first - 1 :].T
        return np.hstack([middle.advance(x[:, start:end]) for start, end in pairwise([0, *ends])]).T

    def columns(self, tokens: np.ndarray) -> np.ndarray:
        """Tokens [n, p] after the first FFN, as columns."""
        widened = self.model.layout.widened
        parts = [
            self.first_ffn(np.ascontiguousarray(widened(tokens[block]).T, self.dtype))
            for block in blocks(len(tokens))
        ]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _middle(self) -> decoders.Middle:
        if self._cached:
            return decoders.Cached(self._plans, self._inner)
        if self._scalar:
            return decoders.Revising(self._scalar)
        if self._two_layers:
            return decoders.Running(self._two_layers)
        return decoders.Recomputing(self._heads, self._inner)


class Decoder:
    """One growing sequence."""

    def __init__(self, engine: Engine, middle: decoders.Middle):
        self._engine, self._middle = engine, middle

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """Append tokens [m, p], a whole prompt or a single one, and predict the next: [p]."""
        summary = self._middle.advance(self._engine.columns(tokens))
        return self._engine.last_ffn(summary)[: tokens.shape[1], 0]

    def cache(self) -> list[np.ndarray]:
        """The keys and values that the next step will read."""
        return [band for layer in self._middle.layers for band in layer.bands()]

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        """Each head's attention in the last step.

        The query is the last token. In a layer that revises earlier tokens it is token `edge`.
        """
        weights = [layer.latest for layer in self._middle.layers]
        if isinstance(self._middle, decoders.Revising | decoders.Running):
            weights = [self._middle.first_weights(edge), weights[-1]]
        if isinstance(self._middle, decoders.Recomputing):
            weights = self._middle.weights(edge)
        rows = (row / row.sum() for layer in weights for row in layer)
        return dict(zip(self._engine.model.heads, rows, strict=False))
