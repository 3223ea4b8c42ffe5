"""Sections 4 and 5 as stated: a model of the class, the squared loss and N fixed trajectories."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from innersearch.experiments.claims.learning.rollouts import ROUNDING_RADIUS_SQUARED
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.learning.tied import problems
from innersearch.learning.tied.expansion import expand
from innersearch.learning.tied.model import TiedController
from innersearch.learning.training import Optimisation, prepare, seeded, train
from innersearch.learning.trajectories import Chosen, Trajectories
from innersearch.model.engine import Engine
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.randomness import stream
from innersearch.problems.formats.format import TokenFormat
from innersearch.problems.rollout import rollout
from innersearch.results.intervals import mean_columns, share_columns
from innersearch.results.tables import write_table
from innersearch.search.codes import scrambled_code
from innersearch.search.shapes import mixed_trees, with_real_rewards

NODES, MAX_CHILDREN, GAP, DIMENSION, COHERENCE = 7, 3, 0.5, 16, 0.25
PREFIXES_IN_BATCH, PREFIXES_AT_ONCE = 64, 512
OPTIMISATION = Optimisation(rate=0.01, weight_decay=0.02)
CONTROL = {  # section 5's discrete blocks, and their like in Problem III
    "greedy": ["child"],
    "dfs": ["parent", "current", "is_memory", "is_state"],
    "implicit": ["parent", "current", "child", "phase", "returning", "one"],
}


def sample(problem: TokenFormat, count: int, seed: int, purpose: str) -> Trajectories:
    """Independent instances, so that a larger sample contains a smaller one."""
    instances = []
    for index in range(count):
        rng = stream(seed, "minimisers", purpose, index)
        shapes = mixed_trees(3, NODES, MAX_CHILDREN, rng)  # one of each kind
        tree = with_real_rewards(shapes[rng.integers(len(shapes))], GAP, rng)
        instances.append(problems.instance(problem, tree, rng))
    dictionary = scrambled_code(NODES, DIMENSION, stream(seed, "minimisers", "dictionary"))
    return Trajectories(problem, instances, dictionary)


def predict(model: TiedController, walks: Trajectories, chosen: Chosen) -> Tensor:
    device = model.vectors_in.weight.device
    return model(walks.tokens[chosen.walks].to(device), (walks.first + chosen.steps).to(device))


@torch.no_grad()
def losses(model: TiedController, walks: Trajectories, registers: Sequence[str] = ()) -> np.ndarray:
    """Section 2.3's loss of each walk: the sum over its steps."""
    sums = np.zeros(len(walks))
    for part in zip(*(each.split(PREFIXES_AT_ONCE) for each in walks.all_predictions), strict=True):
        chosen = Chosen(*part)
        squares = walks.squares(predict(model, walks, chosen), chosen, registers)
        np.add.at(sums, chosen.walks.numpy(), squares.numpy())
    return sums


def rate(problem: str, n_train: int) -> float:
    """Section 4.2's, without its hidden factors and its confidence term. R and Z are 1."""
    length, magnitude, width = NODES, 2 + GAP, math.log(NODES + 2) / COHERENCE**2
    if problem == "implicit":
        length, magnitude = (problems.BRANCHING + 2) * NODES, magnitude + 1
        width += problems.BRANCHING
    power = 6 if problem == "greedy" else 8
    return length * magnitude**power * min(width / n_train**0.5, width**2 / n_train)


def measure(model: TiedController, unseen: Trajectories, others: Trajectories) -> dict[str, Any]:
    """The risk on one sample, and the expanded model's closed loop on another."""
    problem = unseen.problem
    control_risk = losses(model, unseen, CONTROL[problem.name]).mean()
    engine = Engine(expand(model, problem.layout))
    runs = (
        # The paper's event of success ends with the teacher's steps, and asks for no stop.
        rollout(
            problem, dictionary, engine.decoder(), instance, project=True, step_limit=len(steps)
        )
        for instance, dictionary, steps in zip(
            others.instances, others.dictionaries, others.steps, strict=True
        )
    )
    return {
        **mean_columns("risk", losses(model, unseen)),
        "control_risk": control_risk,
        **share_columns("walk_success", [run.first_wrong is None for run in runs]),
        "success_bound": 1 - 2 * control_risk / ROUNDING_RADIUS_SQUARED,
        "trees": len(others),
        "zero_risk": unseen.targets.double().square().sum().item() / len(unseen) / 2,
    }


def minimiser_row(
    seed: int,
    problem: str,
    n_train: int,
    settings: Settings,
    outputs: TableFile,
    checkpoint: Checkpoint,
) -> None:
    device = prepare(settings.train.device)
    tokens = problems.token_format(problem, NODES, DIMENSION)
    seen = sample(tokens, n_train, seed, "train")
    with seeded(stream(seed, "minimisers", problem, "weights")):
        model = TiedController(problems.architecture(tokens)).to(device)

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
        "train_risk": losses(model, seen).mean(),
        **measure(model, unseen, others),
        "risk_rate": rate(problem, n_train),
    }
    write_table(outputs.table, pd.DataFrame([row]))
