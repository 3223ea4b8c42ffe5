"""Train a model as `learn` does, with the workflow's settings, device and checkpoint."""

from innersearch.experiments.discovery.hyperparameters import hyperparameters
from innersearch.experiments.jobs import WeightsAndTable, of_problem
from innersearch.experiments.schema import Settings
from innersearch.networks.saving import Trained
from innersearch.plumbing.files import Checkpoint
from innersearch.tables.files import write_table
from innersearch.tokens.problems import problem_named
from innersearch.training.journal import Journal
from innersearch.training.tied_rounds import TiedRounds
from innersearch.training.trainer import Trainer
from innersearch.training.trees import TrainingTrees


def discovered_model(
    seed: int, problem: str, settings: Settings, outputs: WeightsAndTable, checkpoint: Checkpoint
) -> None:
    """Train one problem's model, and write its weights and its losses."""
    record = problem_named(problem)
    rounds = TiedRounds(TrainingTrees(record), seed, hyperparameters(settings))
    steps = of_problem(settings.discovery, problem, "steps")
    network, training = Trainer(rounds, steps, journal=Journal(checkpoint)).run()
    Trained(network, record.search, rounds.limits, training).save(outputs.weights)
    losses = training.losses.assign(problem=problem)
    write_table(outputs.table, losses[["problem", "step", "loss", "attempt", "phase"]])
