"""The tied models' losses and exact walks, and their heads beside the paper's."""

from pathlib import Path
from typing import NamedTuple

import seaborn as sns

from innersearch.experiments.jobs import FigureFiles
from innersearch.results import style
from innersearch.results.tables import read_seeds

ROLES = ["visited", "forward", "route", "backtrack", "parent's edge", "generate"]
EVIDENCE = {"attention": "Blues", "ablation": "Oranges"}
SEEDS_SHOWN = 3  # heads differ between seeds, so they cannot be averaged


class Inputs(NamedTuple):
    losses: list[Path]
    walks: list[Path]


def discovery_figure(inputs: Inputs, outputs: FigureFiles) -> None:
    losses = read_seeds(inputs.losses).replace({"problem": style.PROBLEM_NAMES})
    walks = read_seeds(inputs.walks)
    walks = walks.sort_values(
        "problem", key=lambda names: names.map(style.PROBLEM_NAMES), kind="stable"
    )
    walks = walks.replace({"problem": style.PROBLEM_NAMES})
    walks["trees"] = [f"{row.nodes:,} nodes, C = {row.children}" for row in walks.itertuples()]
    walks["row"] = walks["problem"].str.removeprefix("Problem ") + ": " + walks["trees"]
    with style.drawing(*outputs, height=3.2) as figure:
        training, testing = figure.subplots(1, 2)
        style.lines(training, losses, "step", "loss", **style.BY_PROBLEM)
        training.set(
            title="(a) Training, on up to 12 nodes", xlabel="Step", ylabel="Loss", yscale="log"
        )
        bars = {"estimator": "median", "errorbar": None, "legend": False, "alpha": 0.6}
        sns.barplot(walks, x="walk_success", y="row", ax=testing, **style.BY_PROBLEM, **bars)
        sns.stripplot(
            walks, x="walk_success", y="row", color="black", size=3, jitter=False, ax=testing
        )
        testing.set(
            title="(b) Unseen trees", xlabel="Share of exact walks", ylabel="", xlim=(0, 1.03)
        )
        style.legend_above(figure, training, columns=3)
        style.footnote(
            figure,
            "A band in (a) covers the seeds. In (b) a dot is a seed, a bar is their median, and C "
            "is the most children of a node.",
        )


class RolesInputs(NamedTuple):
    roles: list[Path]


def discovery_roles_figure(inputs: RolesInputs, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.roles[:SEEDS_SHOWN])
    table = table[(table["role"] != "generate") | (table["problem"] == "implicit")]
    two_layers = ["dfs", "implicit"]
    with style.drawing(*outputs, height=6.2) as figure:
        places = figure.add_gridspec(len(two_layers))
        for index, problem in enumerate(two_layers):
            part = figure.add_subfigure(places[index])
            part.suptitle(style.PROBLEM_NAMES[problem], x=0.01, ha="left")
            panels = part.subplots(
                2, table["seed"].nunique(), squeeze=False, sharey="row", sharex=True
            )
            for row, (evidence, colours) in zip(panels, EVIDENCE.items(), strict=True):
                chosen = table[(table["problem"] == problem) & (table["evidence"] == evidence)]
                for axes, (seed, values) in zip(row, chosen.groupby("seed"), strict=True):
                    grid = values.pivot(index="role", columns="head", values="value")
                    sns.heatmap(
                        grid.loc[[role for role in ROLES if role in grid.index]],
                        cmap=colours,
                        vmin=0,
                        vmax=1,
                        cbar=False,
                        annot=True,
                        fmt=".2f",
                        annot_kws={"size": 6},
                        xticklabels=1,
                        yticklabels=1,
                        ax=axes,
                    )
                    axes.tick_params(rotation=0)
                    axes.set(
                        xlabel="",
                        ylabel="",
                        title=f"Seed {seed}" if evidence == "attention" else "",
                    )
                row[0].set_ylabel(evidence.capitalize())
        style.footnote(
            figure,
            "Head 0a is the first of layer 0. Attention: its weight on the role's sources. "
            "Ablation: the share of steps that fail in that role without it.",
        )
