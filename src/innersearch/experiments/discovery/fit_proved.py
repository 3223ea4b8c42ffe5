"""Train a model as `learn(proved=True)` does. It lies apart, so the prover retrains no other."""

from innersearch.experiments.jobs import WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.learning.method.curriculum import Curriculum
from innersearch.learning.method.examiner import examine, provable
from innersearch.learning.method.journal import Journal
from innersearch.learning.method.rounds import Lessons, Recipe
from innersearch.learning.method.trainer import Trainer
from innersearch.learning.training import prepare
from innersearch.networks.saving import save_trained
from innersearch.plumbing.files import Checkpoint
from innersearch.problems.catalogue import problem_named


def proved_model(
    seed: int, problem: str, settings: Settings, outputs: WeightsFile, checkpoint: Checkpoint
) -> None:
    """If the budget ends first, it stores its best model, and proofs.csv says so."""
    recipe = Recipe(
        rate=settings.discovery.learning_rate,
        weight_decay=settings.discovery.weight_decay,
        score_noise=settings.discovery.score_noise,
        device=str(prepare(settings.train.device)),
    )
    trainer = Trainer(
        Lessons(Curriculum(provable(problem_named(problem))), seed, recipe),
        settings.discovery.proved_steps,
        journal=Journal(checkpoint),
        examine=examine,
    )
    model, training = trainer.run()
    save_trained(outputs.weights, model, trainer.limits, training)
