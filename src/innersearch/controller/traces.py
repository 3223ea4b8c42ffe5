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
    """A trace whose tokens have names, so that its attention can be drawn."""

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
        self._model = parts.weights
        self._ablations = ablations
        self._overwrite = overwrite
        self._tokens: list[np.ndarray] = []
        self.context = Context(parts.format, parts.dictionary)

    def append(self, tokens: np.ndarray) -> None:
        """Add tokens [m, p] to the sequence, without running the model."""
        self._tokens.append(tokens)
        self.context.read(tokens)

    def trace(self) -> LabelledTrace:
        """Run the model on the whole sequence so far, with the ablations and overwrites."""
        silenced: dict[str, np.ndarray] = {}
        for head, kind in self._ablations:
            queries = np.isin(self.context.queries(), QUERY_GROUPS[kind])
            silenced[head] = silenced.get(head, False) | queries
        trace = LabelledTrace(self._model, np.vstack(self._tokens), self._overwrite, silenced)
        trace.labels = self.context.labels()
        return trace

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """Append tokens [m, p], and predict the next: [p]."""
        self.append(tokens)
        self._latest = self.trace()
        return self._latest.prediction

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        """Return each head's attention in the last step: [source].

        The query is the last token. In a layer that revises earlier tokens it is token `edge`.
        """
        revising = self._model.revising_heads
        return {
            head: self._latest.attention(head)[edge if head in revising else -1]
            for head in self._model.heads
        }
