"""Train on ever new small trees and dictionaries: the general controller, or an ordinary one."""

import math

from torch import Tensor

from innersearch.experiments.jobs import WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.networks.bilinear import BilinearConfig, BilinearNetwork
from innersearch.networks.general import GeneralConfig, GeneralNetwork
from innersearch.networks.saving import TrainedFor, save_trained
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.randomness import stream
from innersearch.tokens.explicit import DfsFormat
from innersearch.training.loop import Optimisation, prepare, seeded, train
from innersearch.training.trajectories import Trajectories
from innersearch.trees.codes import scrambled_code
from innersearch.trees.shapes import MAX_TRAINING_NODES, mixed_trees

DIMENSION, TREES_IN_BATCH = 16, 16
GROWTH_SHARE = 0.3  # of the steps, over which trees grow from 6 nodes to their full size
SMALLEST = 10  # once they have grown that far; wide families need room


def batch(seed: int, step: int, steps: int, max_children: int) -> Trajectories:
    rng = stream(seed, "generalisation", "train", step)
    grown = 6 + int((MAX_TRAINING_NODES - 6) * step / steps / GROWTH_SHARE)
    largest = min(grown, MAX_TRAINING_NODES)
    nodes = int(rng.integers(min(SMALLEST, largest), largest + 1))
    trees = mixed_trees(TREES_IN_BATCH, nodes, max_children, rng)
    dictionaries = [scrambled_code(nodes, DIMENSION, rng) for _ in trees]
    return Trajectories(DfsFormat(nodes=nodes, dimension=DIMENSION), trees, dictionaries, stop=True)


def general_model(
    seed: int, settings: Settings, outputs: WeightsFile, checkpoint: Checkpoint
) -> None:
    device = prepare(settings.train.device)
    steps, max_children = settings.generalisation.steps, settings.generalisation.max_children
    how = Optimisation(settings.generalisation.learning_rate)
    config = GeneralConfig(settings.generalisation.layers, settings.generalisation.heads)
    noise = settings.generalisation.score_noise
    with seeded(stream(seed, "generalisation", "general")):
        model = GeneralNetwork(config).to(device)

        def loss_at(step: int) -> Tensor:
            walks = batch(seed, step, steps, max_children)
            factor = math.exp2(stream(seed, "generalisation", "factor", step).uniform(-1, 1))
            predicted = model.every_step(walks.tokens.to(device), walks.first, factor, noise)
            return walks.cross_entropy(predicted)

        train(model, loss_at, steps, how, "general", checkpoint)
    save_trained(outputs.weights, model, TrainedFor(MAX_TRAINING_NODES, max_children))


def ordinary_model(
    seed: int, settings: Settings, outputs: WeightsFile, checkpoint: Checkpoint
) -> None:
    device = prepare(settings.train.device)
    steps = settings.generalisation.ordinary_steps
    how = Optimisation(settings.generalisation.learning_rate)
    max_children = settings.generalisation.max_children
    width = DfsFormat(nodes=MAX_TRAINING_NODES, dimension=DIMENSION).layout.width
    config = BilinearConfig(width, layers=4, heads=3, ffn_width=256, masked=True)
    with seeded(stream(seed, "generalisation", "ordinary")):
        model = BilinearNetwork(config).to(device)

    def loss_at(step: int) -> Tensor:
        walks = batch(seed, step, steps, max_children)
        return walks.cross_entropy(model.every_step(walks.tokens.to(device), walks.first))

    train(model, loss_at, steps, how, "ordinary", checkpoint)
    save_trained(outputs.weights, model, TrainedFor(MAX_TRAINING_NODES, max_children))
