"""Sections 4 and 5 as stated: a model of the class, the squared loss and N fixed trajectories."""

import pandas as pd
import torch
from torch import Tensor

from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.learning.training import Optimisation, prepare, seeded, train
from innersearch.learning.trajectories import Chosen, Trajectories
from innersearch.measuring.risk import Predictions, rate, risk_columns
from innersearch.model.engine import Engine
from innersearch.networks.expansion import expand
from innersearch.networks.tied import TiedConfig, TiedController
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.randomness import stream
from innersearch.problems.catalogue import problem_named
from innersearch.problems.formats.format import TokenFormat
from innersearch.results.tables import write_table
from innersearch.search.codes import scrambled_code
from innersearch.search.sampling import TreeClass
from innersearch.search.shapes import mixed_trees

NODES, MAX_CHILDREN, GAP, DIMENSION, COHERENCE = 7, 3, 0.5, 16, 0.25
PREFIXES_IN_BATCH, PREFIXES_AT_ONCE = 64, 512
OPTIMISATION = Optimisation(rate=0.01, weight_decay=0.02)


def sample(problem: TokenFormat, count: int, seed: int, purpose: str) -> Trajectories:
    """Independent instances, so that a larger sample contains a smaller one."""
    instances = []
    for index in range(count):
        rng = stream(seed, "minimisers", purpose, index)
        shapes = mixed_trees(3, NODES, MAX_CHILDREN, rng)  # one of each kind
        tree = TreeClass(MAX_CHILDREN, GAP).with_uniform_rewards(
            shapes[rng.integers(len(shapes))], rng
        )
        instances.append(problem.instance_for(tree, rng))
    dictionary = scrambled_code(NODES, DIMENSION, stream(seed, "minimisers", "dictionary"))
    return Trajectories(problem, instances, dictionary)


def predict(model: TiedController, walks: Trajectories, chosen: Chosen) -> Tensor:
    device = model.vectors_in.weight.device
    return model(walks.tokens[chosen.walks].to(device), (walks.first + chosen.steps).to(device))


@torch.no_grad()
def predictions(model: TiedController, walks: Trajectories) -> Predictions:
    parts = zip(*(each.split(PREFIXES_AT_ONCE) for each in walks.all_predictions), strict=True)
    batches = [Chosen(*part) for part in parts]
    return Predictions(walks, [(chosen, predict(model, walks, chosen)) for chosen in batches])


def minimiser_row(
    seed: int,
    problem: str,
    n_train: int,
    settings: Settings,
    outputs: TableFile,
    checkpoint: Checkpoint,
) -> None:
    device = prepare(settings.train.device)
    record = problem_named(problem)
    tokens = record.tokens(NODES, DIMENSION)
    config = TiedConfig.for_token(tokens.parts(), record.layers, record.heads)
    seen = sample(tokens, n_train, seed, "train")
    with seeded(stream(seed, "minimisers", problem, "weights")):
        model = TiedController(config).to(device)

    def loss_at(step: int) -> Tensor:
        rng = stream(seed, "minimisers", problem, n_train, step)
        chosen = seen.choose(PREFIXES_IN_BATCH, step, rng)
        return seen.squares(predict(model, seen, chosen), chosen).mean()

    steps = settings.claims.minimiser_steps
    train(model, loss_at, steps, OPTIMISATION, f"minimiser, {problem}, N = {n_train}", checkpoint)
    model.cpu()
    unseen, others = (
        sample(tokens, settings.claims.minimiser_trees, seed, purpose)
        for purpose in ("risk", "walks")
    )
    row = {
        "problem": problem,
        "n_train": n_train,
        "train_risk": predictions(model, seen).losses().mean(),
        **risk_columns(Engine(expand(model, tokens.layout)), predictions(model, unseen), others),
        "risk_rate": rate(tokens, n_train, magnitude=2 + GAP, coherence=COHERENCE),
    }
    write_table(outputs.table, pd.DataFrame([row]))
