"""The trajectories of Figure 1's trees, and how well a trained model predicts them."""

from pathlib import Path
from typing import Any, NamedTuple

from innersearch.networks.network import Network
from innersearch.tables.intervals import mean_columns
from innersearch.tokens.explicit import DfsFormat, GreedyFormat, TreeFormat
from innersearch.training.trajectories import Trajectories
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.tree import Tree

FORMATS: dict[str, type[TreeFormat[Any]]] = {"dfs": DfsFormat, "greedy": GreedyFormat}


class TrainingFiles(NamedTuple):
    trees: Path
    test_trees: Path
    dictionary: Path


def trajectories(problem: str, trees: list[Tree], dictionary: Dictionary) -> Trajectories:
    """Return the tokens of the named search's walk on each of these equally large trees."""
    tokens = FORMATS[problem](nodes=len(trees[0]), dimension=dictionary.dimension)
    return Trajectories(tokens, trees, dictionary)


def accuracy_columns(model: Network, seen: Trajectories, unseen: Trajectories) -> dict[str, float]:
    """Return the model's MSE and accuracy on unseen trees, and its accuracy on seen ones."""
    predicted = unseen.predict(model)
    errors = unseen.squared_error(predicted, unseen.targets).double().numpy()
    return {
        **mean_columns("test_mse", errors.mean(axis=1)),
        **mean_columns("test_accuracy", unseen.correct(predicted).mean(axis=1), top=1),
        "train_accuracy": seen.correct(seen.predict(model)).mean(),
    }
