"""One round of training, in each of the three phases. It depends on its model and its stream."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from innersearch.networks.distinct import Conditions, every_step
from innersearch.networks.network import Network
from innersearch.networks.tied import TiedConfig, TiedNetwork
from innersearch.plumbing.randomness import stream
from innersearch.training.loop import Optimisation, seeded, train
from innersearch.training.pools import Pools
from innersearch.training.trajectories import Trajectories
from innersearch.training.trees import DIMENSION, TrainingTrees

MOST_TRAINING_NODES = 10
BATCHES_TO_RANK_HEADS = 6


class Validation(NamedTuple):
    trees: int
    nodes: int
    hard: bool


EARLY_VALIDATION = Validation(trees=24, nodes=12, hard=False)
FINAL_VALIDATIONS = [
    Validation(trees=200, nodes=12, hard=True),
    Validation(trees=50, nodes=32, hard=True),
]


class Phase(NamedTuple):
    name: str
    sizes: range  # of its trees
    hard: bool


FIND = Phase("find", range(3, 7), hard=False)
PRUNE = Phase("prune", range(3, 8), hard=False)
POLISH = Phase("polish", range(4, MOST_TRAINING_NODES + 1), hard=True)


class Hyperparameters(NamedTuple):
    rate: float = 0.005
    weight_decay: float = 0.05
    score_noise: float = 1
    device: str = "cpu"


class Round(NamedTuple):
    model: Network
    losses: list[float]
    validation: float  # the share of exact walks


@dataclass(frozen=True)
class Rounds:
    """Of the paper's class. Another kind of model has a subclass."""

    training_trees: TrainingTrees
    seed: int
    hyperparameters: Hyperparameters
    _validation_walks: dict[Validation, Trajectories] = field(default_factory=dict)

    most_nodes: ClassVar[int] = MOST_TRAINING_NODES

    def new_model(self, attempt: int) -> Network:
        problem = self.training_trees.problem
        token = problem.tokens(MOST_TRAINING_NODES, DIMENSION).parts()
        config = TiedConfig.for_token(token, problem.layers, problem.heads)
        config = replace(
            config, first_heads=problem.heads + problem.spare_heads, pooled=problem.pooled
        )
        if problem.registers:
            config = replace(config, vectors=problem.registers, gates=2 * problem.registers)
        with seeded(self.stream("weights", attempt)):
            return TiedNetwork(config).to(self.hyperparameters.device)

    def polishing(self, validation: float) -> Phase:
        """The next phase of a model whose best round of polishing had that validation."""
        return POLISH

    def round(
        self, model: Any, phase: Phase, steps: range, before_step: Callable[[int, Network], None]
    ) -> Round:
        """Train a copy of the model. Pruning fades a head out, and then removes it."""
        model, rng = deepcopy(model), self.stream("round", steps.start)
        hyperparameters = self.hyperparameters
        pools = Pools(self.training_trees, phase.sizes, rng, hard=phase.hard)
        generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
        fading = _idlest_head(model, pools, rng) if phase is PRUNE else None

        def loss_at(step: int) -> Tensor:
            before_step(steps[step], model)
            gains = None
            if fading is not None:
                gains = torch.ones(model.first_heads)
                gains[fading] = 1 - (step + 1) / len(steps)
            # Noisy scores of varying size rule out solutions that count on soft weights.
            factor = 2 ** rng.uniform(-1, 1)
            return pools.loss(
                model, Conditions(factor, hyperparameters.score_noise, generator, gains)
            )

        rate = hyperparameters.rate * (
            1 if phase is POLISH else self.training_trees.problem.early_rate
        )
        how = Optimisation(rate, weight_decay=hyperparameters.weight_decay, decays=phase is POLISH)
        losses = train(model, loss_at, len(steps), how, phase.name)
        if fading is not None:
            model = model.without_first_head(fading)
        if phase is POLISH:
            model.config = replace(model.config, sharpening=self.training_trees.problem.sharpening)
        return Round(model, losses, self.validation(model, phase))

    def validation(self, model: Network, phase: Phase) -> float:
        """The share of exact walks, on trees larger than the phase's. It has not seen them."""
        early = self.exact_share(model, EARLY_VALIDATION)
        # The final validations are slow, and would be no better.
        if phase is not POLISH or not early:
            return early
        return min(self.exact_share(model, validation) for validation in FINAL_VALIDATIONS)

    def stream(self, *identity: str | int) -> np.random.Generator:
        return stream(self.seed, "learn", self.training_trees.problem.name, *identity)

    def predictions(self, model: Any, walks: Trajectories) -> Tensor:
        return every_step(model, walks.tokens, walks.first)

    def exact_share(self, model: Network, validation: Validation, d: int = DIMENSION) -> float:
        if validation not in self._validation_walks:
            rng = self.stream("validation", validation.trees, validation.nodes)
            self._validation_walks[validation] = self.training_trees.sample(
                validation.trees, validation.nodes, rng, hard=validation.hard, d=d
            )
        walks = self._validation_walks[validation]
        right = walks.correct(self.predictions(model, walks))
        return float(right.all(axis=1).mean())


@torch.no_grad()
def _idlest_head(model: TiedNetwork, pools: Pools, rng: np.random.Generator) -> int:
    """The first layer's head whose attention matters least."""
    harm = np.zeros(model.first_heads)
    for _ in range(BATCHES_TO_RANK_HEADS):
        pool = pools.any()
        chosen = pool.choose(rng)
        for head in range(model.first_heads):
            harm[head] += pool.losses(model, chosen, Conditions(1, blinded=head)).mean().item()
    return int(harm.argmin())
