"""What each training cost, how its model walks, what its heads read, and what noise does."""

import textwrap
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.models.context import DONE, OPEN
from innersearch.tables import style
from innersearch.tables.files import read_seeds
from innersearch.tokens.kinds import UNVISITED, VISITED

SEARCHES = {
    "greedy": "Greedy search",
    "dfs": "DFS",
    "best-first": "Best-first search",
    "implicit": "DFS on a generated tree (Problem III)",
}


def discovery_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    """Draw the steps that each training took, beside its model's share of exact walks."""
    # The record of a training is the same in all of its rows.
    models = read_seeds(inputs.tables).groupby(["problem", "seed"]).min(numeric_only=True)
    exact = (models["walk_success"] == 1).sum()
    title = f"{exact} of {len(models)} trainings give a model that walks every test tree exactly"
    with style.drawing(*outputs, height=2.2 + 0.1 * len(models), title=title) as figure:
        panels = figure.subplots(2, 2, sharex=True, sharey=True)
        for axes, (problem, name) in zip(panels.flat, SEARCHES.items(), strict=True):
            _draw_trainings(axes, models.loc[problem])
            axes.set(title=name, xlabel="Training steps", xlim=(0, 1.45 * models["steps"].max()))
            axes.locator_params(axis="x", nbins=4)
            axes.label_outer()
        panels[0, 0].invert_yaxis()
        style.legend_above(figure, panels[0, 0], columns=2)
        style.footnote(
            figure,
            "Beside each bar is the share of exact walks on the model's worst set of test trees, "
            "and in brackets the number of attempts.",
        )


def _draw_trainings(axes: Axes, seeds: pd.DataFrame) -> None:
    names = [f"Seed {seed}" for seed in seeds.index]
    lost = seeds["lost_steps"]
    kept = seeds["steps"] - seeds["lost_steps"]
    axes.barh(names, kept, color=style.BLUE, label="The attempt that gave the model")
    bars = axes.barh(names, lost, left=kept, color="0.8", label="The other attempts")
    labels = [f"{row.walk_success:.1%} ({row.attempts})" for row in seeds.itertuples()]
    axes.bar_label(bars, labels, padding=3, fontsize=8)


SEEDS_SHOWN = 8
LETTERS = 20  # in a line of a cell
LINE = 0.135  # the height of a line, in inches
HEADING_LINES = 3.6
CHILD_STATES = "its child's states"
NEEDED = 0.01  # a head is needed if this share of the steps fails without it
# The heading of each column, by whether it is the last layer's and by the kind of token.
COLUMNS = {
    (0, UNVISITED): "First layer: an unvisited edge reads",
    (0, VISITED): "First layer: a visited edge reads",
    (0, DONE): "First layer: a state with no child left reads",
    (1, OPEN): "Last layer: a state with a child left reads",
    (1, DONE): "Last layer: a state with no child left reads",
}
EXPLICIT_SEARCHES = {"greedy": "Greedy search", "dfs": "DFS", "best-first": "Best-first search"}
Line = tuple[str, bool]  # its text, and whether the walk needs that head there


def discovery_roles_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    """Draw a table of what each DFS model's heads read, beside the construction's."""
    table = read_seeds(inputs.tables[:SEEDS_SHOWN]).query("problem == 'dfs'")
    first_seed = table[table["seed"] == table["seed"].min()]
    models = {"The paper": first_seed.query("model == 'construction'")}
    models |= {f"Seed {s}": rows for s, rows in table.query("model == 'trained'").groupby("seed")}
    cells = {name: [list(_cell(rows, *key)) for key in COLUMNS] for name, rows in models.items()}
    lines = HEADING_LINES + sum(max(map(len, row)) + 0.8 for row in cells.values())
    marking = table.query("model == 'trained' and query == @VISITED and reads == @CHILD_STATES")
    title = (
        f"Training finds the paper's visited head in {marking['seed'].nunique()} of "
        f"{table['seed'].nunique()} seeds: a visited edge reads {CHILD_STATES}"
    )
    with style.drawing(*outputs, height=1.1 + LINE * lines, title=title) as figure:
        axes = figure.subplots()
        axes.set(xlim=(-0.5, len(COLUMNS)), ylim=(lines, 0))
        axes.set_axis_off()
        for column, heading in enumerate(COLUMNS.values()):
            axes.text(column, 0.2, textwrap.fill(heading, LETTERS), va="top", fontsize=7.5)
        top = HEADING_LINES
        for name, row in cells.items():
            _draw_row(axes, top, name, row)
            top += max(map(len, row)) + 0.8
        style.footnote(
            figure,
            f"Blue: without that head, on that kind of token, at least {NEEDED:.0%} of the steps "
            "fail. Grey: it can be silenced there, which is also so where two heads do one job.",
        )


def _cell(rows: pd.DataFrame, in_last_layer: int, query: str) -> Iterator[Line]:
    """Yield the lines of one cell: what the heads of one layer read on one kind of token."""
    chosen = rows[(rows["in_last_layer"] == in_last_layer) & (rows["query"] == query)]
    for reads, heads in chosen.groupby("reads", sort=False):
        for text in textwrap.wrap(f"{', '.join(heads['head'])}: {reads}", LETTERS + 1):
            yield text, heads["broken"].max() >= NEEDED


def _draw_row(axes: Axes, top: float, name: str, row: list[list[Line]]) -> None:
    axes.axhline(top, color="0.75", linewidth=0.6)
    axes.text(-0.5, top + 0.4, name, va="top", fontsize=7.5)
    for column, cell in enumerate(row):
        for place, (text, is_needed) in enumerate(cell):
            colour = style.BLUE if is_needed else "0.45"
            axes.text(column, top + 0.4 + place, text, va="top", fontsize=7.5, color=colour)


def _noise_title(table: pd.DataFrame) -> str:
    rows = table.query("problem == 'dfs' and change == 'noise'")
    shares = rows.groupby(["amount", "model"])["walk_success"].mean().unstack()
    noise = (shares["trained"] - shares["construction"]).abs().idxmax()
    return (
        f"With noise of {100 * noise:g}% on the weights, trained DFS gets "
        f"{shares['trained'][noise]:.0%} of its walks right, "
        f"and the construction {shares['construction'][noise]:.0%}"
    )


def robustness_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    """Draw the share of exact walks as the weights get noise or lose bits."""
    table = read_seeds(inputs.tables)
    labels = {"noise": "Noise on each weight", "bits": "Bits for each weight"}
    looks = {"hue": "model", "style": "model", "markers": True}
    with style.drawing(*outputs, height=4.8, title=_noise_title(table)) as figure:
        panels = figure.subplots(len(labels), len(EXPLICIT_SEARCHES), sharey=True)
        for row, (change, label) in zip(panels, labels.items(), strict=True):
            for axes, (problem, title) in zip(row, EXPLICIT_SEARCHES.items(), strict=True):
                rows = table[(table["problem"] == problem) & (table["change"] == change)]
                style.lines(
                    axes, rows, "amount", "walk_success", legend=axes is panels[0, 0], **looks
                )
                axes.set(xscale="log", xlabel=label, ylabel="Share of exact walks", title=title)
                amounts = rows["amount"].unique()
                ticks = [f"{100 * x:g}%" if change == "noise" else f"{x:g}" for x in amounts]
                axes.set_xticks(amounts, ticks)
                axes.xaxis.set_minor_locator(NullLocator())
        style.legend_above(figure, panels[0, 0], columns=2)
        style.footnote(
            figure,
            f"{table['trees'].iloc[0]} trees of 12 nodes for each point and seed. A band is the "
            "range of the seeds. Every output is rounded to a legal token.",
        )
