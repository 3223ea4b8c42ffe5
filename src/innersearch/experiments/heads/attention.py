"""The four heads of the paper's DFS controller at every step on a small tree."""

import numpy as np
import pandas as pd

from innersearch.constructions.dfs import Dfs
from innersearch.controller.controller import Controller
from innersearch.experiments.jobs import TableFile
from innersearch.tables.files import write_table
from innersearch.trees.tree import Tree

TREE = Tree(parents=[0, 1, 1, 2, 2], rewards=[0, 2, 1, 1, 3])


def attention() -> pd.DataFrame:
    """Return each head's attention on each source, at every step of the walk.

    It is the last token's attention, except for the head `visited`, where it is each edge's total
    attention on states.
    """
    controller = Controller(Dfs(nodes=len(TREE), dimension=16, reward_bound=3, reward_gap=1))
    walk = controller.run(TREE).walk
    rows = []
    edges = list(zip(TREE.parents, TREE.nodes, TREE.rewards, strict=True))
    tokens = [*edges, *((TREE.parent(node), node, np.nan) for node in walk)]
    labels = [f"{u}→{v} ({r:g})" for u, v, r in edges] + [f"at {node}" for node in walk]
    for step in range(len(walk) - 1):
        trace = controller.inspect(TREE, step)
        weights = {name: trace.attention(name)[-1] for name in controller.weights.heads}
        weights["visited"] = trace.attention("visited")[: len(TREE), len(TREE) :].sum(axis=1)
        forward = trace.register("route", "attention1")[-1] > 0.5
        unused = "backtrack" if forward else "forward"
        move = f"{walk[step]}→{walk[step + 1]}"
        for head, row in weights.items():
            for source, weight in enumerate(np.round(row, 6)):
                rows.append((head, step, source, labels[source], move, int(head != unused), weight))
    columns = ["head", "step", "source", "label", "move", "used", "weight"]
    held = pd.DataFrame(tokens, columns=["parent", "node", "reward"])
    return pd.DataFrame(rows, columns=columns).join(held, on="source").sort_values(columns[:3])


def attention_table(outputs: TableFile) -> None:
    write_table(outputs.table, attention())
