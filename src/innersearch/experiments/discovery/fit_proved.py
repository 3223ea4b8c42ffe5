"""Train a model as `learn(proved=True)` does.

This job has a module of its own, so that an edit to the prover retrains no other model.
"""

from innersearch.experiments.discovery.hyperparameters import hyperparameters
from innersearch.experiments.jobs import WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.networks.saving import Trained
from innersearch.plumbing.files import Checkpoint
from innersearch.tokens.problems import problem_named
from innersearch.training.journal import Journal
from innersearch.training.towards_proof import ProvableRounds, provable
from innersearch.training.trainer import Trainer
from innersearch.training.trees import TrainingTrees
from innersearch.trees.specs import search_named


def proved_model(
    seed: int, problem: str, settings: Settings, outputs: WeightsFile, checkpoint: Checkpoint
) -> None:
    """Train one problem's model until it is proved, and write its weights.

    If the steps run out first, the best model is saved, and proofs.csv says so.
    """
    trees = TrainingTrees(provable(problem_named(problem)))
    rounds = ProvableRounds(trees, seed, hyperparameters(settings))
    trainer = Trainer(rounds, settings.discovery.proved_steps, journal=Journal(checkpoint))
    network, training = trainer.run()
    search = search_named(rounds.limits.problem)
    Trained(network, search, rounds.limits, training).save(outputs.weights)
