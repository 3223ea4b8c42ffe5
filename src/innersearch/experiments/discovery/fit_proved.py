"""Train a model as `learn(proved=True)` does. It lies apart, so the prover retrains no other."""

from innersearch.experiments.jobs import WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.networks.saving import save_trained
from innersearch.plumbing.files import Checkpoint
from innersearch.tokens.problems import problem_named
from innersearch.training.journal import Journal
from innersearch.training.loop import prepare
from innersearch.training.rounds import Hyperparameters, Rounds
from innersearch.training.towards_proof import check_proof, provable
from innersearch.training.trainer import Trainer
from innersearch.training.trees import TrainingTrees


def proved_model(
    seed: int, problem: str, settings: Settings, outputs: WeightsFile, checkpoint: Checkpoint
) -> None:
    """If the budget ends first, it stores its best model, and proofs.csv says so."""
    hyperparameters = Hyperparameters(
        rate=settings.discovery.learning_rate,
        weight_decay=settings.discovery.weight_decay,
        score_noise=settings.discovery.score_noise,
        device=str(prepare(settings.train.device)),
    )
    trainer = Trainer(
        Rounds(TrainingTrees(provable(problem_named(problem))), seed, hyperparameters),
        settings.discovery.proved_steps,
        journal=Journal(checkpoint),
        check_proof=check_proof,
    )
    model, training = trainer.run()
    save_trained(outputs.weights, model, trainer.limits, training)
