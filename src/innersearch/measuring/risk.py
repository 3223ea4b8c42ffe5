"""Section 2.3's risk, with section 4.2's rate for it and Theorem 5.1's bound from it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from innersearch.learning.trajectories import Chosen, Trajectories
from innersearch.measuring.walks import closed_loops
from innersearch.model.engine import Engine
from innersearch.networks.learned import Learned
from innersearch.problems.catalogue import PAPER
from innersearch.problems.formats.format import TokenFormat
from innersearch.problems.formats.generated import GeneratedFormat
from innersearch.results.intervals import mean_columns, share_columns

ROUNDING_RADIUS_SQUARED = 1 / 4  # δ_rd²


class Predictions(NamedTuple):
    """A model's outputs after the teacher's tokens."""

    walks: Trajectories
    batches: list[tuple[Chosen, Tensor]]
    precision: torch.dtype = torch.float32  # of the squares

    def losses(self, registers: Sequence[str] = ()) -> np.ndarray:
        """Each walk's loss, which is the sum over its steps."""
        sums = np.zeros(len(self.walks))
        for chosen, predicted in self.batches:
            squares = self.walks.squares(predicted, chosen, registers, self.precision)
            np.add.at(sums, chosen.walks.numpy(), squares.numpy())
        return sums


def rate(problem: TokenFormat, n_train: int, magnitude: float, coherence: float) -> float:
    """Without its hidden factors and its confidence term. `magnitude` is 1 + R + Δ, and Z is 1."""
    length, width = problem.nodes, math.log(problem.nodes + 2) / coherence**2
    if isinstance(problem, GeneratedFormat):
        length, magnitude = (problem.branching + 2) * length, magnitude + 1
        width += problem.branching
    power = PAPER[problem.name].rate_power
    return length * magnitude**power * min(width / n_train**0.5, width**2 / n_train)


def risk_columns(model: Learned | Engine, on: Predictions, others: Trajectories) -> dict[str, Any]:
    """The risk on one sample, and the closed loop on another.

    On the same trees, Markov's inequality would make Theorem 5.1's bound hold for any model.
    """
    control_risk = on.losses(PAPER[others.problem.name].control).mean()
    cases = zip(others.instances, others.dictionaries, strict=True)
    runs = closed_loops(model, others.problem, cases, stop=False)
    return {
        **mean_columns("risk", on.losses()),
        "control_risk": control_risk,
        **share_columns("walk_success", [run.first_wrong is None for run in runs]),
        "success_bound": 1 - 2 * control_risk / ROUNDING_RADIUS_SQUARED,
        "trees": len(others),
        "zero_risk": on.walks.targets.double().square().sum().item() / len(on.walks) / 2,
    }
