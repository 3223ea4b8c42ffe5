"""Train a model as `learn` does, with the workflow's settings, device and checkpoint."""

from innersearch.experiments.jobs import WeightsAndTable, of_problem
from innersearch.experiments.schema import Settings
from innersearch.networks.saving import Trained
from innersearch.plumbing.files import Checkpoint
from innersearch.tables.files import write_table
from innersearch.tokens.problems import problem_named
from innersearch.training.journal import Journal
from innersearch.training.loop import prepare
from innersearch.training.rounds import Hyperparameters
from innersearch.training.tied_rounds import TiedRounds
from innersearch.training.trainer import Trainer
from innersearch.training.trees import TrainingTrees


def discovered_model(
    seed: int, problem: str, settings: Settings, outputs: WeightsAndTable, checkpoint: Checkpoint
) -> None:
    """Train one problem's model, and write its weights and its losses."""
    hyperparameters = Hyperparameters(
        rate=settings.discovery.learning_rate,
        weight_decay=settings.discovery.weight_decay,
        score_noise=settings.discovery.score_noise,
        device=str(prepare(settings.train.device)),
    )
    record = problem_named(problem)
    rounds = TiedRounds(TrainingTrees(record), seed, hyperparameters)
    steps = of_problem(settings.discovery, problem, "steps")
    network, training = Trainer(rounds, steps, journal=Journal(checkpoint)).run()
    Trained(network, record.search, rounds.limits, training).save(outputs.weights)
    losses = training.losses.assign(problem=problem)
    write_table(outputs.table, losses[["problem", "step", "loss", "attempt", "phase"]])
