"""Proposition B.18: tune each head's temperature, beside the tail bound and the O(1/t) rate.

The method is Appendix B.4's gradient descent, under the source-selection loss.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from innersearch.constructions.policy import Policy
from innersearch.controller.controller import Controller
from innersearch.experiments.claims.samples import (
    BRANCHING,
    PAPER_POLICIES,
    controller_for,
    instances,
)
from innersearch.experiments.claims.wanted import wanted_sources
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.transformer.trace import Trace
from innersearch.trees.tree import Tree

TREES, NODES = 12, 12
WARM_START_TAIL = 0.5  # ζ


class SourceSelection:
    def __init__(self, scores: Sequence[np.ndarray], oracles: Sequence[np.ndarray]):
        """For each prefix: the sources' scores at temperature 1, and which of them are wanted."""
        pairs = list(zip(scores, oracles, strict=True))
        self.margin = min(s[o].min() - s[~o].max(initial=-np.inf) for s, o in pairs)  # γ
        self.spread = max(np.ptp(s) for s, _ in pairs)  # Γ
        # Scores repeat, so count how many sources of each prefix lie at each distance from its top.
        gaps = [np.round(s.max() - s, 9) for s, _ in pairs]
        self._gaps = np.unique(np.concatenate(gaps))
        counts = np.zeros((len(pairs), 2, len(self._gaps)))
        for prefix, (gap, oracle) in enumerate(zip(gaps, oracles, strict=True)):
            np.add.at(counts[prefix], (oracle.astype(int), np.searchsorted(self._gaps, gap)), 1)
        counts, repeats = np.unique(counts, axis=0, return_counts=True)
        self._counts, self._share = counts.swapaxes(0, 1).copy(), repeats / len(pairs)

    def tails(self, temperature: float) -> np.ndarray:
        """τ: the attention on unwanted sources, for each distinct prefix."""
        wrong, right = self._counts @ np.exp(-temperature * self._gaps)
        return wrong / (wrong + right)

    def loss(self, temperature: float) -> float:
        return float(self._share @ -np.log1p(-self.tails(temperature)))

    def gradient(self, temperature: float) -> float:
        weights = np.exp(-temperature * self._gaps)
        wrong, right = self._counts @ weights
        wrong_gap, right_gap = self._counts @ (self._gaps * weights)
        return float(self._share @ ((right_gap * wrong / right - wrong_gap) / (wrong + right)))

    @property
    def step_size(self) -> float:
        """1 / L_sm. The curvature is a difference of two variances, each at most Γ²/4."""
        return 4 / self.spread**2

    def descend(self, start: float) -> Iterator[float]:
        """λ_0, λ_1, …"""
        temperature = start
        while True:
            yield temperature
            temperature -= self.step_size * self.gradient(temperature)


class Selection(NamedTuple):
    """One use of a head."""

    head: str
    scores: np.ndarray  # [source], at temperature 1
    oracle: np.ndarray  # [source]: whether the head should read it
    values: np.ndarray  # [source, width]: its payload, which is the first thing that it writes


def selections(controller: Controller, tree: Tree, instance: Any) -> Iterator[Selection]:
    policy = controller.policy
    heads = policy.named_heads()
    layer_of = {name: index for index, layer in enumerate(policy.attention()) for name in layer}
    for prefix, wanted in wanted_sources(policy, controller.dictionary, tree, instance):
        trace = Trace(controller.weights, prefix)
        for name, query, matching in wanted:
            if name in heads:
                scores = trace.scores(name)[query] / policy.temperature(heads[name])
                # With no match, a binary head rests on the sources that score zero.
                oracle = matching if matching.any() else np.abs(scores) < 1e-9
                payload = next(iter(heads[name].writes.values()))
                sources = trace.stages[f"ffn{layer_of[name]}"]
                yield Selection(name, scores, oracle, (payload.matrix @ sources.T).T)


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
