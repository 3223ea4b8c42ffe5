"""Four Llamas on the same prompts, and the search as it appears in training from reward."""

import pandas as pd
import seaborn as sns

from innersearch.experiments.generalisation.stock import TRAINING_NAMES
from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.tables import style
from innersearch.tables.files import read_seeds

LARGEST_IN_TRAINING = 13
# Our three mostly lie on top of each other, so the widest line is drawn first.
MODELS = {
    "trained": "Ours, from the teacher and the proof's margins",
    "taught": "Ours, from the teacher",
    "rewarded": "Ours, from reward alone",
    "stock": "A stock Llama, from the teacher",
}
LOOKS = {
    "hue": "model",
    "hue_order": list(MODELS.values()),
    "palette": ["0.8", style.BLUE, style.GREEN, style.ORANGE],
    "size": "model",
    "size_order": list(MODELS.values()),
    "sizes": [8, 3.5, 1.3, 1.3],
    "style": "model",
    "style_order": list(MODELS.values()),
    "markers": [".", ".", "o", "s"],
    "dashes": False,
    "solid_capstyle": "butt",  # or a wide line's key would reach into its label
}
PANELS = {
    "exact": "(a) Share of exact walks",
    "steps_right": "(b) Share of steps before the first mistake",
}
CURVES = {
    "legal": "Moves that go to a neighbour",
    "reached": "Nodes that the walk reaches",
    "exact": "Walks that are exactly DFS",
}


def generalisation_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.tables)
    table = table[table["model"].isin(MODELS)]
    named = table.replace({"model": MODELS})
    ticks = [nodes for nodes in sorted(set(table["nodes"])) if nodes.bit_count() == 1]
    with style.drawing(*outputs, height=4, title=_title(table)) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, (column, heading) in zip(panels, PANELS.items(), strict=True):
            style.lines(axes, named, "nodes", column, legend=axes is panels[0], **LOOKS)
            axes.axvline(LARGEST_IN_TRAINING, color="0.5", linestyle=":", linewidth=1)
            axes.set(title=heading, xlabel="Nodes", ylabel="", ylim=(-0.04, 1.04))
            style.doubling_x(axes, table["nodes"])
            axes.set_xticks(ticks, [f"{nodes:,}" for nodes in ticks])
        style.legend_above(figure, panels[0], columns=2)
        style.footnote(
            figure,
            f"{table['trees'].min()} new prompts of each size. The dotted line marks the largest "
            f"training trees. Bands: {style.spread_note(table)}. Where models agree, their lines "
            "and bands lie on top of each other. Our three were given layers that parse the "
            "prompt, fixed names, tied weights, a mask, restarts, validation on larger trees and "
            "sharpened scores. The stock Llama was given none of those, and "
            f"trees of over {TRAINING_NAMES} nodes have names that it has never seen.",
        )


def _title(table: pd.DataFrame) -> str:
    """Compare the models at the largest size whose names the stock Llama has all seen."""
    sizes = table["nodes"]
    nodes = max(sizes[sizes <= TRAINING_NAMES], default=sizes.min())
    exact = table[sizes == nodes].groupby("model")["exact"].mean()
    return (
        f"At {nodes:,} nodes, our design is exact on {exact['rewarded']:.0%} of the trees from "
        f"reward alone, and on {exact['taught']:.0%} from a teacher; a stock Llama on "
        f"{exact['stock']:.0%}"
    )


def reward_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.tables)
    exact = table.sort_values("step").groupby("seed")["exact"]
    title = (
        f"With no teacher, the share of exact depth-first walks goes from "
        f"{exact.first().mean():.0%} to {exact.last().mean():.0%}"
    )
    curves = table.rename(columns=CURVES).melt(["seed", "attempt", "step"], list(CURVES.values()))
    runs = curves.groupby(["seed", "attempt"]).ngroup()
    with style.drawing(*outputs, height=3.2, title=title) as figure:
        axes = figure.subplots()
        looks = {"hue": "variable", "style": "variable", "units": runs, "estimator": None}
        sns.lineplot(curves, x="step", y="value", ax=axes, **looks)
        axes.set(xlabel="Training steps", ylabel="Share", ylim=(-0.04, 1.04))
        style.legend_above(figure, axes, columns=3)
        style.footnote(
            figure,
            f"The model takes its likeliest word, on {table['trees'].min()} new trees of 12 nodes. "
            "A move counts in every state of a tree, whether or not the walk gets there. Each "
            "seed and each attempt has lines of its own.",
        )
