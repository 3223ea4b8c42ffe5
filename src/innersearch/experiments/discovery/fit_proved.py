"""Train a model as `learn(proved=True)` does.

This job has a module of its own, so that an edit to the prover retrains no other model.
"""

from innersearch.experiments.jobs import WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.networks.saving import Trained
from innersearch.plumbing.files import Checkpoint
from innersearch.tokens.problems import problem_named
from innersearch.training.journal import Journal
from innersearch.training.loop import prepare
from innersearch.training.rounds import Hyperparameters, Rounds
from innersearch.training.towards_proof import ProvableRounds, provable
from innersearch.training.trainer import Trainer
from innersearch.training.trees import TrainingTrees
from innersearch.trees.specs import search_named


def proved_model(
    seed: int, problem: str, settings: Settings, outputs: WeightsFile, checkpoint: Checkpoint
) -> None:
    """Train one problem's model until it is proved, and write its weights."""
    trees = TrainingTrees(provable(problem_named(problem)))
    _fit(ProvableRounds(trees, seed, _hyperparameters(settings)), settings, outputs, checkpoint)


def _hyperparameters(settings: Settings) -> Hyperparameters:
    return Hyperparameters(
        rate=settings.discovery.learning_rate,
        weight_decay=settings.discovery.weight_decay,
        score_noise=settings.discovery.score_noise,
        device=str(prepare(settings.train.device)),
    )


def _fit(rounds: Rounds, settings: Settings, outputs: WeightsFile, checkpoint: Checkpoint) -> None:
    """Train and save a model.

    If the steps run out first, the best model is saved, and proofs.csv says so.
    """
    trainer = Trainer(rounds, settings.discovery.proved_steps, journal=Journal(checkpoint))
    network, training = trainer.run()
    search = search_named(rounds.limits.problem)
    Trained(network, search, rounds.limits, training).save(outputs.weights)
