"""Transformers walk the trees of Appendix E's simulation.

Problem III's controller walks all of them. Those of Problems I and II walk the trees that are small
enough to list.
"""

from collections.abc import Callable
from itertools import islice, product, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from innersearch.constructions.dfs import Dfs
from innersearch.constructions.greedy import Greedy
from innersearch.constructions.implicit import Implicit
from innersearch.controller.controller import Controller
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.tables.files import write_table
from innersearch.tables.intervals import mean_columns, share_columns
from innersearch.trees.front_ends import ImplicitTree, Proposal
from innersearch.trees.noisy_tree import ROOT, NoisyTree, noisy_trees
from innersearch.trees.teachers import dfs_walk, greedy_walk
from innersearch.trees.tree import Tree

MAX_LISTED_DEPTH = 8
MAX_NAMES = 32_766  # a walk needs more with a chance of under one in a million


class Walks(NamedTuple):
    """The walks of both searches on one tree, with the nodes numbered as in `NoisyTree`."""

    greedy: list[int]
    dfs: list[int]  # up to the goal


def simulated(tree: NoisyTree) -> Walks:
    """Return the walks that the ordinary algorithms take."""
    before_goal = takewhile(lambda node: node != tree.goal, dfs_walk(ROOT, tree.children))
    return Walks(list(greedy_walk(ROOT, tree.children)), [*before_goal, tree.goal])


def to_thought(node: int) -> list[int]:
    """Return the path from the root to a node, with -1 for a left turn and 1 for a right one."""
    return [1 if bit == "1" else -1 for bit in f"{node:b}"[1:]]


def from_thought(thought: np.ndarray) -> int:
    """Return the node to which a thought's path leads. It undoes `to_thought`."""
    node = ROOT
    for turn in thought[np.abs(thought) > 0.5].tolist():
        node = 2 * node + (turn > 0)
    return node


def unfolded(tree: NoisyTree) -> ImplicitTree:
    """Return the tree as a front end for Problem III.

    The front end knows where it is only from the thought that the model hands it.
    """
    names = {ROOT: 1}

    def propose(thought: np.ndarray, name: int, phase: int) -> Proposal | None:
        node = from_thought(thought)
        if not (ranked := tree.children(node)):
            return None
        child = 2 * node + phase - 1
        reward = 1 if child == ranked[0] else 0
        return Proposal(to_thought(child), names.setdefault(child, len(names) + 1), reward)

    return ImplicitTree(propose, to_thought(ROOT))


def generating_walker(depth: int) -> Callable[[NoisyTree], Walks]:
    """Return a function that walks a tree of that depth with Problem III's controller."""
    policy = Implicit(
        nodes=min(2 ** (depth + 1) - 1, MAX_NAMES),
        dimension=64 if depth <= 64 else 256,
        branching=2,
        thought_bound=depth**0.5,
        reward_bound=1,
        reward_gap=1,
    )
    controller = Controller(policy)

    def walk(tree: NoisyTree) -> Walks:
        run = controller.run(
            unfolded(tree),
            until=lambda step: step.visit is not None and from_thought(step.thought) == tree.goal,
        )
        nodes = [from_thought(step.thought) for step in run.steps if step.visit]
        return Walks(greedy=nodes[: depth + 1], dfs=nodes)  # the first leaf is `depth` steps down

    return walk


def listing_walker(depth: int) -> Callable[[NoisyTree], Walks]:
    """Return a function that lists a whole tree for the controllers of Problems I and II."""
    nodes = range(ROOT, 2 ** (depth + 1))
    greedy, dfs = (
        Controller(kind(nodes=len(nodes), dimension=32, reward_bound=1, reward_gap=1))
        for kind in (Greedy, Dfs)
    )

    def walk(tree: NoisyTree) -> Walks:
        rewards = [node != ROOT and tree.children(node // 2)[0] == node for node in nodes]
        listed = Tree([node // 2 for node in nodes], rewards)
        to_goal = dfs.run(listed, until=lambda step: step.visit == tree.goal)
        return Walks(greedy.run(listed).walk, to_goal.walk)

    return walk


def noisy_walks(seed: int, zetas: list[float], depths: list[int], trials: int) -> pd.DataFrame:
    """Return how the Transformers' walks compare with the simulation's, by ζ̄ and depth."""
    walkers = {("generated", depth): generating_walker(depth) for depth in depths}
    walkers |= {
        ("listed", depth): listing_walker(depth) for depth in depths if depth <= MAX_LISTED_DEPTH
    }
    rows = []
    for (kind, depth), zeta in progress(list(product(walkers, zetas)), "noisy walks"):
        trees = list(islice(noisy_trees(seed, zeta, depth), trials))
        walks = [walkers[kind, depth](tree) for tree in trees]
        pairs = list(zip(trees, walks, strict=True))
        same_greedy = sum(walk.greedy == simulated(tree).greedy for tree, walk in pairs)
        same_dfs = sum(walk.dfs == simulated(tree).dfs for tree, walk in pairs)
        found = [walk.greedy[-1] == tree.goal for tree, walk in pairs]
        rows.append(
            {
                "tree": kind,
                "zeta": zeta,
                "depth": depth,
                "trials": trials,
                "greedy_as_simulated": same_greedy,
                "dfs_as_simulated": same_dfs,
                **share_columns("greedy_success", found),
                **mean_columns("walk_mean", [len(walk.dfs) for walk in walks]),
            }
        )
    return pd.DataFrame(rows).sort_values(["tree", "zeta", "depth"])


def noisy_walks_table(seed: int, settings: Settings, outputs: TableFile) -> None:
    table = noisy_walks(
        seed, settings.separation.zetas, settings.claims.noisy_depths, settings.claims.noisy_trees
    )
    write_table(outputs.table, table)
