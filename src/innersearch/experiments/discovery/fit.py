"""Train a tied model from random weights. Its only supervision is the teacher's next token."""

import math

import pandas as pd
from torch import Tensor

from innersearch.experiments.discovery.curriculum import DIMENSION, LAST_NODES, Curriculum
from innersearch.experiments.jobs import WeightsAndTable, of_problem
from innersearch.experiments.schema import Settings
from innersearch.learning.training import Optimisation, prepare, seeded, train
from innersearch.networks.saving import TrainedFor, save_trained
from innersearch.networks.tied import TiedConfig, TiedController
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.randomness import stream
from innersearch.problems.catalogue import problem_named
from innersearch.results.tables import write_table

PREFIXES_IN_BATCH = 64
LOGIT_SCALE = 4  # so that a symbol of its natural size is already a confident answer
LEAST_FACTOR, MOST_FACTOR = 1 / 2, 2  # on the scores, drawn anew for each batch
STEPS_IN_A_ROW = 100  # of the table of losses


def discovered_model(
    seed: int, problem: str, settings: Settings, outputs: WeightsAndTable, checkpoint: Checkpoint
) -> None:
    record, steps = problem_named(problem), of_problem(settings.discovery, problem, "steps")
    device, curriculum = prepare(settings.train.device), Curriculum(record, seed, steps)
    noise = settings.discovery.score_noise
    how = Optimisation(
        settings.discovery.learning_rate, weight_decay=settings.discovery.weight_decay
    )
    config = TiedConfig.for_token(
        record.tokens(LAST_NODES, DIMENSION).parts(), record.layers, record.heads
    )
    with seeded(stream(seed, "discovery", problem, "weights")):
        model = TiedController(config).to(device)

        def loss_at(step: int) -> Tensor:
            rng = stream(seed, "discovery", problem, "batch", step)
            walks = curriculum.pool(step, rng)
            chosen = walks.choose(PREFIXES_IN_BATCH, step, rng)
            tokens, lengths = walks.tokens[chosen.walks], walks.first + chosen.steps
            factor = math.exp(rng.uniform(math.log(LEAST_FACTOR), math.log(MOST_FACTOR)))
            predicted = model(tokens.to(device), lengths.to(device), factor, noise)
            on_symbols = walks.cross_entropy(LOGIT_SCALE * predicted, chosen)
            return on_symbols + walks.squares(predicted, chosen, walks.not_symbolic).mean()

        losses = train(model, loss_at, steps, how, f"discovery, {problem}", checkpoint)
    limits = TrainedFor(LAST_NODES, record.max_children, problem)
    save_trained(outputs.weights, model.cpu(), limits)
    curve = pd.DataFrame({"step": range(1, len(losses) + 1), "loss": losses})
    rows = curve.groupby(curve.index // STEPS_IN_A_ROW).agg({"step": "max", "loss": "mean"})
    write_table(outputs.table, rows.assign(problem=problem)[["problem", "step", "loss"]])
