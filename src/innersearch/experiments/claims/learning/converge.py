"""A learning curve that measures sample size: masked training, equally long for every N."""

import pandas as pd
from torch import Tensor

from innersearch.experiments.jobs import WeightsAndTable
from innersearch.experiments.schema import Settings
from innersearch.experiments.train.scoring import TrainingFiles, accuracy_columns, dfs_trajectories
from innersearch.experiments.trees.files import read_dictionary, read_trees
from innersearch.learning.training import Optimisation, prepare, seeded, train
from innersearch.networks.bilinear import BilinearConfig, BilinearController
from innersearch.networks.saving import save_trained
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.randomness import stream
from innersearch.results.tables import write_table

TREES_IN_BATCH = 8


def converge_model(
    seed: int,
    n_train: int,
    settings: Settings,
    inputs: TrainingFiles,
    outputs: WeightsAndTable,
    checkpoint: Checkpoint,
) -> None:
    device = prepare(settings.train.device)
    dictionary = read_dictionary(inputs.dictionary)
    seen = dfs_trajectories(read_trees(inputs.trees), dictionary)
    unseen = dfs_trajectories(read_trees(inputs.test_trees), dictionary)
    config = BilinearConfig(
        seen.problem.layout.width,
        settings.train.layers,
        settings.train.heads,
        settings.train.ffn_width,
        masked=True,
    )
    with seeded(stream(seed, "converge", "initial weights")):
        model = BilinearController(config).to(device)

    def loss_at(step: int) -> Tensor:
        chosen = stream(seed, "converge", n_train, step).permutation(n_train)[:TREES_IN_BATCH]
        predicted = model.every_step(seen.tokens[chosen].to(device), seen.first)
        return seen.squared_error(predicted, seen.targets[chosen].to(device)).mean()

    steps = settings.claims.training_steps
    how = Optimisation(
        settings.train.learning_rate, settings.train.optimiser, settings.train.weight_decay
    )
    train(model, loss_at, steps, how, f"converge, N = {n_train}", checkpoint)
    save_trained(outputs.weights, model.cpu())
    row = {"n_train": n_train, **accuracy_columns(model, seen, unseen), "optimiser_steps": steps}
    write_table(outputs.table, pd.DataFrame([row]))
