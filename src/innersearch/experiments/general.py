"""Train on ever new small trees and dictionaries: the general controller, or an ordinary one."""

import math
from pathlib import Path

from torch import Tensor

from innersearch.files import Checkpoint
from innersearch.learning.controller import BilinearController
from innersearch.learning.episodes import Episodes, token_format
from innersearch.learning.general import GeneralController
from innersearch.learning.learned import Learned
from innersearch.learning.training import prepare, seeded, train
from innersearch.learning.weights import TrainedFor, save_trained
from innersearch.pipeline.job import run_job
from innersearch.randomness import stream
from innersearch.search.codes import scrambled_code
from innersearch.search.shapes import MAX_TRAINING_NODES, mixed_trees

DIMENSION, TREES_IN_BATCH = 16, 16
GROWTH_SHARE = 0.3  # of the steps, over which trees grow from 6 nodes to their full size
SMALLEST = 10  # once they have grown that far; wide families need room


def batch(seed: int, step: int, steps: int, max_children: int) -> Episodes:
    rng = stream(seed, "generalisation", "train", step)
    grown = 6 + int((MAX_TRAINING_NODES - 6) * step / steps / GROWTH_SHARE)
    largest = min(grown, MAX_TRAINING_NODES)
    nodes = int(rng.integers(min(SMALLEST, largest), largest + 1))
    trees = mixed_trees(TREES_IN_BATCH, nodes, max_children, rng)
    return Episodes(trees, [scrambled_code(nodes, DIMENSION, rng) for _ in trees])


def main(
    seed: int,
    max_children: int,
    learning_rate: float,
    device: str,
    weights: Path,
    checkpoint: Checkpoint,
    steps: int = 0,
    layers: int = 0,
    heads: int = 0,
    score_noise: float = 0,
    ordinary_steps: int = 0,
) -> None:
    """A rule gives `ordinary_steps`, or else the general controller's settings."""
    place, total = prepare(device), ordinary_steps or steps
    with seeded(stream(seed, "generalisation", weights.stem)):
        model: Learned
        if ordinary_steps:
            width = token_format(MAX_TRAINING_NODES, DIMENSION).layout.width
            model = BilinearController(width, layers=4, heads=3, ffn_width=256, masked=True)
        else:
            model = GeneralController(layers, heads, vectors=8, scalars=32, ffn_width=64)

        def loss_at(step: int) -> Tensor:
            if isinstance(model, GeneralController):
                factor = math.exp2(stream(seed, "generalisation", "factor", step).uniform(-1, 1))
                model.score_factor, model.score_noise = factor, score_noise
            return batch(seed, step, total, max_children).loss(model)

        train(model.to(place), loss_at, total, learning_rate, weights.stem, checkpoint)
    save_trained(weights, model, TrainedFor(MAX_TRAINING_NODES, max_children))


if __name__ == "__main__":
    run_job(main)
