"""The smallest Λ_B at which the paper's DFS controller is exact, as S grows."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from innersearch.constructions.dfs import Dfs
from innersearch.controller.controller import Controller
from innersearch.experiments.benchmarks.timed_walk import DIMENSION, benchmark_tree
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.tables.files import write_table
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.tree import Tree

RESOLUTION = 0.25


def is_exact(controller: Controller, tree: Tree) -> bool:
    """Return whether every unrounded token of the walk is right.

    It stops at the first wrong one, since steps with soft attention are slow.
    """
    tokens, first = controller.policy.teacher_forced(tree, controller.dictionary)
    decode = controller.engine.decoder()
    unread = tokens[:first]
    for wanted in tokens[first:]:
        if not np.abs(decode(unread) - wanted).max() < 1e-9:
            return False
        unread = wanted[None]
    return True


def smallest_radius(nodes: int) -> dict[str, float]:
    """Find the smallest exact Λ_B by bisection, and return it beside ours and the theorem's."""
    tree = benchmark_tree(nodes)
    dictionary = CodeDictionary(nodes, DIMENSION)
    policy = Dfs(nodes=nodes, dimension=DIMENSION, reward_bound=tree.reward_bound, reward_gap=1)
    derived = Controller(policy, dictionary).budget().score_norm
    low = 0.0
    high = derived
    while high - low > RESOLUTION:
        middle = (low + high) / 2
        exact = is_exact(Controller(replace(policy, score_radius=middle), dictionary), tree)
        if exact:
            high = middle
        else:
            low = middle
    theorem = math.log(2 * nodes) / (1 - 2 * policy.coherence)
    return {"nodes": nodes, "smallest_exact": high, "derived": derived, "theorem": theorem}


def radius_table(settings: Settings, outputs: TableFile) -> None:
    rows = [smallest_radius(nodes) for nodes in progress(settings.benchmarks.radius, "radius")]
    write_table(outputs.table, pd.DataFrame(rows))
