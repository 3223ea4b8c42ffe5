"""The rounds in which a language model learns from its own walks.

In each state that its walks met, the loss is the cross-entropy towards the move after which they
earned most on average. No teacher takes part, in the loss or in the validation.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from innersearch.language.from_reward.mazes import Mazes, Walks
from innersearch.language.from_reward.outcomes import Outcome, outcome_of
from innersearch.language.from_reward.worths import Worth, usual_worth
from innersearch.language.network import LanguageNetwork
from innersearch.language.rounds import LanguageRounds
from innersearch.language.trees import TREES_IN_POOL, PromptTrees, random_symbols
from innersearch.training.rounds import FIND, Phase, Round, Schedule
from innersearch.training.trajectories import LOGIT_SCALE
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import Tree

SCHEDULE = Schedule(
    patience=8, found=0.7, converged=1, polish_steps=1000, idle_rounds=3, usual_steps=40_000
)
WALKS_IN_TREE = 32
RANDOM_SHARE = 0.02  # of the moves, so that the model tries what it would not choose
SMALL_NODES = 12
MIDDLE_NODES = 64
VALIDATION_TREES = {SMALL_NODES: 200, MIDDLE_NODES: 400, 256: 20}  # by their nodes
MANY_BROKEN = 0.2  # the share of walks that miss a node, from which on polishing has its full rate
LEAST_RATE_SHARE = 0.2


def _no_walk(tree: Tree) -> Iterable[int]:
    raise AssertionError("training from reward has no teacher")


UNTAUGHT_TREES = PromptTrees(SearchSpec("reward", _no_walk))


@dataclass(frozen=True)
class RewardRounds(LanguageRounds):
    """Training on the model's own walks. It passes once they all reach every node, and end."""

    worth: Worth = usual_worth
    from_reward: ClassVar[bool] = True
    _validation_mazes: dict[int, Mazes] = field(default_factory=dict)

    @property
    def schedule(self) -> Schedule:
        return SCHEDULE

    def new_pool(self, nodes: int, rng: np.random.Generator) -> "MazePool":
        return MazePool(self._mazes(TREES_IN_POOL, nodes, rng))

    def rate_factor(self, model: LanguageNetwork, phase: Phase) -> float:
        """Return a rate that falls as the walks get whole, since large steps undo what works."""
        usual = super().rate_factor(model, phase)
        if phase is FIND:
            return usual
        share = math.sqrt((1 - self._outcome(model, MIDDLE_NODES).whole) / MANY_BROKEN)
        return usual * min(1, max(LEAST_RATE_SHARE, share))

    def validated(self, model: LanguageNetwork, phase: Phase, losses: list[float]) -> Round:
        sizes = [SMALL_NODES] if phase is FIND else VALIDATION_TREES
        outcomes = [self._outcome(model, nodes) for nodes in sizes]
        whole = min(outcome.whole for outcome in outcomes)
        earned = float(np.mean([outcome.earned for outcome in outcomes]))
        return Round(model, losses, validation=whole, earned=earned)

    def _outcome(self, model: LanguageNetwork, nodes: int) -> Outcome:
        """Let the model walk the validation trees of that size."""
        if nodes not in self._validation_mazes:
            rng = self.stream("validation", nodes)
            self._validation_mazes[nodes] = self._mazes(VALIDATION_TREES[nodes], nodes, rng)
        return outcome_of(model, self._validation_mazes[nodes], self.stream("names", nodes))

    def _mazes(self, count: int, nodes: int, rng: np.random.Generator) -> Mazes:
        return Mazes.of([self.trees.draw(nodes, rng, hard=True) for _ in range(count)], self.worth)


class MazePool:
    """Trees of one size, in which the model walks. Each batch gives them new names."""

    def __init__(self, mazes: Mazes):
        self._mazes = mazes

    def losses(self, weights: dict[str, Tensor], rows: Tensor, noise: float) -> Tensor:
        """Return each of those trees' cross-entropy towards the moves that earned most in it."""
        mazes = self._mazes.rows(rows.numpy())
        symbols = random_symbols(len(rows), mazes.size).to(weights["gate"].device)
        logits = LOGIT_SCALE * mazes.logits(weights, symbols, noise)
        chances = logits.detach().softmax(dim=2).cpu().numpy()  # [tree, state, name]
        wanted = logits.new_tensor(best_moves(_sampled_walks(mazes, chances), chances.shape))
        return -(wanted * logits.log_softmax(dim=2)).sum(dim=(1, 2)) / mazes.size


def _sampled_walks(mazes: Mazes, chances: np.ndarray) -> Walks:
    """Take walks whose moves are drawn with these chances, or now and then at random."""
    trees, _, names = chances.shape
    totals = ((1 - RANDOM_SHARE) * chances + RANDOM_SHARE / names).cumsum(axis=2)
    tree = np.arange(trees)[:, None]

    def choose(states: np.ndarray) -> np.ndarray:
        """A draw picks the name in whose stretch of the running total it falls."""
        draws = torch.rand(*states.shape, 1).numpy()
        return (totals[tree, states, :-1] < draws).sum(axis=2)

    return mazes.walks(WALKS_IN_TREE, names, choose)


def best_moves(walks: Walks, shape: tuple[int, ...]) -> np.ndarray:
    """Return [tree, state, name], with 1 for the move of the highest mean return in each state.

    Equal moves share that 1. A state in which no walk earned anything has only zeros.
    """
    tree = np.broadcast_to(np.arange(shape[0])[:, None], walks.states.shape)
    moves = np.ravel_multi_index((tree, walks.states, walks.names), shape)[walks.is_made]
    tries = np.bincount(moves, minlength=np.prod(shape))
    totals = np.bincount(moves, walks.returns[walks.is_made], minlength=np.prod(shape))
    means = (totals / np.maximum(tries, 1)).reshape(shape)
    is_best = (means == means.max(axis=2, keepdims=True)) & (means > 0)
    return is_best / np.maximum(is_best.sum(axis=2, keepdims=True), 1)
