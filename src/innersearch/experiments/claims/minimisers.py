"""Sections 4 and 5 as stated: models of the class, the squared loss and N drawn trajectories."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from innersearch.evaluation.risk import Predictions, rate, success_bound, tree_by_tree
from innersearch.experiments.claims.population import (
    COHERENCE,
    DIMENSION,
    GAP,
    NODES,
    Population,
    population,
)
from innersearch.experiments.schema import Settings
from innersearch.networks.distinct import Conditions, DistinctTokens, every_step, predict
from innersearch.networks.expansion import expand
from innersearch.networks.tied import TiedConfig, TiedNetwork
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.tokens.problems import PAPER, problem_named
from innersearch.training.loop import Optimisation, prepare, seeded, train
from innersearch.training.trajectories import Chosen, Trajectories
from innersearch.transformer.engine import Engine

TREES_IN_BATCH = 8
PREFIXES_OF_A_TREE = 4
MOST_STARTS = 3
FITTED = 1e-3  # training starts anew while the training risk is above this
OPTIMISATION = Optimisation(rate=0.01, weight_decay=0.2)
SNAPSHOTS = [0, 1 / 32, 1 / 8]  # shares of the training after which the first set's model is kept


class Outputs(NamedTuple):
    table: Path
    checks: Path


def minimise(
    model: TiedNetwork,
    walks: Trajectories,
    seen: np.ndarray,
    steps: int,
    rng: np.random.Generator,
) -> dict[int, TiedNetwork]:
    """Train the model, and return its snapshots and its final state by their numbers of steps.

    Each tree that was `seen` is met equally often. The least risk is zero, so that leaves the
    minimisers as they are, and a tree that was drawn once is fitted as well as a common one.
    """
    device = model.vectors_in.weight.device
    distinct = DistinctTokens(walks.tokens)
    kept = {}
    lengths = walks.predictions.numpy()

    def loss_at(step: int) -> Tensor:
        if step in (int(share * steps) for share in SNAPSHOTS):
            kept[step] = deepcopy(model).cpu()
        trees = np.resize(rng.permutation(seen), TREES_IN_BATCH)
        places = rng.integers(lengths[trees, None], size=(TREES_IN_BATCH, PREFIXES_OF_A_TREE))
        batch = distinct.batch(torch.tensor(trees), walks.first + torch.tensor(places))
        predicted = predict(model, batch.to(device), Conditions(factor=1)).flatten(0, 1)
        chosen = Chosen(
            torch.tensor(trees.repeat(PREFIXES_OF_A_TREE)), torch.tensor(places.ravel())
        )
        return walks.squares(predicted, chosen).mean()

    train(model, loss_at, steps, OPTIMISATION, f"minimiser, {walks.problem.name}")
    return kept | {steps: model.cpu()}


def best_start(
    config: TiedConfig,
    walks: Trajectories,
    drawn: np.ndarray,
    steps: int,
    device: torch.device,
    rng: np.random.Generator,
) -> tuple[dict[int, TiedNetwork], int]:
    """Train from new weights until a model fits its trees, at most `MOST_STARTS` times.

    Return the snapshots of the start with the least training risk, and the number of starts.
    """
    starts = []
    for _ in range(MOST_STARTS):
        with seeded(rng):
            model = TiedNetwork(config).to(device)
        models = minimise(model, walks, np.unique(drawn), steps, rng)
        training_risk = predictions(model, walks).losses()[drawn].mean()
        starts.append((training_risk, models))
        if training_risk <= FITTED:
            break
    _, best_models = min(starts, key=lambda start: start[0])
    return best_models, len(starts)


def predictions(model: TiedNetwork, walks: Trajectories) -> Predictions:
    return Predictions(walks, every_step(model, walks.tokens, walks.first))


def checked(model: TiedNetwork, of: Population) -> dict[str, Any]:
    """Check the steps of Theorem 5.1's proof on every tree of the population."""
    engine = Engine(expand(model, of.walks.problem.layout))
    return tree_by_tree(engine, predictions(model, of.walks), of.weights)


def risks(model: TiedNetwork, of: Population, drawn: np.ndarray) -> dict[str, Any]:
    """Return a model's risks on the `drawn` trees and on the population, beside the rate."""
    problem = of.walks.problem
    predicted = predictions(model, of.walks)
    losses = predicted.losses()  # [tree]
    return {
        "train_risk": losses[drawn].mean(),
        "risk": losses @ of.weights,
        "control_risk": predicted.losses(PAPER[problem.name].control) @ of.weights,
        "trees": len(losses),
        "zero_risk": Predictions(of.walks, 0 * predicted.outputs).losses() @ of.weights,
        "risk_rate": rate(problem, len(drawn), magnitude=2 + GAP, coherence=COHERENCE),
        "unseen_weight": np.delete(of.weights, drawn).sum(),
    }


def minimiser_row(
    seed: int, problem: str, n_train: int, settings: Settings, outputs: Outputs
) -> None:
    """Train a model on each training set of N trees, and write their risks and checks."""
    device = prepare(settings.train.device)
    record = problem_named(problem)
    tokens = record.tokens(NODES, DIMENSION)
    steps = settings.claims.minimiser_steps
    config = replace(
        TiedConfig.for_token(tokens.parts(), record.layers, record.heads), sharpening=1
    )
    everyone = population(tokens, seed, settings.claims.minimiser_trees)
    rows = []
    checks = []
    for index in range(settings.claims.minimiser_sets):
        rng = stream(seed, "minimisers", problem, n_train, index)
        drawn = rng.choice(len(everyone.weights), n_train, p=everyone.weights)
        models, starts = best_start(config, everyone.walks, drawn, steps, device, rng)
        names: dict[str, Any] = {"problem": problem, "n_train": n_train, "set": index}
        row = names | risks(models[steps], everyone, drawn) | {"starts": starts}
        if PAPER[problem].in_section_5:
            checked_steps = list(models) if index == 0 else [steps]
            for step in checked_steps:
                checks.append(names | {"steps": step} | checked(models[step], everyone))
            row["walk_success"] = 1 - checks[-1]["failure"]
            row["success_bound"] = success_bound(row["control_risk"])
        rows.append(row)
    write_table(outputs.table, pd.DataFrame(rows))
    write_table(outputs.checks, pd.DataFrame(checks or {"problem": []}))
