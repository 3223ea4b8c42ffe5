"""The trajectories of Figure 1's trees, and how well a trained model predicts them."""

from pathlib import Path
from typing import NamedTuple

from innersearch.learning.trajectories import Trajectories
from innersearch.networks.learned import Learned
from innersearch.problems.formats.dfs import DfsFormat
from innersearch.results.intervals import mean_columns
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import Tree


class TrainingFiles(NamedTuple):
    trees: Path
    test_trees: Path
    dictionary: Path


def dfs_trajectories(trees: list[Tree], dictionary: Dictionary) -> Trajectories:
    problem = DfsFormat(nodes=len(trees[0]), dimension=dictionary.dimension)
    return Trajectories(problem, trees, dictionary)


def accuracy_columns(model: Learned, seen: Trajectories, unseen: Trajectories) -> dict[str, float]:
    predicted = unseen.predict(model)
    errors = unseen.squared_error(predicted, unseen.targets).double().numpy()
    return {
        **mean_columns("test_mse", errors.mean(axis=1)),
        **mean_columns("test_accuracy", unseen.correct(predicted).mean(axis=1), top=1),
        "train_accuracy": seen.correct(seen.predict(model)).mean(),
    }
