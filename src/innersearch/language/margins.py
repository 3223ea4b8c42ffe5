"""Training a language model towards its proof.

The loss also grows where the proof's margins are small. They say how far the right word leads, and
not what a head reads.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from innersearch.language.network import LanguageNetwork
from innersearch.language.proving import bounds
from innersearch.language.proving.proof import cases_of
from innersearch.language.proving.tables import Table
from innersearch.language.rough_intervals import RoughInterval
from innersearch.language.rounds import LanguageRounds
from innersearch.proving.intervals import OutOfReachError
from innersearch.training.rounds import POLISH, Phase

MARGINS = POLISH._replace(name="margins")
CASES_IN_BATCH = 64
CHANCE_ONCE_SAFE = 0.02  # that a situation is drawn, against one whose last margin was small
WANTED_MARGIN = 2
MARGINS_RATE = 4  # as a multiple of the learning rate, while many situations are unproved
MANY_UNPROVED = 200
LEAST_RATE_SHARE = 0.2
MARGINS_WEIGHT = 0.3
MOST_EMPHASIS = 3  # on a situation that fails
SOFTNESS = 4  # of the gradient's idea of a near source, in the scores of training


class RoundsOnMargins(LanguageRounds):
    """Training on the teacher's walks, and then on the proof's margins too, until it holds."""

    @property
    def _cases(self) -> Table:
        assert self.trees.search.rule
        return cases_of(self.trees.search.rule)

    def polishing(self) -> Phase:
        return MARGINS

    def unproved(self, model: LanguageNetwork, phase: Phase) -> int:
        if phase is not MARGINS:
            return 0
        try:
            holds = bounds.margins(model.final_weights(), self._cases) > bounds.NEEDED_MARGIN
        except OutOfReachError:
            return len(self._cases.own)
        return int((~holds).sum())

    def rate_factor(self, model: LanguageNetwork, phase: Phase) -> float:
        """Return a rate that falls as the proof comes near, since large steps undo what holds."""
        if phase is not MARGINS:
            return super().rate_factor(model, phase)
        share = math.sqrt(self.unproved(model, phase) / MANY_UNPROVED)
        return MARGINS_RATE * min(1, max(LEAST_RATE_SHARE, share))

    def further_loss(self, model: LanguageNetwork, phase: Phase) -> Callable[[], Tensor | float]:
        if phase is not MARGINS:
            return super().further_loss(model, phase)
        with torch.no_grad():
            last = rough_margins(model, self._cases).cpu()

        def loss() -> Tensor:
            """Draw some situations, mostly from those whose last margin was small."""
            chances = CHANCE_ONCE_SAFE + (last < WANTED_MARGIN / 2)
            rows = torch.multinomial(chances, min(CASES_IN_BATCH, len(chances)))
            found = rough_margins(model, self._cases.rows(rows.numpy()))
            last[rows] = found.detach().cpu()
            shortfalls = (WANTED_MARGIN - found).relu().log1p()
            # The last few situations that fail would otherwise be lost among those that hold.
            fails = found.detach() <= bounds.NEEDED_MARGIN
            emphasis = min(MOST_EMPHASIS, len(rows) / max(1, int(fails.sum())))
            return MARGINS_WEIGHT * torch.where(fails, emphasis * shortfalls, shortfalls).mean()

        return loss


def rough_margins(model: LanguageNetwork, cases: Table) -> Tensor:
    """Return the proof's margins in these cases, in float32 and with a gradient."""
    sharpening = model.config.sharpening
    weights = model.weights(sharpening)

    def nearness(trails: Tensor) -> Tensor:
        """Return the proof's own 0 or 1, with the gradient of a smooth step."""
        smooth = torch.sigmoid((bounds.NEEDED_LEAD - trails) / (sharpening * SOFTNESS))
        return (trails <= bounds.NEEDED_LEAD) + (smooth - smooth.detach())

    rough = bounds.Arithmetic(RoughInterval, RoughInterval.between, nearness)
    in_torch = _as_tensors(cases, weights["gate"].device)
    return bounds.StepBounds(weights, in_torch, rough).unchecked_margins()


def _as_tensors(cases: Table, device: torch.device) -> Table:
    """Return the same table in torch, with its real numbers in float32."""
    columns = map(torch.tensor, cases)
    return Table(*((c.float() if c.is_floating_point() else c).to(device) for c in columns))
