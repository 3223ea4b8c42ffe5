"""The general controller's heads beside the construction's roles."""

from pathlib import Path
from typing import NamedTuple

import seaborn as sns

from innersearch.experiments.jobs import FigureFiles
from innersearch.results import style
from innersearch.results.tables import read_seeds

ROLES = ["next sibling", "own edge", "visited", "last visited", "forward", "backtrack", "route"]
EVIDENCE = {
    "attention": ("Blues", "Attention on\nthe role's sources"),
    "ablation": ("Oranges", "Steps that fail without\nthe head"),
}
SEEDS_SHOWN = 3  # heads differ between seeds, so they cannot be averaged


class Inputs(NamedTuple):
    roles: list[Path]


def roles_figure(inputs: Inputs, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.roles[:SEEDS_SHOWN])
    table["name"] = table["layer"].astype(str) + "." + table["head"].astype(str)
    with style.drawing(*outputs, height=4.4) as figure:
        panels = figure.subplots(
            2, table["seed"].nunique(), squeeze=False, sharey="row", height_ratios=[7, 4]
        )
        for row, (evidence, (colours, meaning)) in zip(panels, EVIDENCE.items(), strict=True):
            rows = table[table["evidence"] == evidence]
            top = 1 if evidence == "attention" else max(rows["value"].max(), 0.01)
            for axes, (seed, values) in zip(row, rows.groupby("seed"), strict=True):
                grid = values.pivot(index="role", columns="name", values="value")
                grid = grid.loc[[role for role in ROLES if role in grid.index]]
                sns.heatmap(
                    grid,
                    cmap=colours,
                    vmin=0,
                    vmax=top,
                    cbar=False,
                    xticklabels=1,
                    yticklabels=1,
                    ax=axes,
                )
                axes.tick_params(axis="x", rotation=90)
                axes.tick_params(axis="y", rotation=0)
                if evidence == "attention":
                    axes.set(title=f"Seed {seed}", xlabel="", ylabel="")
                else:
                    axes.set(xlabel="Layer.head", ylabel="")
            figure.colorbar(axes.collections[0], ax=row, pad=0.02, label=meaning)
