"""Training towards a proof.

In the paper's class, the prover only says when to stop or start again. A language model also
trains on the proof's margins, which say how far the right word leads and not what a head reads.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from innersearch.errors import InputError
from innersearch.networks.expansion import expand
from innersearch.networks.language import LanguageNetwork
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
from innersearch.training.rounds import POLISH, Phase
from innersearch.training.trainer import ProofStatus

SETTING = Setting(nodes=2046, reward_bound=1, coherence=1 / 8, dtype=np.dtype(np.float64))
GAP = 0.1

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


def check_proof(problem: Problem, model: TiedNetwork | LanguageNetwork) -> ProofStatus:
    try:
        if isinstance(model, LanguageNetwork):
            holds = language.margins(model.final_weights()).min() > language.NEEDED_MARGIN
        else:
            argument = _argument(problem, model)
            # Reading other nodes blurs the bounds, and further training seldom undoes it.
            if argument.reads_other_nodes_early:
                return ProofStatus.HOPELESS
            holds = all(finding.holds for finding in argument.findings(GAP))
    except OutOfReachError:
        holds = False
    return ProofStatus.PROVED if holds else ProofStatus.NOT_YET


def _argument(problem: Problem, model: TiedNetwork) -> Argument:
    layout = problem.tokens(SETTING.nodes, model.dimension).layout
    network = one_coordinate(expand(model, layout, model.config.sharpening), model.dimension)
    return Argument(network, SEARCHES[problem.name], SETTING, suggest)


class RoundsOnMargins(LanguageRounds):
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
