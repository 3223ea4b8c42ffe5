"""Train a language model as `learn(causal=True, proved=True)` does."""

from innersearch.experiments.discovery.hyperparameters import hyperparameters
from innersearch.experiments.jobs import WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.language.margins import RoundsOnMargins
from innersearch.language.trees import PromptTrees
from innersearch.networks.saving import Trained
from innersearch.plumbing.files import Checkpoint
from innersearch.training.journal import Journal
from innersearch.training.trainer import Trainer
from innersearch.trees.search import Search
from innersearch.trees.specs import search_of

# By the names in their files. The rules list the same names.
SEARCHES = {"dfs": Search(), "greedy": Search(backtracks=False), "dfs-to-nine": Search(goals=[9])}


def proved_llama(
    seed: int, problem: str, settings: Settings, outputs: WeightsFile, checkpoint: Checkpoint
) -> None:
    """Store the proved model or, if the budget ends first, the best one. proofs.csv says which."""
    search = search_of(SEARCHES[problem])
    rounds = RoundsOnMargins(PromptTrees(search), seed, hyperparameters(settings))
    trainer = Trainer(rounds, settings.discovery.proved_steps, journal=Journal(checkpoint))
    network, training = trainer.run()
    Trained(network, search, rounds.limits, training).save(outputs.weights)
