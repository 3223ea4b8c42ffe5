"""A comparison across seeds, as a figure."""

from pathlib import Path
from typing import Any

import pandas as pd
import seaborn as sns

from innersearch.errors import InputError
from innersearch.results import style


def plot_changes(comparisons: list[dict[str, Any]], path: Path) -> None:
    """A point for each tested cell, in units of the largest change that noise explains."""
    every = [cell for comparison in comparisons for cell in comparison["cells"]]
    cells = pd.DataFrame(
        cell | {"folder": style.as_label(comparison["other"])}
        for comparison in comparisons
        for cell in comparison["cells"]
        if cell["kind"] != "fixed"
    )
    if cells.empty:
        raise InputError("--plot: there are too few seeds to test anything; it takes 4 in all")
    cells["measure"] = cells["table"] + " " + cells["column"]
    with style.drawing(path, height=1.2 + 0.3 * cells["measure"].nunique()) as figure:
        axes = figure.subplots()
        axes.axvspan(-1, 1, color="0.92", linewidth=0, label="Within noise")
        looks = {"dodge": True, "jitter": False, "alpha": 0.6}
        sns.stripplot(cells, x="margins", y="measure", hue="folder", ax=axes, **looks)
        axes.set_xscale("symlog", linthresh=2, base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="Change from the first folder, in units of the noise's limit", ylabel="")
        unplotted = {
            "These differ too, and no seed affects them": {
                cell["column"] for cell in every if cell["kind"] == "fixed" and cell["differs"]
            },
            "Single seeds stand out": {seed for cell in every for seed in cell["standing_out"]},
        }
        notes = [
            f"{what}: {', '.join(sorted(names))}" for what, names in unplotted.items() if names
        ]
        style.footnote(figure, style.as_label("\n".join(notes)))
        style.legend_above(figure, axes, columns=3)
