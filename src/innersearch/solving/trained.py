"""A trained controller on a user's tree, set up as for generalisation.csv."""

from pathlib import Path

import numpy as np

from innersearch.errors import InputError
from innersearch.learning.episodes import token_format
from innersearch.learning.weights import load_trained, trained_for
from innersearch.randomness import stream
from innersearch.search.codes import CAPACITY, scrambled_code
from innersearch.search.tree_files.named import NamedTree
from innersearch.search.trees import Tree
from innersearch.solving.setups import Setup

MAX_NODES = 4096


def trained(named: NamedTree, path: Path, raw_rewards: bool) -> Setup:
    model, limits = load_trained(path), trained_for(path)
    if limits is None:
        raise InputError(f"{path} knows one tree and one dictionary; use general.safetensors")
    tree = named.raw() if raw_rewards else Tree(named.parents, -named.ranks())
    if len(tree) > (most := min(MAX_NODES, CAPACITY.get(model.dimension, 2) - 2)):
        raise InputError(f"{path} takes at most {most:,} nodes, not {len(tree):,}")

    children = int(np.bincount(tree.parents).max())
    outside = {
        f"{limits.nodes} nodes at most, and this tree has {len(tree):,}": len(tree) > limits.nodes,
        f"{limits.children} children at most; with {children:,} the walk may well go wrong": (
            children > limits.children
        ),
        "sibling ranks; with other rewards the walk will probably go wrong": raw_rewards,
    }
    return Setup(
        token_format(len(tree), model.dimension),
        scrambled_code(len(tree), model.dimension, stream(0, "solve")),
        model.decoder,
        tree,
        f"trained dfs controller, d = {model.dimension}",
        project=True,
        warnings=tuple(
            f"Warning: the weights were trained on {what}." for what, so in outside.items() if so
        ),
    )
