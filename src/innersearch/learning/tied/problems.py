"""The three problems as a tied model meets them: rewards in [-1, 1], and thoughts of norm 1."""

from typing import Any

import numpy as np

from innersearch.learning.tied.model import TiedConfig
from innersearch.problems.formats.dfs import DfsFormat
from innersearch.problems.formats.format import TokenFormat
from innersearch.problems.formats.generated import GeneratedFormat
from innersearch.problems.formats.greedy import GreedyFormat
from innersearch.search.front_ends import synthetic
from innersearch.search.trees import Tree

PAPER_LAYERS = {"greedy": 1, "dfs": 2, "implicit": 2}  # K, in Theorems 3.1 to 3.3
PAPER_HEADS = {"greedy": 1, "dfs": 3, "implicit": 3}  # J
BRANCHING = 4  # C of Problem III, whose token has a scalar for each phase
SCRATCH_VECTORS, SCRATCH_SCALARS = 2, 10


def token_format(problem: str, nodes: int, dimension: int) -> TokenFormat:
    if problem == "implicit":
        return GeneratedFormat(nodes=nodes, dimension=dimension, branching=BRANCHING)
    if problem == "greedy":
        return GreedyFormat(nodes=nodes, dimension=dimension)
    return DfsFormat(nodes=nodes, dimension=dimension)


def instance(problem: TokenFormat, tree: Tree, rng: np.random.Generator) -> Any:
    """For Problem III, a front end that unfolds the tree."""
    if isinstance(problem, GeneratedFormat):
        return synthetic(tree, problem.dimension, 1, rng)
    return tree


def architecture(problem: TokenFormat) -> TiedConfig:
    """One rule for every problem: the paper's layers and heads, and its token with more scratch."""
    parts = problem.parts()
    return TiedConfig(
        token=parts,
        layers=PAPER_LAYERS[problem.name],
        heads=PAPER_HEADS[problem.name],
        vectors=parts.count("v") + SCRATCH_VECTORS,
        scalars=parts.count("s") + SCRATCH_SCALARS,
        gates=2 * (parts.count("v") + SCRATCH_VECTORS),
        hidden=2 * (parts.count("s") + SCRATCH_SCALARS),
        pooled=4,
    )
