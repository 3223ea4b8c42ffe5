"""A trained controller on a user's tree, set up as for our own test trees."""

from collections.abc import Iterator
from pathlib import Path

from innersearch.errors import InputError
from innersearch.learning.tied.model import TiedController
from innersearch.learning.weights import TrainedFor, load_trained, trained_for
from innersearch.problems.controller import Controller
from innersearch.problems.formats.dfs import DfsFormat
from innersearch.search.codes import CAPACITY
from innersearch.search.tree_files.named import NamedTree
from innersearch.search.trees import Tree
from innersearch.solving.learned import expanded, new_dictionary, problem_of
from innersearch.solving.setups import Setup, gap_of, rewarded, setup_for

MAX_NODES = 4096


def trained(named: NamedTree, path: Path, raw_rewards: bool) -> Setup:
    model, limits = load_trained(path), trained_for(path)
    if limits is None:
        raise InputError(
            f"{path} knows one tree and one dictionary; use discovered-dfs.safetensors"
        )
    most_nodes = min(MAX_NODES, CAPACITY.get(model.dimension, 2) - 2)
    if len(named.edges) > most_nodes:
        raise InputError(f"{path} takes at most {most_nodes:,} nodes, not {len(named.edges):,}")
    if isinstance(model, TiedController):
        return _of_the_class(named, model, path, raw_rewards)
    tree = named.raw() if raw_rewards else Tree(named.parents, -named.ranks())
    return Setup(
        DfsFormat(nodes=len(tree), dimension=model.dimension),
        new_dictionary(len(tree), model.dimension),
        model.decoder,
        tree,
        f"trained dfs controller, d = {model.dimension}",
        project=True,
        warnings=tuple(_warnings(tree, limits, raw_rewards)),
    )


def _of_the_class(named: NamedTree, model: TiedController, path: Path, raw_rewards: bool) -> Setup:
    problem = problem_of(model, path)
    if problem == "implicit":
        raise InputError(f"{path} holds problem 'implicit', which takes no explicit tree")
    tree = rewarded(named, problem, raw_rewards)
    controller = expanded(model, problem, len(tree), tree.reward_bound, gap_of(tree, problem))
    if controller.policy.suits_float32:
        controller = Controller(
            controller.policy, controller.dictionary, controller.weights, "float32"
        )
    return setup_for(controller, tree)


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
