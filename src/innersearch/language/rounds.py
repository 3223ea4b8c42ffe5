"""The rounds in which a language model is trained. Its loss is the next node's cross-entropy."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from innersearch.errors import InputError
from innersearch.language.format import DIMENSION, LEVELS
from innersearch.language.network import LanguageConfig, LanguageNetwork
from innersearch.language.trees import TREES_IN_POOL, PromptTrees, TextPool
from innersearch.networks.saving import TrainedFor
from innersearch.training.loop import Optimisation, seeded, train
from innersearch.training.rounds import FIND, Phase, Round, Rounds, Schedule, Validation
from innersearch.trees.specs import IMPLICIT, SearchSpec

USUAL_CONFIG = LanguageConfig(heads=6, first_heads=4, can_end=True, own_level_gain=1)
SCHEDULE = Schedule(
    patience=10, found=0.7, converged=1, polish_steps=500, idle_rounds=5, usual_steps=40_000
)
FINDING_SIZES = range(4, 10)
POLISHING_SIZES = range(1, 14)
TREES_IN_BATCH = 32
# As multiples of the learning rate
FINDING_RATE = 4
POLISHING_RATE = 2
HEADS_WEIGHT = 0.002  # of their size in the loss; spare heads blur the proof's bounds
EVEN_SHARE = 0.3  # so that an easy tree still comes up
SMALL_VALIDATION = Validation(trees=200, nodes=12, hard=True)
LARGE_VALIDATION = Validation(trees=200, nodes=64, hard=True)


def require_learnable(search: SearchSpec) -> None:
    """Refuse those of our searches that a language model cannot learn."""
    if search is IMPLICIT:
        raise InputError("a language model reads the whole tree from its prompt; choose dfs")
    if search.compares_all_nodes:
        raise InputError(
            f"a language model sees only the tree and its last two nodes, and {search.name} search "
            "must know which nodes it has visited; choose a Search"
        )


class Pool(Protocol):
    """`TREES_IN_POOL` trees of one size, from which the batches are drawn."""

    def losses(self, weights: dict[str, Tensor], rows: Tensor, noise: float) -> Tensor:
        """Return the loss of each of those trees, with that much noise on the scores."""


@dataclass(frozen=True)
class LanguageRounds(Rounds[PromptTrees]):
    """Training on the teacher's walks alone."""

    heads: int = USUAL_CONFIG.heads
    _pools: dict[int, Pool] = field(default_factory=dict)

    @property
    def schedule(self) -> Schedule:
        return SCHEDULE

    @property
    def limits(self) -> TrainedFor:
        return TrainedFor(POLISHING_SIZES[-1], LEVELS, self.trees.search.name)

    def new_model(self, attempt: int) -> LanguageNetwork:
        with seeded(self.stream("weights", attempt)):
            model = LanguageNetwork(replace(USUAL_CONFIG, heads=self.heads))
        return model.to(self.hyperparameters.device)

    def round(
        self, model: Any, phase: Phase, steps: range, before_step: Callable[[int, Any], None]
    ) -> Round:
        model = deepcopy(model)
        rng = self.stream("round", steps.start)
        given = self.hyperparameters
        sizes = FINDING_SIZES if phase is FIND else POLISHING_SIZES
        # Once the search is found, a tree is drawn in proportion to its last loss. Not so with a
        # reward, where the highest losses are those of trees on which skipping a node earns more.
        dwells_on_hard_trees = phase is not FIND and not self.from_reward
        last_losses = {nodes: torch.ones(TREES_IN_POOL) for nodes in sizes}
        further_loss = self.further_loss(model, phase)

        def loss_at(step: int) -> Tensor:
            before_step(steps[step], model)
            nodes = int(rng.choice(sizes))
            last = last_losses[nodes]
            rows = torch.multinomial(last + EVEN_SHARE * last.mean() + 1e-9, TREES_IN_BATCH)
            # Noisy scores of varying size rule out solutions that count on soft weights.
            weights = model.weights(2 ** rng.uniform(-1, 1))
            losses = self._pool(nodes).losses(weights, rows, given.score_noise)
            if dwells_on_hard_trees:
                last[rows] = losses.detach().nan_to_num(1, 1).cpu()
            return losses.mean() + HEADS_WEIGHT * model.size_of_heads() + further_loss()

        rate = given.rate * self.rate_factor(model, phase)
        how = Optimisation(rate, weight_decay=given.weight_decay, decays=phase is not FIND)
        with seeded(rng):
            losses = train(model, loss_at, len(steps), how, phase.name)
        return self.validated(model, phase, losses)

    def new_pool(self, nodes: int, rng: np.random.Generator) -> Pool:
        """Draw the trees of that size on which the model is trained."""
        return TextPool(self.trees, nodes, rng)

    def validated(self, model: LanguageNetwork, phase: Phase, losses: list[float]) -> Round:
        """Return the result of a round that has led to this model."""
        return Round(model, losses, self._validation(model, phase), self.unproved(model, phase))

    def rate_factor(self, model: LanguageNetwork, phase: Phase) -> float:
        """Return the peak rate of a round that starts from this model, over the learning rate."""
        return FINDING_RATE if phase is FIND else POLISHING_RATE

    def unproved(self, model: LanguageNetwork, phase: Phase) -> int:
        """Return the number of situations in which the proof fails, if this phase aims at one."""
        return 0

    def further_loss(self, model: LanguageNetwork, phase: Phase) -> Callable[[], Tensor | float]:
        """Return a function that gives what each step adds to the cross-entropy."""
        return lambda: 0.0

    def _validation(self, model: LanguageNetwork, phase: Phase) -> float:
        """Return the share of exact walks on the small trees or, if it is less, the large ones."""
        small = self.exact_share(model, SMALL_VALIDATION, DIMENSION)
        if phase is FIND or not small:
            return small
        return min(small, self.exact_share(model, LARGE_VALIDATION, DIMENSION))

    def _pool(self, nodes: int) -> Pool:
        if nodes not in self._pools:
            self._pools[nodes] = self.new_pool(nodes, self.stream("pool", nodes))
        return self._pools[nodes]
