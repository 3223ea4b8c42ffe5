"""The key-value cache of one attention layer. Tokens are columns here: [p, n]."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from innersearch.transformer.kernels import exponentiate, roomy
from innersearch.transformer.registers import Layout
from innersearch.transformer.weights import HeadWeights

NARROW = 8  # registers up to this wide share a band, since a product has a fixed cost too


class LayerPlan:
    """A layer's weights, cut down to the rows of a token that the layer reads.

    The rows are grouped in *bands*, as a rule one for each wide register and one for all the narrow
    ones. A cache can then skip the sources that are zero in a band.
    """

    def __init__(self, heads: Sequence[HeadWeights], layout: Layout, dtype: DTypeLike):
        keys = [head.score.nonzero()[0] for head in heads]
        values = [head.value.nonzero()[1] for head in heads]
        read = np.unique(np.concatenate(keys + values))
        widths = np.array(list(layout.widths.values()))
        band_of_register = np.where(widths <= NARROW, 0, np.arange(1, len(widths) + 1))
        group = np.repeat(band_of_register, widths)[read]  # the band of each row that is read
        # If every head scores every row, as in a trained model, one band is quickest. Such a
        # model's registers are never zero.
        if len(heads) > 1 and all(len(np.unique(rows)) == len(read) for rows in keys):
            group[:] = 0
        bands = [read[group == each] for each in np.unique(group)]

        self.dtype = np.dtype(dtype)
        self.heads = len(heads)
        self.rows = read[np.argsort(group, kind="stable")]
        ends = np.cumsum([len(band) for band in bands]).tolist()
        self.bands = [slice(end - len(band), end) for band, end in zip(bands, ends, strict=True)]
        self.key_readers = [_readers(band, keys) for band in bands]
        self.value_readers = [_readers(band, values) for band in bands]
        self.query = sparse.vstack([h.score[self.rows] for h in heads], format="csr", dtype=dtype)
        self.value = sparse.hstack(
            [h.value[:, self.rows] for h in heads], format="csr", dtype=dtype
        )


def _readers(band: np.ndarray, rows_by_head: list[np.ndarray]) -> slice:
    """Return the slice from the first head that reads a band to the last.

    One product then serves them all.
    """
    heads = [head for head, rows in enumerate(rows_by_head) if np.isin(band, rows).any()]
    return slice(heads[0], heads[-1] + 1) if heads else slice(0, 0)


class KvCache:
    """The sources of one layer, and the attention over them.

    Each band is read only over its *span*, which holds every source that is not zero in it.
    """

    def __init__(self, plan: LayerPlan):
        self.count = 0
        self.latest = np.zeros((plan.heads, 0))  # the last query's weights, not normalised
        self._plan = plan
        self._buffer = np.zeros((len(plan.rows), 0), plan.dtype)
        self._spans = [slice(0, 0)] * len(plan.bands)
        self._band_starts = [band.start for band in plan.bands]

    def append(self, x: np.ndarray) -> None:
        """Add columns as new sources."""
        self.write(slice(self.count, self.count + x.shape[1]), x)

    def write(self, places: slice | np.ndarray, x: np.ndarray) -> None:
        """Put new sources, or new values of old ones, at rising `places`."""
        if isinstance(places, slice):
            first = places.start
            end = places.stop
        else:
            first = int(places[0])
            end = int(places[-1]) + 1
        if end > self._buffer.shape[1]:
            old = self._buffer
            self._buffer = np.zeros((len(old), roomy(end)), x.dtype)
            self._buffer[:, : self.count] = old[:, : self.count]
        is_dense = self._spans == [slice(0, self.count)] and self.count > 0
        self.count = max(self.count, end)
        block = x[self._plan.rows]
        self._buffer[:, places] = block
        if is_dense:  # one band, with nothing to skip
            self._spans = [slice(0, self.count)]
            return
        used = np.logical_or.reduceat(block.any(axis=1), self._band_starts)
        for band in used.nonzero()[0].tolist():
            span = self._spans[band]
            start = min(first, span.start) if span.stop else first
            self._spans[band] = slice(start, max(end, span.stop))

    def bands(self) -> list[np.ndarray]:
        """Return each band over its span: [row, source]."""
        return [self._buffer[pair] for pair in zip(self._plan.bands, self._spans, strict=True)]

    def scores(self, x: np.ndarray) -> np.ndarray:
        """Return the scores of every source for the queries `x`: [head, query, source]."""
        plan = self._plan
        queries = (plan.query @ x).reshape(plan.heads, -1, x.shape[1]).mT
        scores = np.zeros((plan.heads, x.shape[1], self.count), plan.dtype)
        for band, span, readers in zip(plan.bands, self._spans, plan.key_readers, strict=True):
            if readers.stop:
                scores[readers, :, span] += queries[readers, :, band] @ self._buffer[band, span]
        return scores

    def attend(self, x: np.ndarray, masked: bool = False) -> np.ndarray:
        """Return the layer's output for the queries `x`, residual included: [p, query].

        If `masked`, the queries are the last sources, and each sees no later one.
        """
        plan = self._plan
        queries = x.shape[1]
        scores = self.scores(x)
        if masked and queries > 1:
            later = np.triu(np.ones((queries, queries), bool), 1)
            scores[..., -queries:][:, later] = -np.inf
            weights = exponentiate(scores)
            weights[..., -queries:][:, later] = 0
        else:
            weights = exponentiate(scores)
        self.latest = weights[:, -1]
        mixed = np.zeros((plan.heads, len(plan.rows), queries), plan.dtype)
        for band, span, readers in zip(plan.bands, self._spans, plan.value_readers, strict=True):
            if readers.stop:
                mixed[readers, band] = self._buffer[band, span] @ weights[readers, :, span].mT
        mixed /= weights.sum(axis=2)[:, None]
        return x + plan.value @ mixed.reshape(-1, queries)
