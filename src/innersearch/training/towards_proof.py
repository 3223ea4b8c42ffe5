"""Training a model of the paper's class until it is proved.

The prover gives no gradient. It only says when to stop, and when to start again.
"""

from copy import deepcopy
from dataclasses import replace
from typing import cast

import numpy as np

from innersearch.errors import InputError
from innersearch.networks.expansion import expand
from innersearch.networks.network import Network
from innersearch.networks.tied import TiedNetwork
from innersearch.proving.argument import Argument, Setting
from innersearch.proving.cases import SEARCHES
from innersearch.proving.coordinate import one_coordinate
from innersearch.proving.hints import suggest
from innersearch.proving.intervals import OutOfReachError
from innersearch.tokens.problems import Problem
from innersearch.training.tied_rounds import TiedRounds

SETTING = Setting(nodes=2046, reward_bound=1, coherence=1 / 8, dtype=np.dtype(np.float64))
GAP = 0.1
# How the first layer's random weights are changed
OWN_SCORE = 0.5  # is added to the diagonal of its scores
FIRST_VALUES = 0.3  # multiplies its values


def provable(problem: Problem) -> Problem:
    """Return the problem with sizes that suit the prover, and more steps.

    Its model has no pooled units, one head in the first layer, and nearly hard attention.
    """
    if problem.name not in SEARCHES:
        raise InputError(
            'only the teachers "greedy" and "dfs" can be proved, and with causal=True any Search'
        )
    return replace(
        problem, first_heads=1, pooled=0, sharpening=256, steps=40_000, polish_steps=1000
    )


class ProvableRounds(TiedRounds):
    """Rounds that accept a model only once it is proved."""

    def new_model(self, attempt: int) -> Network:
        """Return random weights whose first head leans towards the query's own token.

        That is what the proof would like it to read.
        """
        model = cast(TiedNetwork, super().new_model(attempt))
        if model.config.layers > 1:
            first = model.layers[0]
            first.vector_score.data.diagonal(dim1=1, dim2=2).add_(OWN_SCORE)
            first.vector_value.data.mul_(FIRST_VALUES)
        return model

    def is_dead_end(self, model: TiedNetwork) -> bool:
        """Return whether the first layer reads other nodes than the query's own.

        That blurs the proof's bounds, and further training seldom undoes it.
        """
        try:
            return self._argument(model).reads_other_nodes_early
        except OutOfReachError:
            return False

    def accepts(self, model: TiedNetwork) -> bool:
        try:
            return all(finding.holds for finding in self._argument(model).findings(GAP))
        except OutOfReachError:
            return False

    def _argument(self, model: TiedNetwork) -> Argument:
        """Return the prover's argument for the model's sharpened weights."""
        problem = self.trees.problem
        layout = problem.tokens(SETTING.nodes, model.dimension).layout
        weights = expand(deepcopy(model).cpu(), layout, problem.sharpening)
        network = one_coordinate(weights, model.dimension)
        return Argument(network, SEARCHES[problem.name], SETTING, suggest)
