"""One round of training, in each of the three phases. It depends on its model and its stream."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from innersearch.learning.method.curriculum import Curriculum
from innersearch.learning.method.pools import Pools
from innersearch.learning.training import Optimisation, train
from innersearch.learning.trajectories import Trajectories
from innersearch.networks.distinct import Conditions, every_step
from innersearch.networks.tied import TiedController
from innersearch.plumbing.randomness import stream

MOST_TRAINING_NODES = 10
BATCHES_TO_RANK_HEADS = 6


class Exam(NamedTuple):
    trees: int
    nodes: int
    hard: bool


EARLY_EXAM = Exam(trees=24, nodes=12, hard=False)
FINAL_EXAMS = [Exam(trees=200, nodes=12, hard=True), Exam(trees=50, nodes=32, hard=True)]


class Phase(NamedTuple):
    name: str
    sizes: range  # of its trees
    hard: bool


FIND = Phase("find", range(3, 7), hard=False)
PRUNE = Phase("prune", range(3, 8), hard=False)
POLISH = Phase("polish", range(4, MOST_TRAINING_NODES + 1), hard=True)


class Recipe(NamedTuple):
    rate: float = 0.005
    weight_decay: float = 0.05
    score_noise: float = 1
    device: str = "cpu"


class Round(NamedTuple):
    model: TiedController
    losses: list[float]
    validation: float  # the share of exact walks


@dataclass(frozen=True)
class Lessons:
    curriculum: Curriculum
    seed: int
    recipe: Recipe
    _exams: dict[Exam, Trajectories] = field(default_factory=dict)

    def round(
        self,
        model: TiedController,
        phase: Phase,
        steps: range,
        before_step: Callable[[int, TiedController], None],
    ) -> Round:
        """Train a copy of the model. Pruning fades a head out, and then removes it."""
        model, rng, recipe = deepcopy(model), self.stream("round", steps.start), self.recipe
        pools = Pools(self.curriculum, phase.sizes, rng, hard=phase.hard)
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
            return pools.loss(model, Conditions(factor, recipe.score_noise, generator, gains))

        rate = recipe.rate * (1 if phase is POLISH else self.curriculum.problem.early_rate)
        how = Optimisation(rate, weight_decay=recipe.weight_decay, decays=phase is POLISH)
        losses = train(model, loss_at, len(steps), how, phase.name)
        if fading is not None:
            model = model.without_first_head(fading)
        if phase is POLISH:
            model.config = replace(model.config, sharpening=self.curriculum.problem.sharpening)
        return Round(model, losses, self.validation(model, phase))

    def validation(self, model: TiedController, phase: Phase) -> float:
        """The share of exact walks, on trees larger than the phase's. It has not seen them."""
        early = self._share(model, EARLY_EXAM)
        if phase is not POLISH or not early:  # the final exams are slow, and would be no better
            return early
        return min(self._share(model, exam) for exam in FINAL_EXAMS)

    def stream(self, *identity: str | int) -> np.random.Generator:
        return stream(self.seed, "learn", self.curriculum.problem.name, *identity)

    def _share(self, model: TiedController, exam: Exam) -> float:
        if exam not in self._exams:
            rng = self.stream("validation", exam.trees, exam.nodes)
            self._exams[exam] = self.curriculum.sample(exam.trees, exam.nodes, rng, hard=exam.hard)
        walks = self._exams[exam]
        right = walks.correct(every_step(model, walks.tokens, walks.first))
        return float(right.all(axis=1).mean())


@torch.no_grad()
def _idlest_head(model: TiedController, pools: Pools, rng: np.random.Generator) -> int:
    """The first layer's head whose attention matters least."""
    harm = np.zeros(model.first_heads)
    for _ in range(BATCHES_TO_RANK_HEADS):
        pool = pools.any()
        chosen = pool.choose(rng)
        for head in range(model.first_heads):
            harm[head] += pool.losses(model, chosen, Conditions(1, blinded=head)).mean().item()
    return int(harm.argmin())
