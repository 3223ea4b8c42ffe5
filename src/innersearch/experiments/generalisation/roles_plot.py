"""Heat maps of heads beside the paper's roles."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import FigureBase

SEEDS_SHOWN = 3  # heads differ between seeds, so they cannot be averaged
ROLES_NOTE = (
    "Attention: its weight on the role's sources. "
    "Ablation: the share of steps that fail in that role without it."
)


def draw_roles(figure: FigureBase, table: pd.DataFrame, roles: list[str]) -> None:
    panels = figure.subplots(2, table["seed"].nunique(), squeeze=False, sharey="row", sharex=True)
    looks = {"vmin": 0, "vmax": 1, "cbar": False, "xticklabels": 1, "yticklabels": 1}
    for row, evidence, colours in zip(
        panels, ("attention", "ablation"), ("Blues", "Oranges"), strict=True
    ):
        seeds = table[table["evidence"] == evidence].groupby("seed")
        for axes, (seed, values) in zip(row, seeds, strict=True):
            grid = values.pivot(index="role", columns="head", values="value")
            grid = grid.loc[[role for role in roles if role in grid.index]]
            numbers = {
                "annot": True,
                "fmt": ".2f",
                "annot_kws": {"size": 36 / max(grid.shape[1], 6)},
            }
            sns.heatmap(grid, cmap=colours, ax=axes, **looks, **numbers)
            axes.tick_params(rotation=0, labelsize=7)
            axes.set(xlabel="", ylabel="", title=f"Seed {seed}" if evidence == "attention" else "")
        row[0].set_ylabel(evidence.capitalize())
