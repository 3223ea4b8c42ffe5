"""The training trees: they grow, and later their rewards move closer together."""

from dataclasses import dataclass, field

import numpy as np

from innersearch.learning.trajectories import Trajectories
from innersearch.plumbing.randomness import stream
from innersearch.problems.catalogue import Problem
from innersearch.search.codes import scrambled_code
from innersearch.search.shapes import mixed_trees, with_real_rewards
from innersearch.search.trees import Tree

DIMENSION, GAP = 16, 0.2
FIRST_NODES, LAST_NODES, LEAST_NODES = 5, 12, 4
SIZES_IN_ROUND = 6
GROWN_AT = 0.6  # this and the next two are shares of the steps
SQUEEZE_STARTS, SQUEEZE_IS_FULL = 0.3, 0.7
# Tokens are slow to make, so the batches of a round share a pool of trees for each size.
ROUND_STEPS, POOL_TREES = 300, 128


@dataclass
class Curriculum:
    """A step's pool depends on the step alone, so a resumed run meets the same trees."""

    problem: Problem
    seed: int
    steps: int
    _round: int = 0
    _pools: dict[int, Trajectories] = field(default_factory=dict)

    def pool(self, step: int, rng: np.random.Generator) -> Trajectories:
        if step // ROUND_STEPS != self._round:
            self._round, self._pools = step // ROUND_STEPS, {}
        done = self._round * ROUND_STEPS / self.steps
        largest = round(np.interp(done, [0, GROWN_AT], [FIRST_NODES, LAST_NODES]))
        nodes = int(rng.integers(max(LEAST_NODES, largest + 1 - SIZES_IN_ROUND), largest + 1))
        if nodes not in self._pools:
            self._pools[nodes] = self._new_pool(nodes, done)
        return self._pools[nodes]

    def _new_pool(self, nodes: int, done: float) -> Trajectories:
        rng = stream(self.seed, "discovery", self.problem.name, "pool", self._round, nodes)
        problem = self.problem.tokens(nodes, DIMENSION)
        strength = np.interp(done, [SQUEEZE_STARTS, SQUEEZE_IS_FULL], [0, 1])
        most = self.problem.most_squeeze**strength
        instances = []
        for index, shape in enumerate(
            mixed_trees(POOL_TREES, nodes, self.problem.max_children, rng)
        ):
            tree = with_real_rewards(shape, GAP, rng)
            if index % 2:
                tree = _squeezed(tree, most ** rng.random(), rng)
            instances.append(problem.instance_for(tree, rng))
        dictionaries = [scrambled_code(nodes, DIMENSION, rng) for _ in instances]
        return Trajectories(problem, instances, dictionaries, stop=bool(problem.stop_symbols()))


def _squeezed(tree: Tree, factor: float, rng: np.random.Generator) -> Tree:
    """Each family's rewards move into a random part of [-1, 1] that is narrower by this factor.

    The parts favour the two ends, where a poor child has to outscore a rich stranger.
    """
    centres = (1 - 1 / factor) * np.cos(np.pi * rng.random(len(tree) + 1))
    return Tree(tree.parents, centres[tree.parents] + tree.rewards / factor, tree.nodes)
