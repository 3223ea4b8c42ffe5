"""The heads of the paper's DFS controller at work: along a whole walk, and in one step."""

from pathlib import Path
from typing import NamedTuple

import networkx as nx
import pandas as pd
import seaborn as sns
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from innersearch.experiments.jobs import FigureFiles
from innersearch.tables import style

TITLES = {
    "visited": "(a) Visited: is a state at the child?",
    "route": "(b) Route: is any child unvisited?",
    "forward": "(c) Forward: the best unvisited child",
    "backtrack": "(d) Backtrack: a state at the parent",
}
STEP = 3  # the first at which the node has a parent, a visited child and an unvisited one
HEADS = {
    "visited": "Layer 1, visited head: each edge asks whether a state is at its node",
    "route": "Layer 2, route head: the last state asks whether an unvisited child is left",
    "forward": "Layer 2, forward head: it reads the best unvisited child's edge",
    "backtrack": "Layer 2, backtrack head: it reads the parent's state, in case no child is left",
}
FIELDS = ["parent", "node", "reward"]
FIRST_HEAD = 5.1  # where the first head is drawn, in lines of text from the top
HEAD_HEIGHT = 2.3  # in lines of text


class Inputs(NamedTuple):
    attention: Path


def heads_figure(inputs: Inputs, outputs: FigureFiles) -> None:
    """Draw each head's attention at every step of the walk."""
    table = pd.read_csv(inputs.attention)
    labels = table.groupby("source")["label"].first()
    moves = table.groupby("step")["move"].first()
    edges = int(labels.str.contains("→").sum())
    title = "Four heads with one question each carry out depth-first search"
    with style.drawing(*outputs, height=5.2, title=title) as figure:
        panels = figure.subplots(2, 2, sharex=True, sharey=True)
        for axes, (head, question) in zip(panels.flat, TITLES.items(), strict=True):
            rows = table[table["head"] == head]
            grid = rows.pivot(index="step", columns="source", values="weight")
            unused = rows.pivot(index="step", columns="source", values="used") == 0
            looks = {"xticklabels": labels, "yticklabels": moves, "cbar": False, "ax": axes}
            sns.heatmap(grid, mask=unused, cmap="Blues", vmin=0, vmax=1, **looks)
            sns.heatmap(grid, mask=~unused, cmap="Greys", vmin=0, vmax=2, **looks)
            axes.axvline(edges, color="0.3", linewidth=0.8)
            axes.set_title(question, fontsize=8.5)
            axes.set(xlabel="Edges (reward), then states", ylabel="Move predicted")
            axes.tick_params(axis="x", rotation=90)
            axes.tick_params(axis="y", rotation=0)
            axes.label_outer()
        figure.colorbar(axes.collections[0], ax=panels, shrink=0.6, label="Attention")
        style.footnote(
            figure,
            "(a): the share of an edge's attention that is on states. (b) to (d): the last token's "
            "attention.\nGrey rows are steps at which the route discards that head's output.",
        )


def step_figure(inputs: Inputs, outputs: FigureFiles) -> None:
    """Draw one step: the tree, the tokens, and what each head reads."""
    table = pd.read_csv(inputs.attention)
    # The token that this step writes is the last source of the next.
    tokens = table[table["step"] == STEP + 1].groupby("source")[FIELDS].first()
    weights = table[table["step"] == STEP].pivot(index="head", columns="source", values="weight")
    here, chosen = tokens["node"].iloc[-2:]
    title = f"One step of the search: back at node {here}, attention picks node {chosen}"
    with style.drawing(*outputs, height=3.9, title=title) as figure:
        tree, sequence = figure.subplots(1, 2, width_ratios=[1, 3.4])
        _draw_tree(tree, tokens)
        _draw_tokens(sequence, tokens)
        for place, (head, job) in enumerate(HEADS.items()):
            _draw_head(sequence, FIRST_HEAD + place * HEAD_HEIGHT, job, weights.loc[head].dropna())
        sequence.set(xlim=(-1.2, len(tokens)), ylim=(FIRST_HEAD + len(HEADS) * HEAD_HEIGHT, -0.9))
        style.footnote(
            figure,
            "The numbers are the attention in a real forward pass. For the visited head they are "
            "each edge's attention on states. Node 0 stands for the root's missing parent.",
        )


def _draw_tree(axes: Axes, tokens: pd.DataFrame) -> None:
    edges = tokens.query("reward.notna() and parent > 0")
    graph = nx.from_pandas_edgelist(edges, "parent", "node", "reward", nx.DiGraph)
    *visited, chosen = tokens.query("reward.isna()")["node"]
    places = {visited[0]: (0.0, 0)}
    for parent, children in nx.bfs_successors(graph, visited[0]):
        x, depth = places[parent]
        for child, offset in zip(children, (-1, 1), strict=True):
            places[child] = (x + offset / (depth + 1), depth + 1)
    colours = dict.fromkeys(visited, "0.8") | {chosen: style.ORANGE}
    fills = [colours.get(node, "white") for node in graph]
    widths = [2.2 if node == visited[-1] else 0.8 for node in graph]
    looks = {"node_color": fills, "linewidths": widths, "edgecolors": "black", "arrows": False}
    nx.draw_networkx(graph, places, font_size=9, ax=axes, **looks)
    rewards = {(parent, child): f"{r:g}" for parent, child, r in graph.edges(data="reward")}
    nx.draw_networkx_edge_labels(graph, places, rewards, font_size=8, rotate=False, ax=axes)
    axes.set_title(f"The tree, with its rewards.\nThe walk so far: {' '.join(map(str, visited))}")
    axes.margins(0.12, 0.2)
    axes.invert_yaxis()
    axes.set_axis_off()


def _draw_tokens(axes: Axes, tokens: pd.DataFrame) -> None:
    edges = tokens["reward"].count()
    last = len(tokens) - 1
    headings = {0: "A token for each edge", edges: "A state for each step", last: "Next"}
    for source, heading in headings.items():
        axes.text(source + 0.05, -0.25, heading)
    for line, field in enumerate(FIELDS):
        axes.text(-0.1, 0.8 + 1.2 * line, field, ha="right", va="center")
    for source, (_, token) in enumerate(tokens.iterrows()):
        if source == last:
            fill = style.ORANGE
        elif source < edges:
            fill = "white"
        else:
            fill = "0.8"
        axes.add_patch(Rectangle((source + 0.06, 0.1), 0.88, 3.8, fc=fill, ec="0.3", lw=0.7))
        for line, value in enumerate(token.dropna()):
            axes.text(source + 0.5, 0.8 + 1.2 * line, f"{value:g}", ha="center", va="center")
    axes.set_axis_off()


def _draw_head(axes: Axes, top: float, job: str, weights: pd.Series) -> None:
    axes.text(-1.1, top, job)
    for source, weight in enumerate(weights):
        fill = colormaps["Blues"](0.06 + 0.8 * weight)
        axes.add_patch(Rectangle((source + 0.06, top + 0.25), 0.88, 1, fc=fill))
        ink = "white" if weight > 0.6 else "0.2"
        axes.text(source + 0.5, top + 0.8, f"{weight:.1f}", ha="center", va="center", color=ink)
