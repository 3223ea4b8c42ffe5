"""Training a language model towards its proof.

The loss also grows where the proof's margins are small. They say how far the right word leads, and
not what a head reads.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from innersearch.language.network import LanguageNetwork
from innersearch.language.proving import bounds
from innersearch.language.proving.proof import all_cases
from innersearch.language.proving.tables import Table
from innersearch.language.rounds import LanguageRounds
from innersearch.proving.intervals import OutOfReachError
from innersearch.training.rounds import POLISH, Phase

MARGINS = POLISH._replace(name="margins")
READY_FOR_MARGINS = 0.7  # the share of the validation trees
CASES_IN_BATCH = 48
CHANCE_ONCE_SAFE = 0.02  # that a situation is drawn, against one whose last margin was small
WANTED_MARGIN = 2
MARGINS_WEIGHT = 0.3
SOFTNESS = 4  # of the gradient's idea of a near source, in the scores of training


class RoundsOnMargins(LanguageRounds):
    """Training on the teacher's walks, and then on the proof's margins too, until it holds."""

    mends_refusals = True

    def accepts(self, model: LanguageNetwork) -> bool:
        try:
            least = bounds.margins(model.final_weights(), all_cases()).min()
        except OutOfReachError:
            return False
        return bool(least > bounds.NEEDED_MARGIN)

    def polishing(self, validation: float) -> Phase:
        return MARGINS if validation >= READY_FOR_MARGINS else POLISH

    def further_loss(self, model: LanguageNetwork, phase: Phase) -> Callable[[], Tensor | float]:
        if phase is not MARGINS:
            return super().further_loss(model, phase)
        sharpening = model.config.sharpening
        cases = _as_tensors(all_cases(), self.hyperparameters.device)

        def nearness(trails: Tensor) -> Tensor:
            """Return the proof's own 0 or 1, with the gradient of a smooth step."""
            smooth = torch.sigmoid((bounds.NEEDED_LEAD - trails) / (sharpening * SOFTNESS))
            return (trails <= bounds.NEEDED_LEAD) + (smooth - smooth.detach())

        def margins(rows: Tensor) -> Tensor:
            chosen = Table(*(column[rows] for column in cases))
            return bounds.StepBounds(
                model.weights(sharpening), chosen, nearness
            ).unchecked_margins()

        with torch.no_grad():
            last = margins(torch.arange(len(cases.own))).cpu()

        def loss() -> Tensor:
            """Draw some situations, mostly from those whose last margin was small."""
            chances = CHANCE_ONCE_SAFE + (last < WANTED_MARGIN / 2)
            rows = torch.multinomial(chances, CASES_IN_BATCH)
            found = margins(rows)
            last[rows] = found.detach().cpu()
            return MARGINS_WEIGHT * (WANTED_MARGIN - found).relu().log1p().mean()

        return loss


def _as_tensors(cases: Table, device: str) -> Table:
    """Return the same table in torch, with its real numbers in float32."""
    columns = map(torch.tensor, cases)
    return Table(*((c.float() if c.is_floating_point() else c).to(device) for c in columns))
