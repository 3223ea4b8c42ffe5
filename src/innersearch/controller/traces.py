"""Traces that know what their tokens are, and the decoder that intervenes in them."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from innersearch.controller.context import QUERY_GROUPS, Context
from innersearch.controller.walker import Parts
from innersearch.errors import InputError
from innersearch.transformer.trace import Overwrite, Trace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Ablations = Sequence[tuple[str, str]]  # each a head, and the kind of query for which it is silent
MOST_TOKENS_DRAWN, PANELS_IN_A_ROW = 120, 2


class LabelledTrace(Trace):
    labels: list[str]  # a name for each token

    def __repr__(self) -> str:
        heads = ", ".join(self.model.heads)
        return f"<Trace of {len(self.labels):,} tokens, up to {self.labels[-1]}; heads {heads}>"

    def plot(self, head: str | None = None) -> "Figure":
        """One head's attention, or every head's. A row is a query, and a column a source."""
        if len(self.labels) > MOST_TOKENS_DRAWN:
            raise InputError(
                f"a plot has room for {MOST_TOKENS_DRAWN} tokens, not {len(self.labels):,}; "
                "use a smaller tree, or draw a part of trace.attention(head)"
            )
        maps = {
            name: self.attention(name) for name in (self.model.heads if head is None else [head])
        }
        from matplotlib import pyplot  # it is slow to import

        columns, side = min(len(maps), PANELS_IN_A_ROW), 1.8 + 0.16 * len(self.labels)
        rows, places = math.ceil(len(maps) / columns), range(len(self.labels))
        figure = pyplot.figure(figsize=(side * columns + 0.8, side * rows), layout="constrained")
        for place, (name, attention) in enumerate(maps.items(), 1):
            axes = figure.add_subplot(rows, columns, place)
            image = axes.imshow(attention, vmin=0, vmax=1, cmap="Blues")
            axes.set_xticks(places, self.labels, rotation=90, fontsize=8)
            axes.set_yticks(places, self.labels, fontsize=8)
            axes.set(xlabel="Source", ylabel="Query")
            is_last = name in self.model.layers[-1]
            axes.set_title(f"{name}\n(the last row is used)" if is_last else name, fontsize=9)
        figure.colorbar(image, ax=figure.axes, label="Attention", shrink=0.6)
        pyplot.close(figure)  # or a notebook would show it twice
        return figure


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
