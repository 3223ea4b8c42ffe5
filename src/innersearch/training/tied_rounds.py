"""The rounds in which a model of the paper's class is trained."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from innersearch.networks.distinct import Conditions, every_step
from innersearch.networks.lanes import Lanes
from innersearch.networks.network import Network
from innersearch.networks.saving import TrainedFor
from innersearch.networks.tied import TiedConfig, TiedNetwork
from innersearch.tokens.generated import GeneratedFormat
from innersearch.training.loop import Optimisation, seeded, train
from innersearch.training.pools import Pools
from innersearch.training.rounds import (
    FIND,
    MOST_TRAINING_NODES,
    POLISH,
    Phase,
    Round,
    Rounds,
    Schedule,
    Validation,
)
from innersearch.training.trajectories import Trajectories
from innersearch.training.trees import DIMENSION, TrainingTrees

EARLY_VALIDATION = Validation(trees=24, nodes=12, hard=False)
FINAL_VALIDATIONS = [
    Validation(trees=200, nodes=12, hard=True),
    Validation(trees=50, nodes=32, hard=True),
]


class TiedRounds(Rounds[TrainingTrees]):
    """Training on the teacher's next token, with the sizes that the problem's record gives."""

    @property
    def schedule(self) -> Schedule:
        problem = self.trees.problem
        return Schedule(
            problem.patience, problem.found, problem.converged, problem.polish_steps, problem.steps
        )

    @property
    def limits(self) -> TrainedFor:
        problem = self.trees.problem
        return TrainedFor(MOST_TRAINING_NODES, problem.max_children, problem.name)

    def new_model(self, attempt: int) -> Network:
        problem = self.trees.problem
        token = problem.tokens(MOST_TRAINING_NODES, DIMENSION).parts()
        config = TiedConfig.for_token(token, problem.layers, problem.heads)
        config = replace(config, first_heads=problem.first_heads, pooled=problem.pooled)
        lanes = self._lanes()
        with seeded(self.stream("weights", attempt)):
            model = TiedNetwork(lanes.fitted(config) if lanes else config)
            if lanes:
                lanes.separate(model)
        return model.to(self.hyperparameters.device)

    def polishing(self) -> Phase:
        if self._lanes() and not self.trees.users_trees:
            # A lone root has no edge to read here, which no larger tree teaches.
            return POLISH._replace(sizes=range(1, POLISH.sizes.stop))
        return POLISH

    def round(
        self, model: Any, phase: Phase, steps: range, before_step: Callable[[int, Network], None]
    ) -> Round:
        model = deepcopy(model)
        rng = self.stream("round", steps.start)
        hyperparameters = self.hyperparameters
        pools = Pools(self.trees, phase.sizes, rng, hard=phase.hard)
        generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
        if lanes := self._lanes():
            lanes.keep_apart(model)

        def loss_at(step: int) -> Tensor:
            before_step(steps[step], model)
            # Noisy scores of varying size rule out solutions that count on soft weights.
            factor = 2 ** rng.uniform(-1, 1)
            return pools.loss(model, Conditions(factor, hyperparameters.score_noise, generator))

        how = Optimisation(
            hyperparameters.rate,
            weight_decay=hyperparameters.weight_decay,
            decays=phase is not FIND,
        )
        losses = train(model, loss_at, len(steps), how, phase.name)
        if phase is not FIND:
            model.config = replace(model.config, sharpening=self.trees.problem.sharpening)
        return Round(model, losses, self._validation(model, phase))

    def _validation(self, model: Network, phase: Phase) -> float:
        """Return the share of exact walks, on unseen trees that are larger than the phase's."""
        early = self.exact_share(model, EARLY_VALIDATION)
        # The final validations are slow, and would be no better.
        if phase is FIND or not early:
            return early
        return min(self.exact_share(model, validation) for validation in FINAL_VALIDATIONS)

    def predictions(self, model: Any, walks: Trajectories) -> Tensor:
        return every_step(model, walks.tokens, walks.first)

    def _lanes(self) -> Lanes | None:
        """Return the blocks of weights that stay zero, which only Problem III has."""
        tokens = self.trees.tokens(MOST_TRAINING_NODES, DIMENSION)
        return Lanes(tokens) if isinstance(tokens, GeneratedFormat) else None
