"""The files in `trees/`: reward-labelled trees as edge lists, and dictionaries as signs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from innersearch.tables.files import write_table
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.tree import Tree


def write_trees(path: Path, trees: Sequence[Tree]) -> None:
    edges = (
        pd.DataFrame({"sample": i, "parent": t.parents, "child": t.nodes, "reward": t.rewards})
        for i, t in enumerate(trees)
    )
    table = pd.concat(edges)
    # Rewards keep all digits. Rounded to a table's 12, two could come closer than their gap.
    rewards = [np.format_float_positional(reward, trim="-") for reward in table["reward"]]
    write_table(path, table.assign(reward=rewards))


def read_trees(path: Path) -> list[Tree]:
    samples = pd.read_csv(path, converters={"reward": float}).groupby("sample")
    return [Tree(edges["parent"], edges["reward"], edges["child"]) for _, edges in samples]


def write_dictionary(path: Path, dictionary: Dictionary) -> None:
    write_table(path, pd.DataFrame(dictionary.signs).rename_axis("symbol").reset_index())


def read_dictionary(path: Path) -> Dictionary:
    return Dictionary(pd.read_csv(path, index_col="symbol").to_numpy())
