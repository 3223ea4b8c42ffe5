"""Three Llamas on the same prompts, against the size of the tree."""

import pandas as pd

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.tables import style
from innersearch.tables.files import read_seeds

LARGEST_IN_TRAINING = 13
MODELS = {
    "constructed": "Our constructed Llama",
    "stock": "A stock Llama, trained as usual",
    "trained": "Our trained Llama",
}
LOOKS = {
    "hue": "model",
    "palette": ["0.75", style.ORANGE, style.BLUE],
    "size": "model",
    "sizes": [6, 1.3, 1.3],  # the constructed model's line lies under the trained one's
    "style": "model",
    "markers": [".", "s", "o"],
    "dashes": False,
}
PANELS = {
    "exact": "(a) Share of exact walks",
    "steps_right": "(b) Share of steps before the first mistake",
}


def generalisation_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.tables)
    title = _title(table)
    named = table.replace({"model": MODELS})
    ticks = [nodes for nodes in sorted(set(table["nodes"])) if nodes.bit_count() == 1]
    with style.drawing(*outputs, height=3.4, title=title) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, (column, heading) in zip(panels, PANELS.items(), strict=True):
            style.lines(axes, named, "nodes", column, legend=axes is panels[0], **LOOKS)
            axes.axvline(LARGEST_IN_TRAINING, color="0.5", linestyle=":", linewidth=1)
            axes.set(title=heading, xlabel="Nodes", ylabel="", ylim=(-0.04, 1.04))
            style.doubling_x(axes, table["nodes"])
            axes.set_xticks(ticks, [f"{nodes:,}" for nodes in ticks])
        style.legend_above(figure, panels[0], columns=3)
        style.footnote(
            figure,
            f"{table['trees'].min()} new prompts of each size. The dotted line marks the largest "
            f"training trees. Bands: {style.spread_note(table)}.",
        )


def _title(table: pd.DataFrame) -> str:
    largest = table["nodes"].max()
    exact = table[table["nodes"] == largest].groupby("model")["exact"].mean()
    return (
        f"At {largest:,} nodes, our trained Llama is exact on {exact['trained']:.0%} of the trees, "
        f"a stock one on {exact['stock']:.0%}"
    )
