"""Section 2.3's risk, with section 4.2's rate for it and Theorem 5.1's bound from it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from innersearch.models.rollout import rollout
from innersearch.networks.network import Network
from innersearch.tokens.format import TokenFormat
from innersearch.tokens.generated import GeneratedFormat
from innersearch.tokens.problems import PAPER
from innersearch.training.trajectories import Trajectories
from innersearch.transformer.engine import Engine

ROUNDING_RADIUS_SQUARED = 1 / 4  # δ_rd²


class Predictions(NamedTuple):
    """A model's outputs after the teacher's tokens."""

    walks: Trajectories
    outputs: Tensor  # [walk, step, p]

    def squared_errors(self, registers: Sequence[str] = ()) -> np.ndarray:
        """Return each step's squared error, [walk, step], which is 0 past a walk's end.

        It covers the named registers, or else the whole token.
        """
        every = self.walks.all_predictions
        errors = np.zeros(self.outputs.shape[:2])
        halves = self.walks.squares(self.outputs[every], every, registers, torch.float64)
        errors[every.walks.numpy(), every.steps.numpy()] = 2 * halves.numpy()
        return errors

    def losses(self, registers: Sequence[str] = ()) -> np.ndarray:
        """Return each walk's loss, which is half the sum of its steps' squared errors."""
        return self.squared_errors(registers).sum(axis=1) / 2


def rate(problem: TokenFormat, n_train: int, magnitude: float, coherence: float) -> float:
    """Return section 4.2's rate for the risk, without its hidden factors and confidence term.

    `magnitude` is 1 + R + Δ, and Z is taken as 1.
    """
    length = problem.nodes
    width = math.log(problem.nodes + 2) / coherence**2
    if isinstance(problem, GeneratedFormat):
        length = (problem.branching + 2) * length
        magnitude = magnitude + 1  # Z
        width += problem.branching
    power = PAPER[problem.name].rate_power
    return length * magnitude**power * min(width / n_train**0.5, width**2 / n_train)


def success_bound(control_risk: float) -> float:
    """Return Theorem 5.1's lower bound on the chance that a walk is exact."""
    return 1 - 2 * control_risk / ROUNDING_RADIUS_SQUARED


def exact_walks(model: Network | Engine, walks: Trajectories) -> np.ndarray:
    """Return whether each walk is exact in closed loop, through the projector.

    That is section 5's event of success.
    """
    found = []
    for instance, dictionary, steps in zip(
        walks.instances, walks.dictionaries, walks.steps, strict=True
    ):
        run = rollout(
            walks.problem,
            dictionary,
            model.decoder(),
            instance,
            project=True,
            step_limit=len(steps),
            give_up=True,
        )
        found.append(run.first_wrong is None)
    return np.array(found)


def tree_by_tree(model: Network | Engine, on: Predictions, weights: np.ndarray) -> dict[str, Any]:
    """Return a table's row that tests Appendix D.2's first step, and both sides of Theorem 5.1.

    That step says that a walk fails only if some squared control error is at least 1/4. The tree's
    control loss is then at least 1/8 by its definition. `weights` holds each tree's probability,
    for the risk and for the chance of failure.
    """
    control = PAPER[on.walks.problem.name].control
    largest = on.squared_errors(control).max(axis=1)  # [walk]
    losses = on.losses(control)
    fails = ~exact_walks(model, on.walks)
    is_far = largest >= ROUNDING_RADIUS_SQUARED
    return {
        "trees": len(fails),
        "failing_trees": int(fails.sum()),
        "failing_though_near": int((fails & ~is_far).sum()),
        "least_failing_error": largest[fails].min() if fails.any() else np.nan,
        "control_risk": losses @ weights,
        "failure": min(fails @ weights, 1),
    }
