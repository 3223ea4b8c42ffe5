"""A learning curve that measures sample size: masked training, equally long for every N."""

from pathlib import Path

import pandas as pd
from torch import Tensor

from innersearch.experiments.instances import read_dictionary, read_trees
from innersearch.files import Checkpoint
from innersearch.learning.controller import BilinearController
from innersearch.learning.examples import Examples, accuracy_columns
from innersearch.learning.training import prepare, seeded, train
from innersearch.learning.weights import save_trained
from innersearch.pipeline.job import run_job
from innersearch.randomness import stream
from innersearch.tables import write_table

TREES_IN_BATCH = 8


def main(
    seed: int,
    training_steps: int,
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
    symbols = read_dictionary(dictionary)
    seen, unseen = (Examples(read_trees(path), symbols) for path in (trees, test_trees))
    n_train, _, width = seen.targets.shape
    with seeded(stream(seed, "converge", "initial weights")):
        model = BilinearController(width, layers, heads, ffn_width, masked=True)

    def loss_at(step: int) -> Tensor:
        chosen = stream(seed, "converge", n_train, step).permutation(n_train)[:TREES_IN_BATCH]
        predicted = model.every_step(seen.tokens[chosen, :-1].to(place), seen.first)
        return seen.squared_error(predicted, seen.targets[chosen].to(place)).mean()

    train(
        model.to(place),
        loss_at,
        training_steps,
        learning_rate,
        f"converge, N = {n_train}",
        checkpoint,
    )
    save_trained(weights, model.cpu())
    row = {"n_train": n_train, **accuracy_columns(model, seen, unseen)}
    write_table(table, pd.DataFrame([row | {"optimiser_steps": training_steps}]))


if __name__ == "__main__":
    run_job(main)
