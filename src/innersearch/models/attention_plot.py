"""The figure that a trace draws of its heads' attention."""

import math
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import numpy as np

from innersearch.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_TOKENS_DRAWN = 120
PANELS_IN_A_ROW = 2


def require_room_for(tokens: int) -> None:
    """Refuse a trace whose labels would not fit into a figure."""
    if tokens > MOST_TOKENS_DRAWN:
        raise InputError(
            f"a plot has room for {MOST_TOKENS_DRAWN} tokens, not {tokens:,}; "
            "use a smaller tree, or draw a part of trace.attention(head)"
        )


def plot_attention(
    maps: Mapping[str, np.ndarray],
    queries: list[str],
    sources: list[str],
    last_row_heads: Collection[str] = (),
) -> "Figure":
    """Draw a panel for each head's attention, which is [query, source].

    Of the `last_row_heads`, the model uses only the output for the last query.
    """
    from matplotlib import pyplot  # it is slow to import

    columns = min(len(maps), PANELS_IN_A_ROW)
    rows = math.ceil(len(maps) / columns)
    width, height = (1.8 + 0.16 * len(labels) for labels in (sources, queries))
    figure = pyplot.figure(figsize=(width * columns + 0.8, height * rows), layout="constrained")
    for place, (head, attention) in enumerate(maps.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        image = axes.imshow(attention, vmin=0, vmax=1, cmap="Blues")
        axes.set_xticks(range(len(sources)), sources, rotation=90, fontsize=8)
        axes.set_yticks(range(len(queries)), queries, fontsize=8)
        axes.set(xlabel="Source", ylabel="Query")
        title = f"{head}\n(the last row is used)" if head in last_row_heads else head
        axes.set_title(title, fontsize=9)
    figure.colorbar(image, ax=figure.axes, label="Attention", shrink=0.6)
    pyplot.close(figure)  # or a notebook would show it twice
    return figure
