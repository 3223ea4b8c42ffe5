"""Batches that dwell on what a model gets wrong. Tokens are slow to make, so batches share them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from innersearch.networks.distinct import Conditions, DistinctTokens, predict
from innersearch.networks.tied import TiedNetwork
from innersearch.training.trajectories import Chosen
from innersearch.training.trees import DIMENSION, TrainingTrees
from innersearch.trees.codes import scrambled_code
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.tree import Tree

TREES_IN_BATCH = 16
PREFIXES_OF_A_TREE = 4
TREES_IN_POOL = 32
HARDEST_KEPT = 8  # trees that pass from a pool of hard trees to the next
BATCHES_FROM_POOL = 25
EVEN_SHARE = 0.25  # of the mean loss is added to each prefix's, so that an easy one still comes up


class Pool:
    """The walks on some trees of one size. A prefix is drawn in proportion to its last loss."""

    def __init__(
        self,
        training_trees: TrainingTrees,
        cases: list[tuple[Tree, Dictionary]],
        rng: np.random.Generator,
    ):
        self.cases = cases
        self.batches = 0
        trees = [tree for tree, _ in cases]
        dictionaries = [dictionary for _, dictionary in cases]
        self.walks = training_trees.walks(trees, dictionaries, rng)
        self._distinct = DistinctTokens(self.walks.tokens)
        counts = self.walks.predictions.numpy()
        self._exists = np.arange(counts.max()) < counts[:, None]  # [walk, step]
        self._last_losses = self._exists.astype(float)  # high, until a prefix has had its turn

    def choose(self, rng: np.random.Generator) -> Chosen:
        """Draw a batch: `TREES_IN_BATCH` walks, and `PREFIXES_OF_A_TREE` steps of each."""
        even = EVEN_SHARE * self._last_losses[self._exists].mean() + 1e-12
        weights = self._last_losses + self._exists * even  # [walk, step]
        chances = weights.sum(axis=1) / weights.sum()
        walks = rng.choice(len(weights), TREES_IN_BATCH, p=chances)

        # A draw picks the step in whose stretch of the running total it falls.
        totals = weights[walks].cumsum(axis=1)  # [tree, step]
        draws = rng.random((TREES_IN_BATCH, PREFIXES_OF_A_TREE)) * totals[:, -1:]
        is_passed = totals[:, None] <= draws[..., None]  # [tree, prefix, step]
        steps = is_passed.sum(axis=-1)
        return Chosen(torch.tensor(walks.repeat(PREFIXES_OF_A_TREE)), torch.tensor(steps.ravel()))

    def losses(self, model: TiedNetwork, chosen: Chosen, conditions: Conditions) -> Tensor:
        """Return the model's loss on each prediction of a batch that `choose` drew."""
        lengths = self.walks.first + chosen.steps.view(-1, PREFIXES_OF_A_TREE)
        batch = self._distinct.batch(chosen.walks[::PREFIXES_OF_A_TREE], lengths)
        predicted = predict(model, batch.to(model.vectors_in.weight.device), conditions)
        return self.walks.token_losses(predicted.flatten(0, 1), chosen)

    def note(self, chosen: Chosen, losses: Tensor) -> None:
        """Record a batch's losses, which set the chances of its prefixes in later batches."""
        finite = losses.detach().nan_to_num(nan=1, posinf=1)
        self._last_losses[chosen.walks, chosen.steps] = finite.cpu()
        self.batches += 1

    def hardest(self) -> list[tuple[Tree, Dictionary]]:
        """Return the `HARDEST_KEPT` cases whose worst prefix has the highest loss."""
        order = np.argsort(-self._last_losses.max(axis=1), kind="stable")
        return [self.cases[index] for index in order[:HARDEST_KEPT]]


class Pools:
    """A pool for each size of tree, which is renewed after `BATCHES_FROM_POOL` batches.

    When a pool of hard trees is renewed, variations of its hardest cases go into the new one.
    """

    def __init__(
        self,
        training_trees: TrainingTrees,
        sizes: Sequence[int],
        rng: np.random.Generator,
        *,
        hard: bool,
    ):
        self._training_trees = training_trees
        self._sizes = sizes
        self._rng = rng
        self._hard = hard
        self._pools: dict[int, Pool] = {}

    def any(self) -> Pool:
        """Return the pool of a random size, after renewing it if it is used up."""
        nodes = int(self._rng.choice(self._sizes))
        if nodes not in self._pools or self._pools[nodes].batches >= BATCHES_FROM_POOL:
            self._pools[nodes] = self._renewed(nodes)
        return self._pools[nodes]

    def loss(self, model: TiedNetwork, conditions: Conditions) -> Tensor:
        """Return the mean loss of a new batch."""
        pool = self.any()
        chosen = pool.choose(self._rng)
        losses = pool.losses(model, chosen, conditions)
        pool.note(chosen, losses)
        return losses.mean()

    def _renewed(self, nodes: int) -> Pool:
        training_trees = self._training_trees
        rng = self._rng
        hardest = self._pools[nodes].hardest() if self._hard and nodes in self._pools else []
        cases = [(training_trees.vary(tree, rng), dictionary) for tree, dictionary in hardest]
        while len(cases) < TREES_IN_POOL:
            tree = training_trees.draw(nodes, rng, hard=self._hard)
            cases.append((tree, scrambled_code(nodes, DIMENSION, rng)))
        return Pool(training_trees, cases, rng)
