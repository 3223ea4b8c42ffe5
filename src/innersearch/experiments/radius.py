"""The smallest Λ_B at which the paper's DFS controller is exact, as S grows."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from innersearch.experiments.timing import DIMENSION, benchmark_tree
from innersearch.pipeline.job import run_job
from innersearch.problems.controller import Controller
from innersearch.problems.dfs import Dfs
from innersearch.progress import progress
from innersearch.search.codes import CodeDictionary
from innersearch.search.trees import Tree
from innersearch.tables import write_table

RESOLUTION = 0.25


def is_exact(controller: Controller, tree: Tree) -> bool:
    """Every unrounded token is right. It stops at the first that is not: soft steps are slow."""
    tokens, first = controller.policy.teacher_forced(tree, controller.dictionary)
    decode = controller.engine.decoder()
    return all(
        np.abs(decode(tokens[end - 1 if end > first else 0 : end]) - tokens[end]).max() < 1e-9
        for end in range(first, len(tokens))
    )


def smallest_radius(nodes: int) -> dict[str, float]:
    tree = benchmark_tree(nodes)
    dictionary = CodeDictionary(nodes, DIMENSION)
    policy = Dfs(nodes=nodes, dimension=DIMENSION, reward_bound=tree.reward_bound, reward_gap=1)
    derived = Controller(policy, dictionary).budget().score_norm
    low, high = 0.0, derived
    while high - low > RESOLUTION:
        middle = (low + high) / 2
        exact = is_exact(Controller(replace(policy, score_radius=middle), dictionary), tree)
        low, high = (low, middle) if exact else (middle, high)
    theorem = math.log(2 * nodes) / (1 - 2 * policy.coherence)
    return {"nodes": nodes, "smallest_exact": high, "derived": derived, "theorem": theorem}


def main(radius: list[int], table: Path) -> None:
    write_table(table, pd.DataFrame(smallest_radius(nodes) for nodes in progress(radius, "radius")))


if __name__ == "__main__":
    run_job(main)
