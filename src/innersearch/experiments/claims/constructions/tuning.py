"""Proposition B.18: tune each head's temperature, beside the tail bound and the O(1/t) rate."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from scipy import special

from innersearch.experiments.claims.constructions.oracles import Selection, selections
from innersearch.experiments.claims.constructions.samples import (
    BRANCHING,
    PAPER_POLICIES,
    controller_for,
    instances,
)
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.learning.temperatures import SourceSelection
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.problems.controller import Controller
from innersearch.problems.policy import Policy
from innersearch.results.tables import write_table

TREES, NODES = 12, 12
WARM_START_TAIL = 0.5  # ζ


def head_uses(kind: type[Policy], seed: int) -> tuple[Policy, dict[str, list[Selection]]]:
    rng = stream(seed, "tuning", kind.name)
    base = controller_for(kind, NODES, rng)
    controller = Controller(replace(base.policy, reward_bound=BRANCHING - 1), base.dictionary)
    uses = defaultdict(list)
    for tree, instance in islice(instances(controller.policy, rng, ranks=True), TREES):
        for use in selections(controller, tree, instance):
            uses[use.head].append(use)
    return controller.policy, uses


def payload_columns(uses: list[Selection], temperature: float, loss: float) -> dict[str, float]:
    """The mean squared error of what the head transports, beside B.4's bound D² × the loss."""
    errors, diameter = [], 0.0
    for use in uses:
        deviations = use.values - use.values[use.oracle][0]
        errors.append(np.square(special.softmax(temperature * use.scores) @ deviations).sum())
        diameter = max(diameter, np.linalg.norm(deviations, axis=1).max())
    return {"payload_error": float(np.mean(errors)), "payload_bound": diameter**2 * loss}


def tune(uses: list[Selection], margin: float, sources: int, steps: int) -> pd.DataFrame:
    """The bounds use the paper's `margin`, and not the measured one."""
    loss = SourceSelection([use.scores for use in uses], [use.oracle for use in uses])
    start = math.log(sources / WARM_START_TAIL) / margin
    rate = loss.step_size * (margin * (1 - WARM_START_TAIL)) ** 2 / 2
    logged = {0, *np.geomspace(1, steps, 21).round().astype(int).tolist()}
    return pd.DataFrame(
        {
            "step": step,
            "temperature": temperature,
            "loss": loss.loss(temperature),
            "loss_bound": loss.loss(start) / (1 + rate * step * loss.loss(start)),
            "tail": loss.tails(temperature).max(),
            "tail_bound": sources * math.exp(-margin * temperature),
            "margin": loss.margin,
            "paper_margin": margin,
            **payload_columns(uses, temperature, loss.loss(temperature)),
        }
        for step, temperature in enumerate(islice(loss.descend(start), steps + 1))
        if step in logged
    )


def tuning(seed: int, steps: int) -> pd.DataFrame:
    parts = {}
    for kind in progress(PAPER_POLICIES, "tuning"):
        policy, uses = head_uses(kind, seed)
        for name, head in policy.named_heads().items():
            parts[kind.name, name] = tune(uses[name], head.margin, policy.max_tokens, steps)
    table = pd.concat(parts, names=["problem", "head"]).reset_index(["problem", "head"])
    return table.sort_values(["problem", "head", "step"])


def tuning_table(seed: int, settings: Settings, outputs: TableFile) -> None:
    write_table(outputs.table, tuning(seed, settings.claims.tuning_steps))
