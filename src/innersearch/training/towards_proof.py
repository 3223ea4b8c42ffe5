"""Training towards a proof.

In the paper's class, the prover only says when to stop or start again. A language model also
trains on the proof's margins, which say how far the right word leads and not what a head reads.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import cast

import numpy as np
import torch
from torch import Tensor

from innersearch.errors import InputError
from innersearch.networks.expansion import expand
from innersearch.networks.language import LanguageNetwork
from innersearch.networks.network import Network
from innersearch.networks.tied import TiedNetwork
from innersearch.proving import language
from innersearch.proving.argument import Argument, Setting
from innersearch.proving.cases import SEARCHES
from innersearch.proving.coordinate import one_coordinate
from innersearch.proving.hints import suggest
from innersearch.proving.intervals import OutOfReachError
from innersearch.proving.situations import Table, table
from innersearch.tokens.problems import Problem
from innersearch.training.language import LanguageRounds
from innersearch.training.rounds import POLISH, Phase, Rounds

SETTING = Setting(nodes=2046, reward_bound=1, coherence=1 / 8, dtype=np.dtype(np.float64))
GAP = 0.1
OWN_SCORE, FIRST_VALUES = 0.5, 0.3

MARGINS = POLISH._replace(name="margins")
READY_FOR_MARGINS = 0.7  # the share of the validation trees
CASES_IN_BATCH, CHANCE_ONCE_SAFE = 48, 0.02
WANTED_MARGIN, MARGINS_WEIGHT = 2, 0.3
SOFTNESS = 4  # of the gradient's idea of a near source, in the scores of training


def provable(problem: Problem) -> Problem:
    """Its model has no pooled units, one head in the first layer, and nearly hard attention."""
    if problem.name not in SEARCHES:
        raise InputError('only the teachers "greedy" and "dfs" can be proved')
    return replace(
        problem, first_heads=1, pooled=0, sharpening=256, steps=40_000, polish_steps=1000
    )


class ProvableRounds(Rounds):
    def new_model(self, attempt: int) -> Network:
        """Its first head starts out reading the query's own token, as the proof would like."""
        model = cast(TiedNetwork, super().new_model(attempt))
        if model.config.layers > 1:
            first = model.layers[0]
            first.vector_score.data.diagonal(dim1=1, dim2=2).add_(OWN_SCORE)
            first.vector_value.data.mul_(FIRST_VALUES)
        return model

    def is_dead_end(self, model: TiedNetwork) -> bool:
        """Reading other nodes blurs the bounds, and further training seldom undoes it."""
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
        problem = self.training_trees.problem
        layout = problem.tokens(SETTING.nodes, model.dimension).layout
        weights = expand(deepcopy(model).cpu(), layout, problem.sharpening)
        network = one_coordinate(weights, model.dimension)
        return Argument(network, SEARCHES[problem.name], SETTING, suggest)


class RoundsOnMargins(LanguageRounds):
    mends_refusals = True

    def accepts(self, model: LanguageNetwork) -> bool:
        try:
            return bool(language.margins(model.final_weights()).min() > language.NEEDED_MARGIN)
        except OutOfReachError:
            return False

    def polishing(self, validation: float) -> Phase:
        return MARGINS if validation >= READY_FOR_MARGINS else POLISH

    def further_loss(self, model: LanguageNetwork, phase: Phase) -> Callable[[], Tensor | float]:
        """Each step draws some situations, mostly from those whose last margin was small."""
        if phase is not MARGINS:
            return super().further_loss(model, phase)
        sharpening, device = model.config.sharpening, self.hyperparameters.device
        columns = [torch.tensor(each) for each in table()]
        columns = [(c.float() if c.is_floating_point() else c).to(device) for c in columns]

        def nearness(trails: Tensor) -> Tensor:
            """It has the proof's value, and the gradient of a smooth step."""
            smooth = torch.sigmoid((language.NEEDED_LEAD - trails) / (sharpening * SOFTNESS))
            return (trails <= language.NEEDED_LEAD) + (smooth - smooth.detach())

        def margins(rows: Tensor) -> Tensor:
            cases = Table(*(column[rows] for column in columns))
            return language.Step(model.weights(sharpening), cases, nearness).margins()

        with torch.no_grad():
            last = margins(torch.arange(len(columns[0]))).cpu()

        def loss() -> Tensor:
            chances = CHANCE_ONCE_SAFE + (last < WANTED_MARGIN / 2)
            found = margins(rows := torch.multinomial(chances, CASES_IN_BATCH))
            last[rows] = found.detach().cpu()
            return MARGINS_WEIGHT * (WANTED_MARGIN - found).relu().log1p().mean()

        return loss
