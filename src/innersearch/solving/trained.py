"""A trained controller on a user's tree, set up as for generalisation.csv."""

from collections.abc import Iterator
from pathlib import Path

from innersearch.errors import InputError
from innersearch.learning.weights import TrainedFor, load_trained, trained_for
from innersearch.plumbing.randomness import stream
from innersearch.problems.formats.dfs import DfsFormat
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
    most_nodes = min(MAX_NODES, CAPACITY.get(model.dimension, 2) - 2)
    if len(tree) > most_nodes:
        raise InputError(f"{path} takes at most {most_nodes:,} nodes, not {len(tree):,}")
    return Setup(
        DfsFormat(nodes=len(tree), dimension=model.dimension),
        scrambled_code(len(tree), model.dimension, stream(0, "solve")),
        model.decoder,
        tree,
        f"trained dfs controller, d = {model.dimension}",
        project=True,
        warnings=tuple(_warnings(tree, limits, raw_rewards)),
    )


def _warnings(tree: Tree, limits: TrainedFor, raw_rewards: bool) -> Iterator[str]:
    trained_on = "Warning: the weights were trained on"
    if len(tree) > limits.nodes:
        yield f"{trained_on} {limits.nodes} nodes at most, and this tree has {len(tree):,}."
    children = max(len(tree.children(node)) for node in tree.nodes.tolist())
    if children > limits.children:
        yield (
            f"{trained_on} {limits.children} children at most; "
            f"with {children:,} the walk may well go wrong."
        )
    if raw_rewards:
        yield f"{trained_on} sibling ranks; with other rewards the walk will probably go wrong."
