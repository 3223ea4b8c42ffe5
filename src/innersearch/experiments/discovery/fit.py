"""Train a model as `learn` does, with the workflow's settings, device and checkpoint."""

from innersearch.experiments.jobs import WeightsAndTable, of_problem
from innersearch.experiments.schema import Settings
from innersearch.learning.method.curriculum import Curriculum
from innersearch.learning.method.journal import Journal
from innersearch.learning.method.rounds import Lessons, Recipe
from innersearch.learning.method.trainer import Trainer
from innersearch.learning.training import prepare
from innersearch.networks.saving import save_trained
from innersearch.plumbing.files import Checkpoint
from innersearch.problems.catalogue import problem_named
from innersearch.results.tables import write_table


def discovered_model(
    seed: int, problem: str, settings: Settings, outputs: WeightsAndTable, checkpoint: Checkpoint
) -> None:
    recipe = Recipe(
        rate=settings.discovery.learning_rate,
        weight_decay=settings.discovery.weight_decay,
        score_noise=settings.discovery.score_noise,
        device=str(prepare(settings.train.device)),
    )
    trainer = Trainer(
        Lessons(Curriculum(problem_named(problem)), seed, recipe),
        of_problem(settings.discovery, problem, "steps"),
        journal=Journal(checkpoint),
    )
    model, training = trainer.run()
    save_trained(outputs.weights, model, trainer.limits, training)
    losses = training.losses.assign(problem=problem)
    write_table(outputs.table, losses[["problem", "step", "loss", "attempt", "phase"]])
