"""Whole walks over trees of one size, each with a dictionary of its own."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from innersearch.learning.learned import Learned
from innersearch.problems.dfs import Dfs, State
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import DUMMY, Tree

UNSCORED = -100  # the stop step has a node, the dummy, but no parent


@cache
def token_format(nodes: int, dimension: int) -> Dfs:
    """Problem II's tokens and stop rule. A learned model uses none of its weights or bounds."""
    return Dfs(nodes=nodes, dimension=dimension, coherence=0.49, reward_bound=1e6, reward_gap=1e-6)


class Episodes:
    def __init__(self, trees: Sequence[Tree], dictionaries: Sequence[Dictionary]):
        policy = token_format(len(trees[0]), dictionaries[0].dimension)
        tokens, targets = [], []
        for tree, dictionary in zip(trees, dictionaries, strict=True):
            steps = np.array(list(policy.teacher(tree)))
            states = policy.encode(State(*steps.T), dictionary)
            tokens.append(np.vstack([policy.memory(tree, dictionary), states]))
            targets.append(np.vstack([steps[1:], [UNSCORED, DUMMY]]))
        self.layout, self.first = policy.layout, len(trees[0]) + 1
        self.tokens = torch.tensor(np.stack(tokens), dtype=torch.float32)  # [tree, n, p]
        self.targets = torch.tensor(np.stack(targets))  # [tree, step, parent or node]
        self.symbols = torch.tensor(
            np.stack([d.vectors for d in dictionaries]), dtype=torch.float32
        )

    def logits(self, model: Learned) -> Tensor:
        """Teacher-forced: [tree, symbol, step, parent or node]."""
        device = next(model.parameters()).device
        predicted = model.every_step(self.tokens.to(device), self.first)
        blocks = [predicted[..., x.place].mT for x in (self.layout.parent, self.layout.current)]
        return torch.stack([self.symbols.to(device) @ block for block in blocks], dim=-1)

    def loss(self, model: Learned) -> Tensor:
        logits = self.logits(model)
        return functional.cross_entropy(
            logits, self.targets.to(logits.device), ignore_index=UNSCORED
        )

    @torch.no_grad()
    def correct(self, model: Learned) -> np.ndarray:
        """[tree, step]. A row is all true just if the rounded closed loop is exact."""
        right = (self.logits(model).argmax(dim=1) == self.targets) | (self.targets == UNSCORED)
        return right.all(dim=-1).numpy()
