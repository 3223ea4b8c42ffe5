"""Train our language model without the proof's margins: from the teacher, or from reward alone."""

from typing import cast

import pandas as pd

from innersearch.experiments.discovery.hyperparameters import hyperparameters
from innersearch.experiments.jobs import WeightsAndTable, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.language.from_reward.mazes import Mazes
from innersearch.language.from_reward.outcomes import outcome_of
from innersearch.language.from_reward.rounds import UNTAUGHT_TREES, RewardRounds
from innersearch.language.from_reward.worths import usual_worth
from innersearch.language.model import LanguageModel
from innersearch.language.network import LanguageNetwork
from innersearch.language.rounds import LanguageRounds
from innersearch.language.trees import PromptTrees
from innersearch.networks.network import Network
from innersearch.networks.saving import Trained
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.training.journal import Journal
from innersearch.training.trainer import Trainer
from innersearch.trees.specs import DFS

WATCHED_TREES = 100
WATCHED_NODES = 12


def taught_llama(
    seed: int, settings: Settings, outputs: WeightsFile, checkpoint: Checkpoint
) -> None:
    """Store the model that `learn("dfs", causal=True)` trains."""
    rounds = LanguageRounds(PromptTrees(DFS), seed, hyperparameters(settings))
    trainer = Trainer(rounds, settings.discovery.proved_steps, journal=Journal(checkpoint))
    network, training = trainer.run()
    Trained(network, DFS, rounds.limits, training).save(outputs.weights)


def rewarded_llama(seed: int, settings: Settings, outputs: WeightsAndTable) -> None:
    """Store the model that `learn_from_reward` trains, and a table of how it walks on the way.

    The teacher judges those snapshots for the table alone, on trees that training never sees.
    """
    rng = stream(seed, "generalisation", "watched")
    trees = [UNTAUGHT_TREES.draw(WATCHED_NODES, rng, hard=True) for _ in range(WATCHED_TREES)]
    mazes = Mazes.of(trees, usual_worth)
    rounds = RewardRounds(UNTAUGHT_TREES, seed, hyperparameters(settings))
    limits = rounds.limits._replace(problem=DFS.name)
    rows = []

    def watch(step: int, network: Network) -> None:
        outcome = outcome_of(cast(LanguageNetwork, network), mazes, stream(seed, "watched names"))
        exact = (LanguageModel(Trained(network, DFS, limits)).leads(trees) > 0).mean()
        rows.append((step, WATCHED_TREES, outcome.legal, outcome.reached, exact))

    network, training = Trainer(rounds, settings.discovery.proved_steps, watch).run()
    watch(training.steps, network)
    Trained(network, DFS, limits, training).save(outputs.weights)
    table = pd.DataFrame(rows, columns=["step", "trees", "legal", "reached", "exact"])
    # A snapshot is taken before its step, so it belongs to the stretch that ends after it.
    stretches = training.losses
    places = (
        stretches["step"].searchsorted(table["step"], side="right").clip(max=len(stretches) - 1)
    )
    write_table(outputs.table, table.assign(attempt=stretches["attempt"].to_numpy()[places]))
