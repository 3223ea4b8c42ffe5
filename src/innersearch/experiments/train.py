"""Figure 1, right: one unmasked controller, trained for a fixed number of passes over N trees."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from innersearch.experiments.instances import read_dictionary, read_trees
from innersearch.files import Checkpoint
from innersearch.learning.controller import BilinearController
from innersearch.learning.examples import Examples, accuracy_columns
from innersearch.learning.training import prepare, seeded, train
from innersearch.learning.weights import save_trained
from innersearch.pipeline.job import run_job
from innersearch.randomness import stream
from innersearch.search.trees import Tree
from innersearch.tables import write_table

SCORED_TRAINING_TREES = 16  # every prefix is a forward pass, so scoring all N would be slow


def blind_accuracy(tree: Tree) -> float:
    """The best step accuracy without the rewards: a guess among the unvisited children."""
    choices = sum(
        1 / (k + 1) for node in tree.nodes.tolist() for k in range(len(tree.children(node)))
    )
    returns = len(tree) - 1
    return (choices + returns) / (2 * returns)


def main(
    seed: int,
    passes: int,
    batch_size: int,
    learning_rate: float,
    layers: int,
    heads: int,
    ffn_width: int,
    trees: Path,
    test_trees: Path,
    dictionary: Path,
    weights: Path,
    table: Path,
    device: str,
    checkpoint: Checkpoint,
) -> None:
    place = prepare(device)
    symbols, training_trees = read_dictionary(dictionary), read_trees(trees)
    examples = Examples(training_trees, symbols)
    n_train, steps_per_tree, width = examples.targets.shape
    prefixes = n_train * steps_per_tree
    batches = math.ceil(prefixes / batch_size)
    with seeded(stream(seed, "train", "initial weights")):
        model = BilinearController(width, layers, heads, ffn_width)

    @lru_cache(maxsize=1)
    def order(sweep: int) -> np.ndarray:
        return stream(seed, "train", "order", n_train, sweep).permutation(prefixes)

    def loss_at(step: int) -> Tensor:
        sweep, batch = divmod(step, batches)
        chosen = order(sweep)[batch * batch_size : (batch + 1) * batch_size]
        tree, position = map(torch.tensor, np.divmod(chosen, steps_per_tree))
        predicted = model(examples.tokens[tree].to(place), (examples.first + position).to(place))
        return examples.squared_error(predicted, examples.targets[tree, position].to(place)).mean()

    train(
        model.to(place),
        loss_at,
        passes * batches,
        learning_rate,
        f"train, N = {n_train}",
        checkpoint,
    )
    save_trained(weights, model.cpu())

    seen = Examples(training_trees[:SCORED_TRAINING_TREES], symbols)
    unseen = Examples(read_trees(test_trees), symbols)
    row = {
        "n_train": n_train,
        **accuracy_columns(model, seen, unseen),
        "blind_accuracy": blind_accuracy(training_trees[0]),
        "optimiser_steps": passes * batches,
    }
    write_table(table, pd.DataFrame([row]))


if __name__ == "__main__":
    run_job(main)
