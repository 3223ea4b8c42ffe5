"""Teacher-forced DFS trajectories as tensors, and the score of a model's predictions on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from innersearch.intervals import mean_columns
from innersearch.learning.learned import Learned
from innersearch.problems.dfs import Dfs
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import Tree


def tokeniser(tree: Tree, dictionary: Dictionary) -> Dfs:
    """Problem II's tokens for a tree. A learned model uses the format and none of the weights."""
    return Dfs(
        nodes=len(tree),
        dimension=dictionary.dimension,
        reward_bound=tree.reward_bound,
        reward_gap=min(tree.reward_gap, 1),
        coherence=max(dictionary.coherence, 0.25),
    )


@dataclass(frozen=True)
class Score:
    """Each array is [tree, step]."""

    correct: np.ndarray  # the parent and the current node both round to the teacher's
    squared_error: np.ndarray  # per coordinate, with the embeddings scaled to ±1


class Examples:
    """Trees of one size over one dictionary."""

    def __init__(self, trees: Sequence[Tree], dictionary: Dictionary):
        self.dictionary = dictionary
        self.policy = tokeniser(trees[0], dictionary)
        sequences = [self.policy.teacher_forced(tree, dictionary)[0] for tree in trees]
        self.tokens = torch.tensor(np.stack(sequences), dtype=torch.float32)  # [tree, n, p]
        self.first = len(trees[0]) + 1
        self.targets = self.tokens[:, self.first :]  # [tree, step, p]
        widths = list(self.policy.layout.widths.values())
        self._to_signs = torch.tensor(np.repeat(widths, widths)).sqrt()

    def squared_error(self, predicted: Tensor, targets: Tensor) -> Tensor:
        return ((predicted - targets) * self._to_signs.to(targets.device)).square().mean(dim=-1)

    @torch.no_grad()
    def predict(self, model: Learned) -> Tensor:
        """Teacher-forced: [tree, step, p]."""
        return torch.cat([model.every_step(t, self.first) for t in self.tokens[:, :-1].split(64)])

    def score(self, predicted: Tensor) -> Score:
        x = self.policy.layout
        nearest = [
            np.stack([block.read(t.numpy()) for block in (x.parent, x.current)])
            .dot(self.dictionary.vectors.T)
            .argmax(axis=-1)
            for t in (predicted, self.targets)
        ]
        error = self.squared_error(predicted, self.targets).double().numpy()
        return Score(np.equal(*nearest).all(axis=0), error)


def accuracy_columns(model: Learned, seen: Examples, unseen: Examples) -> dict[str, float]:
    on_seen, on_unseen = (examples.score(examples.predict(model)) for examples in (seen, unseen))
    return {
        **mean_columns("test_mse", on_unseen.squared_error.mean(axis=1)),
        **mean_columns("test_accuracy", on_unseen.correct.mean(axis=1), top=1),
        "train_accuracy": on_seen.correct.mean(),
    }
