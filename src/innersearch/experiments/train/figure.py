"""Each model's loss during training."""

import numpy as np

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.tables import style
from innersearch.tables.files import read_seeds

BINS_FOR_EACH_DOUBLING = 4


def losses_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.tables)
    # One batch's loss is noisy, so steps are averaged in bins of equal width on the axis.
    bins = (BINS_FOR_EACH_DOUBLING * np.log2(table["step"])).round().rename("bin")
    means = table.groupby(["seed", "n_train", bins])[["step", "loss"]].mean().reset_index()
    means["Trees"] = means["n_train"].astype(str)
    steps = table.groupby("n_train")["step"].max()
    title = (
        f"More trees mean longer training: {steps.iloc[0]:,} steps for {steps.index[0]:,} trees, "
        f"and {steps.iloc[-1]:,} for {steps.index[-1]:,}"
    )
    with style.drawing(*outputs, title=title) as figure:
        axes = figure.subplots()
        style.lines(axes, means, "step", "loss", hue="Trees", palette="viridis")
        axes.set(xscale="log", yscale="log", xlabel="Optimiser step", ylabel="Training MSE")
        seeds = table["seed"].nunique()
        bands = f" Bands: the range of {seeds} seeds." if seeds > 1 else ""
        style.footnote(figure, f"Lines: the mean over neighbouring steps.{bands}")
