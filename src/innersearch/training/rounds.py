"""One round of training, in either phase. It depends on its model and its stream."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from innersearch.networks.distinct import Conditions, every_step
from innersearch.networks.lanes import Lanes
from innersearch.networks.network import Network
from innersearch.networks.tied import TiedConfig, TiedNetwork
from innersearch.plumbing.randomness import stream
from innersearch.tokens.generated import GeneratedFormat
from innersearch.training.loop import Optimisation, seeded, train
from innersearch.training.pools import Pools
from innersearch.training.trajectories import Trajectories
from innersearch.training.trees import DIMENSION, TrainingTrees

MOST_TRAINING_NODES = 10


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
    mends_refusals: ClassVar[bool] = False  # whether polishing works towards `accepts`

    def new_model(self, attempt: int) -> Network:
        problem = self.training_trees.problem
        token = problem.tokens(MOST_TRAINING_NODES, DIMENSION).parts()
        config = TiedConfig.for_token(token, problem.layers, problem.heads)
        config = replace(config, first_heads=problem.first_heads, pooled=problem.pooled)
        lanes = self._lanes()
        with seeded(self.stream("weights", attempt)):
            model = TiedNetwork(lanes.fitted(config) if lanes else config)
            if lanes:
                lanes.separate(model)
        return model.to(self.hyperparameters.device)

    def is_dead_end(self, model: Any) -> bool:
        """Whether an attempt should be given up, however well its model walks."""
        return False

    def accepts(self, model: Any) -> bool:
        """Whether training may end with a model that has passed validation."""
        return True

    def polishing(self, validation: float) -> Phase:
        """The next phase of a model whose best round of polishing had that validation."""
        if self._lanes() and not self.training_trees.users_trees:
            # A lone root has no edge to read here, which no larger tree teaches.
            return POLISH._replace(sizes=range(1, POLISH.sizes.stop))
        return POLISH

    def round(
        self, model: Any, phase: Phase, steps: range, before_step: Callable[[int, Network], None]
    ) -> Round:
        """Train a copy of the model."""
        model, rng = deepcopy(model), self.stream("round", steps.start)
        hyperparameters = self.hyperparameters
        pools = Pools(self.training_trees, phase.sizes, rng, hard=phase.hard)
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
            model.config = replace(model.config, sharpening=self.training_trees.problem.sharpening)
        return Round(model, losses, self.validation(model, phase))

    def validation(self, model: Network, phase: Phase) -> float:
        """The share of exact walks, on trees larger than the phase's. It has not seen them."""
        early = self.exact_share(model, EARLY_VALIDATION)
        # The final validations are slow, and would be no better.
        if phase is FIND or not early:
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

    def _lanes(self) -> Lanes | None:
        tokens = self.training_trees.tokens(MOST_TRAINING_NODES, DIMENSION)
        return Lanes(tokens) if isinstance(tokens, GeneratedFormat) else None
