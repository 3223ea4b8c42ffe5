"""The rounds of a language model. Its loss is the next node's cross-entropy."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from innersearch.errors import InputError
from innersearch.networks.language import LanguageConfig, LanguageNetwork, Text, forward
from innersearch.tokens import text
from innersearch.tokens.explicit import BestFirstFormat, GreedyFormat
from innersearch.tokens.format import TokenFormat
from innersearch.tokens.generated import GeneratedFormat
from innersearch.tokens.problems import Problem
from innersearch.training.loop import Optimisation, seeded, train
from innersearch.training.rounds import FIND, Phase, Round, Rounds, Validation
from innersearch.training.trajectories import LOGIT_SCALE, UNSCORED
from innersearch.training.trees import DIMENSION, TrainingTrees, users_tree
from innersearch.trees.codes import CAPACITY, CodeDictionary
from innersearch.trees.sampling import prompt_tree, renamed
from innersearch.trees.tree import DUMMY, Tree

FINDING_SIZES, POLISHING_SIZES = range(4, 10), range(1, 14)
TREES_IN_POOL, TREES_IN_BATCH = 400, 32
SPARE_NAMES = 4  # that no node of the tree has
EARLY_RATE, LATE_RATE = 4, 2  # as multiples of the recipe's learning rate
EVEN_SHARE = 0.3  # so that an easy tree still comes up
SMALL_VALIDATION = Validation(trees=200, nodes=12, hard=True)
LARGE_VALIDATION = Validation(trees=200, nodes=64, hard=True)


def in_words(problem: Problem) -> Problem:
    if problem.format is GeneratedFormat:
        raise InputError("a language model reads the whole tree from its prompt; choose dfs")
    if problem.format in (GreedyFormat, BestFirstFormat):
        raise InputError(
            "a language model ends its walk by copying <top> from the root's edge, and "
            f"{problem.name} search ends at a leaf; choose dfs, or a function that "
            "returns to the root"
        )
    return replace(
        problem,
        heads=6,
        first_heads=1,
        max_children=text.LEVELS,
        patience=8,
        found=0.7,
        converged=1,
        steps=40_000,
        polish_steps=1000,
    )


class LevelledTrees(TrainingTrees):
    """The trees that a prompt can hold."""

    def draw(self, nodes: int, rng: np.random.Generator, *, hard: bool) -> Tree:
        if not self.users_trees:
            return prompt_tree(nodes, text.LEVELS, rng)
        nodes = max(nodes, FIND.sizes[0])  # a user's function need not know smaller trees
        tree = users_tree(self.users_trees, nodes, rng)
        try:
            self.tokens(int(tree.nodes.max()), DIMENSION).check_tree(tree)
        except InputError as error:
            raise InputError(f"trees({nodes}, rng): {error}. The tree is {tree}") from None
        return renamed(tree, nodes, rng)

    def tokens(self, nodes: int, dimension: int) -> text.TextFormat:
        return text.text_format(self.problem.tokens(nodes, dimension))


def words_of(tokens: TokenFormat, tree: Tree) -> list[int]:
    """The teacher's. Step i holds words i and i + 1, and must write word i + 2."""
    words = [DUMMY, *(step.visit or DUMMY for step in tokens.teacher(tree)), DUMMY]
    following: dict[tuple[int, int], int] = {}
    for previous, current, wanted in zip(words, words[1:], words[2:], strict=False):
        if (earlier := following.setdefault((previous, current), wanted)) != wanted:
            raise InputError(
                "a language model sees only the tree and its last two nodes, and the teacher "
                f"needs more: in the walk {words[2:-1]}, the nodes {previous} and {current} are "
                f"followed once by {earlier} and once by {wanted or 'the end'}. The tree is {tree}"
            )
    return words


def warn_of_far_endings(training_trees: TrainingTrees) -> None:
    for tree in training_trees.examples():
        *_, previous, last, _ = words_of(training_trees.tokens(len(tree), DIMENSION), tree)
        if tree.root not in (previous, last):
            warnings.warn(
                "a language model ends its walk by copying <top> from the root's edge, and this "
                f"teacher ends far from the root, so it will hardly be learnt. The tree is {tree}",
                stacklevel=3,
            )
            return


class TextPool:
    """Trees of one size. Each batch gives them new names."""

    def __init__(self, training_trees: TrainingTrees, nodes: int, rng: np.random.Generator):
        trees = [training_trees.draw(nodes, rng, hard=True) for _ in range(TREES_IN_POOL)]
        tokens = training_trees.tokens(len(trees[0]), DIMENSION)
        walks = [torch.tensor(words_of(tokens, tree)) for tree in trees]
        self._words = pad_sequence(walks, batch_first=True, padding_value=UNSCORED)
        self._ends = torch.tensor(np.array([np.c_[tree.parents, tree.nodes] for tree in trees]))
        self._levels = torch.tensor(np.array([tree.rewards for tree in trees])).long()

    def losses(self, weights: dict[str, Tensor], rows: Tensor, noise: float) -> Tensor:
        """For each of those trees, the mean over its steps."""
        device, words = weights["gate"].device, self._words[rows]
        names = 1 + self._levels.shape[1] + SPARE_NAMES
        symbols = _symbols()[torch.rand(len(rows), len(_symbols())).topk(names).indices]
        tree = torch.arange(len(rows))[:, None, None]
        steps = torch.stack([words[:, :-2], words[:, 1:-1]], dim=-1).clamp(min=0)
        # With one blank, a head cannot count on their number, which sharpening would outweigh.
        blanks = torch.ones(steps.shape[1])
        parts = symbols[tree, self._ends[rows]], self._levels[rows], symbols[tree, steps], blanks
        written = forward(weights, Text(*(part.to(device) for part in parts)), noise).written
        logits, wanted = LOGIT_SCALE * symbols.to(device) @ written.mT, words[:, 2:].to(device)
        losses = cross_entropy(logits, wanted, ignore_index=UNSCORED, reduction="none")
        return losses.sum(dim=1) / (wanted != UNSCORED).sum(dim=1)


@cache
def _symbols() -> Tensor:
    code = CodeDictionary(CAPACITY[DIMENSION] - 2, DIMENSION)
    return torch.tensor(code.vectors, dtype=torch.float32)


@dataclass(frozen=True)
class LanguageRounds(Rounds):
    _pools: dict[int, TextPool] = field(default_factory=dict)

    most_nodes = POLISHING_SIZES[-1]

    def new_model(self, attempt: int) -> LanguageNetwork:
        with seeded(self.stream("weights", attempt)):
            model = LanguageNetwork(LanguageConfig(heads=self.training_trees.problem.heads))
        return model.to(self.hyperparameters.device)

    def round(
        self, model: Any, phase: Phase, steps: range, before_step: Callable[[int, Any], None]
    ) -> Round:
        """After the search is found, a tree is drawn in proportion to its last loss."""
        model, rng, given = deepcopy(model), self.stream("round", steps.start), self.hyperparameters
        sizes = FINDING_SIZES if phase is FIND else POLISHING_SIZES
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
            if phase is not FIND:
                last[rows] = losses.detach().nan_to_num(1, 1).cpu()
            return losses.mean() + further_loss()

        rate = given.rate * (EARLY_RATE if phase is FIND else LATE_RATE)
        how = Optimisation(rate, weight_decay=given.weight_decay, decays=phase is not FIND)
        with seeded(rng):
            losses = train(model, loss_at, len(steps), how, phase.name)
        return Round(model, losses, self.validation(model, phase))

    def further_loss(self, model: LanguageNetwork, phase: Phase) -> Callable[[], Tensor | float]:
        return lambda: 0.0

    def validation(self, model: Any, phase: Phase) -> float:
        early = self.exact_share(model, SMALL_VALIDATION, text.DIMENSION)
        if phase is FIND or not early:
            return early
        return min(early, self.exact_share(model, LARGE_VALIDATION, text.DIMENSION))

    def predictions(self, model: Any, walks: Any) -> Tensor:
        return walks.predict(model)

    def _pool(self, nodes: int) -> TextPool:
        if nodes not in self._pools:
            self._pools[nodes] = TextPool(self.training_trees, nodes, self.stream("pool", nodes))
        return self._pools[nodes]
