"""The engine, which computes what `reference.py` does, but faster, from the weights alone."""

from copy import deepcopy
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from innersearch.transformer import decoders, unmasked
from innersearch.transformer.kernels import SlimHead, SparseFfn, blocks
from innersearch.transformer.kv_cache import LayerPlan
from innersearch.transformer.weights import HeadWeights, Transformer

# The most prefixes times tokens for which all prefixes are computed at once. That is quicker, but
# its memory grows with this product.
ALL_PREFIXES_AT_ONCE = 1_000_000


class Engine:
    """A model's weights, prepared for the fastest decoder that fits their form."""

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
            head = self._heads[0][0]
            ffn = self._inner[0]
            last_layer = self._plans[1]
            if self._first_layer_writes_one_scalar():
                plan = LayerPlan([HeadWeights(b, 0 * b) for b in both_ways], model.layout, dtype)
                piecewise = unmasked.PiecewiseFfn(ffn, head.written[0])
                self._scalar = decoders.ScalarFirstLayer(head, plan, piecewise, last_layer)
            else:
                maps = sparse.vstack([*both_ways, *values], format="csr", dtype=dtype)
                each_value = sparse.block_diag(values, format="csr", dtype=dtype)
                self._two_layers = decoders.TwoLayers(maps, each_value, ffn, last_layer)

    def _first_layer_writes_one_scalar(self) -> bool:
        """Return whether the first layer is one head that writes a scalar, before a shallow FFN.

        That FFN has one hidden layer. The paper's constructions for II and III have this form.
        """
        first_layer = self._heads[0]
        is_shallow = len(self.model.ffns[1]) == 2
        return is_shallow and len(first_layer) == 1 and len(first_layer[0].written) == 1

    def decoder(self) -> "Decoder":
        """Return a decoder with an empty sequence."""
        return Decoder(self, self._middle())

    def predict(self, tokens: np.ndarray, first: int) -> np.ndarray:
        """Return the next token after each prefix of `first` tokens or more: [prefix, p]."""
        summaries = np.ascontiguousarray(self.summaries(tokens, first).T)
        return self.last_ffn(summaries)[: tokens.shape[1]].T

    def summaries(self, tokens: np.ndarray, first: int) -> np.ndarray:
        """Return the final FFN's input for each prefix of `first` tokens or more: [prefix, p]."""
        x = self.columns(tokens)
        ends = range(first, len(tokens) + 1)
        if self._scalar and len(ends) * len(tokens) <= ALL_PREFIXES_AT_ONCE:
            head, _, ffn, _ = self._scalar
            return unmasked.last_columns(x, first, head, ffn, self._heads[1]).T
        middle = self._middle()
        if isinstance(middle, decoders.Cached):
            return middle.every_column(x)[:, first - 1 :].T
        last_columns = [middle.advance(x[:, start:end]) for start, end in pairwise([0, *ends])]
        return np.hstack(last_columns).T

    def columns(self, tokens: np.ndarray) -> np.ndarray:
        """Pass tokens [n, p] through the first FFN, and return them as columns [p, n]."""
        widened = self.model.layout.widened
        parts = [
            self.first_ffn(np.ascontiguousarray(widened(tokens[block]).T, self.dtype))
            for block in blocks(len(tokens))
        ]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _middle(self) -> decoders.Middle:
        """Return a new decoder for all that lies between the first FFN and the last."""
        if self._cached:
            return decoders.Cached(self._plans, self._inner)
        if self._scalar:
            return decoders.Revising(self._scalar)
        if self._two_layers:
            return decoders.Running(self._two_layers)
        return decoders.Recomputing(self._heads, self._inner)


class Decoder:
    """One growing sequence, which predicts its next token whenever it is given more."""

    def __init__(self, engine: Engine, middle: decoders.Middle):
        self._engine = engine
        self._middle = middle

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """Append tokens [m, p], a whole prompt or a single one, and predict the next: [p]."""
        summary = self._middle.advance(self._engine.columns(tokens))
        return self._engine.last_ffn(summary)[: tokens.shape[1], 0]

    def cache(self) -> list[np.ndarray]:
        """Return the keys and values that the next step will read."""
        return [band for layer in self._middle.layers for band in layer.bands()]

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        """Return each head's attention in the last step: [source].

        The query is the last token. In a layer that revises earlier tokens it is token `edge`.
        """
        weights = [layer.latest for layer in self._middle.layers]
        if isinstance(self._middle, decoders.Revising | decoders.Running):
            weights = [self._middle.first_weights(edge), weights[-1]]
        if isinstance(self._middle, decoders.Recomputing):
            weights = self._middle.weights(edge)
        rows = (row / row.sum() for layer in weights for row in layer)
        return dict(zip(self._engine.model.heads, rows, strict=False))
