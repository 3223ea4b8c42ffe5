"""Traces that know what their tokens are, and the decoder that intervenes in them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from innersearch.controller.parts import Parts
from innersearch.models.attention_plot import plot_attention, require_room_for
from innersearch.models.context import QUERY_GROUPS, Context
from innersearch.transformer.trace import Overwrite, Trace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Ablations = Sequence[tuple[str, str]]  # each a head, and the kind of query for which it is silent


class LabelledTrace(Trace):
    labels: list[str]  # a name for each token

    def __repr__(self) -> str:
        heads = ", ".join(self.model.heads)
        return f"<Trace of {len(self.labels):,} tokens, up to {self.labels[-1]}; heads {heads}>"

    def plot(self, head: str | None = None) -> "Figure":
        """Draw one head's attention, or every head's. A row is a query, and a column a source."""
        require_room_for(len(self.labels))
        heads = self.model.heads if head is None else [head]
        maps = {name: self.attention(name) for name in heads}
        return plot_attention(maps, self.labels, self.labels, self.model.layers[-1])


class Tracer:
    """A decoder that traces each whole prefix, so that any part of the pass can be changed."""

    def __init__(self, parts: Parts, ablations: Ablations = (), overwrite: Overwrite | None = None):
        self._model, self._ablations, self._overwrite = parts.weights, ablations, overwrite
        self._tokens: list[np.ndarray] = []
        self.context = Context(parts.format, parts.dictionary)

    def append(self, tokens: np.ndarray) -> None:
        self._tokens.append(tokens)
        self.context.read(tokens)

    def trace(self) -> LabelledTrace:
        silenced: dict[str, np.ndarray] = {}
        for head, kind in self._ablations:
            queries = np.isin(self.context.queries(), QUERY_GROUPS[kind])
            silenced[head] = silenced.get(head, False) | queries
        trace = LabelledTrace(self._model, np.vstack(self._tokens), self._overwrite, silenced)
        trace.labels = self.context.labels()
        return trace

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        self.append(tokens)
        self._latest = self.trace()
        return self._latest.prediction

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        """As the engine's decoder gives it."""
        revising = self._model.revising_heads
        return {
            head: self._latest.attention(head)[edge if head in revising else -1]
            for head in self._model.heads
        }
