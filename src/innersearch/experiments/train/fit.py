"""Figure 1, right: one unmasked controller, trained for a fixed number of passes over N trees."""

import math
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from innersearch.experiments.schema import Settings
from innersearch.experiments.train.scoring import TrainingFiles, accuracy_columns, trajectories
from innersearch.experiments.trees.files import read_dictionary, read_trees
from innersearch.networks.bilinear import BilinearConfig, BilinearNetwork, GreedyBilinearNetwork
from innersearch.networks.prefixes import NumberedTokens
from innersearch.networks.saving import Trained
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.training.loop import Optimisation, prepare, seeded, train
from innersearch.trees.specs import GREEDY, search_named
from innersearch.trees.tree import Tree

SCORED_TRAINING_TREES = 16  # every prefix is a forward pass, so scoring all N would be slow
NETWORKS = {"dfs": BilinearNetwork, "greedy": GreedyBilinearNetwork}


def blind_accuracy(problem: str, tree: Tree) -> float:
    """Return the best step accuracy without the rewards, by guessing among unvisited children."""
    if problem == "greedy":
        *inner_nodes, _ = GREEDY.walk(tree)
        return sum(1 / len(tree.children(node)) for node in inner_nodes) / len(inner_nodes)
    families = [len(tree.children(node)) for node in tree.nodes.tolist()]
    lucky_guesses = sum(1 / left for size in families for left in range(1, size + 1))
    returns = len(tree) - 1
    return (lucky_guesses + returns) / (2 * returns)


class Outputs(NamedTuple):
    weights: Path
    table: Path
    losses: Path


def train_model(
    seed: int,
    n_train: int,
    settings: Settings,
    inputs: TrainingFiles,
    outputs: Outputs,
    checkpoint: Checkpoint,
) -> None:
    """Train Figure 1's model on N trees, and write its weights, its losses and its scores."""
    device = prepare(settings.train.device)
    problem = settings.train.problem
    dictionary = read_dictionary(inputs.dictionary)
    trees = read_trees(inputs.trees)
    walks = trajectories(problem, trees, dictionary)
    _, steps_per_tree, width = walks.targets.shape
    prefixes = n_train * steps_per_tree
    batch_size = settings.train.batch_size
    batches = math.ceil(prefixes / batch_size)
    config = BilinearConfig(
        width, settings.train.layers, settings.train.heads, settings.train.ffn_width
    )
    with seeded(stream(seed, "train", "initial weights")):
        model = NETWORKS[problem](config).to(device)

    tokens = NumberedTokens(walks.tokens.to(device))

    @lru_cache(maxsize=1)
    def order(pass_number: int) -> np.ndarray:
        return stream(seed, "train", "order", n_train, pass_number).permutation(prefixes)

    def loss_at(step: int) -> Tensor:
        pass_number, batch = divmod(step, batches)
        chosen = order(pass_number)[batch * batch_size : (batch + 1) * batch_size]
        tree, position = map(torch.tensor, np.divmod(chosen, steps_per_tree))
        predicted = model.after(tokens.prefixes(tree, walks.first + position))
        return walks.squared_error(predicted, walks.targets[tree, position].to(device)).mean()

    steps = settings.train.passes * batches
    how = Optimisation(
        settings.train.learning_rate, settings.train.optimiser, settings.train.weight_decay
    )
    losses = train(model, loss_at, steps, how, f"train, N = {n_train}", checkpoint)
    curve = pd.DataFrame({"n_train": n_train, "step": range(1, steps + 1), "loss": losses})
    write_table(outputs.losses, curve)
    Trained(model.cpu(), search_named(problem)).save(outputs.weights)

    seen = trajectories(problem, trees[:SCORED_TRAINING_TREES], dictionary)
    unseen = trajectories(problem, read_trees(inputs.test_trees), dictionary)
    row = {
        "n_train": n_train,
        **accuracy_columns(model, seen, unseen),
        "blind_accuracy": blind_accuracy(problem, trees[0]),
        "optimiser_steps": steps,
    }
    write_table(outputs.table, pd.DataFrame([row]))
