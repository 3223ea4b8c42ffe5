"""The tied models' losses and exact walks, and their heads beside the paper's."""

import seaborn as sns

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.problems.catalogue import PROBLEMS
from innersearch.results import style
from innersearch.results.roles_plot import ROLES_NOTE, SEEDS_SHOWN, draw_roles
from innersearch.results.tables import read_seeds

ROLES = ["visited", "forward", "route", "backtrack", "parent's edge", "generate"]


def discovery_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    losses = read_seeds(inputs.named("discovery_losses")).replace({"problem": style.PROBLEM_NAMES})
    walks = read_seeds(inputs.named("discovery"))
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


def discovery_roles_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.tables[:SEEDS_SHOWN])
    table = table[(table["role"] != "generate") | (table["value"] > 0)]
    two_layers = [problem for problem in PROBLEMS if problem.layers == 2]
    with style.drawing(*outputs, height=3.1 * len(two_layers)) as figure:
        places = figure.add_gridspec(len(two_layers))
        for index, problem in enumerate(two_layers):
            part = figure.add_subfigure(places[index])
            part.suptitle(problem.title, x=0.01, ha="left")
            draw_roles(part, table[table["problem"] == problem.name], ROLES)
        style.footnote(figure, f"Head 0a is the first of layer 0. {ROLES_NOTE}")
