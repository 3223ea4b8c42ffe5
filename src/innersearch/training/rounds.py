"""What the trainer needs of a kind of model: new weights, and one round of training."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from torch import Tensor

from innersearch.networks.network import Network
from innersearch.networks.saving import TrainedFor
from innersearch.plumbing.randomness import stream
from innersearch.training.trajectories import Trajectories
from innersearch.training.trees import DIMENSION, TreeDrawer

MOST_TRAINING_NODES = 10

Trees = TypeVar("Trees", bound=TreeDrawer)


class Schedule(NamedTuple):
    """When the trainer goes on to polish a model, gives an attempt up, and stops."""

    patience: int  # short rounds in which an attempt must find the search
    found: float  # the share of exact validation walks at which it has done so
    converged: float  # the share at which it passes
    polish_steps: int  # in one round
    usual_steps: int  # that all attempts together may spend, unless the user says otherwise
    idle_rounds: int = 2  # polishing is given up after so many in a row that gain too little


class Validation(NamedTuple):
    """The number, size and kind of the trees in a validation set."""

    trees: int
    nodes: int
    hard: bool


class Phase(NamedTuple):
    """A part of an attempt, with the kind of trees that it trains on."""

    name: str
    sizes: range  # of its trees
    hard: bool


FIND = Phase("find", range(3, 7), hard=False)
POLISH = Phase("polish", range(4, MOST_TRAINING_NODES + 1), hard=True)


class Hyperparameters(NamedTuple):
    """The settings of training that do not depend on the search."""

    rate: float = 0.005
    weight_decay: float = 0.05
    score_noise: float = 1  # the deviation of Gaussian noise on the attention scores
    device: str = "cpu"


class Round(NamedTuple):
    """The result of one round of training."""

    model: Network
    losses: list[float]
    validation: float  # the share of exact walks or, without a teacher, of those that miss no node
    unproved: int = 0  # the cases of a proof that fail, if the round works towards one
    earned: float = 0  # the mean return of the validation walks, if the round learns from reward


@dataclass(frozen=True)
class Rounds(ABC, Generic[Trees]):
    """One way to train a model. A round depends only on its model and on its first step."""

    from_reward: ClassVar[bool] = False  # or else from a teacher

    trees: Trees
    seed: int
    hyperparameters: Hyperparameters
    _validation_walks: dict[Validation, Trajectories] = field(default_factory=dict, kw_only=True)

    @property
    @abstractmethod
    def schedule(self) -> Schedule:
        """The lengths of the rounds, and the shares at which the trainer moves on."""

    @property
    @abstractmethod
    def limits(self) -> TrainedFor:
        """The search and the largest trees of the training, as a file records them."""

    @abstractmethod
    def new_model(self, attempt: int) -> Network:
        """Return the random weights with which an attempt starts."""

    @abstractmethod
    def round(
        self, model: Any, phase: Phase, steps: range, before_step: Callable[[int, Network], None]
    ) -> Round:
        """Train a copy of the model for these steps, and validate it."""

    def is_dead_end(self, model: Any) -> bool:
        """Return whether an attempt should be given up, however well its model walks."""
        return False

    def accepts(self, model: Any) -> bool:
        """Return whether training may end with a model that has passed validation."""
        return True

    def polishing(self) -> Phase:
        """Return the phase that follows once the search is found."""
        return POLISH

    def stream(self, *identity: str | int) -> np.random.Generator:
        """Return the random stream for one purpose of this training."""
        return stream(self.seed, "learn", self.limits.problem, *identity)

    def predictions(self, model: Any, walks: Trajectories) -> Tensor:
        """Return the model's output after each prefix of the teacher's tokens."""
        return walks.predict(model)

    def exact_share(self, model: Network, validation: Validation, d: int = DIMENSION) -> float:
        """Return the share of a validation set that the model walks exactly, in dimension d."""
        if validation not in self._validation_walks:
            rng = self.stream("validation", validation.trees, validation.nodes)
            self._validation_walks[validation] = self.trees.sample(
                validation.trees, validation.nodes, rng, hard=validation.hard, d=d
            )
        walks = self._validation_walks[validation]
        right = walks.correct(self.predictions(model, walks))
        return float(right.all(axis=1).mean())
