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

TREES = 12
NODES = 12
WARM_START_TAIL = 0.5  # ζ


class SourceSelection:
    """One head's source-selection loss, as a function of its temperature."""

    def __init__(self, scores: Sequence[np.ndarray], oracles: Sequence[np.ndarray]):
        """Take, for each prefix, the sources' scores at temperature 1 and which are wanted."""
        pairs = list(zip(scores, oracles, strict=True))
        # γ: the least lead of the wanted sources over the others
        self.margin = min(
            score[wanted].min() - score[~wanted].max(initial=-np.inf) for score, wanted in pairs
        )
        self.spread = max(np.ptp(score) for score in scores)  # Γ
        # Scores repeat, so count how many sources of each prefix lie at each distance from its top.
        gaps = [np.round(score.max() - score, 9) for score in scores]
        self._gaps = np.unique(np.concatenate(gaps))
        counts = np.zeros((len(pairs), 2, len(self._gaps)))  # [prefix, is wanted, gap]
        for prefix, (gap, oracle) in enumerate(zip(gaps, oracles, strict=True)):
            places = np.searchsorted(self._gaps, gap)  # [source]
            np.add.at(counts[prefix], (oracle.astype(int), places), 1)
        counts, repeats = np.unique(counts, axis=0, return_counts=True)
        self._counts = counts.swapaxes(0, 1).copy()  # [is wanted, distinct prefix, gap]
        self._share = repeats / len(pairs)  # [distinct prefix]

    def tails(self, temperature: float) -> np.ndarray:
        """Return τ, the attention on unwanted sources, for each distinct prefix."""
        wrong, right = self._counts @ np.exp(-temperature * self._gaps)
        return wrong / (wrong + right)

    def loss(self, temperature: float) -> float:
        """Return the mean of −log(1 − τ) over the prefixes."""
        return float(self._share @ -np.log1p(-self.tails(temperature)))

    def gradient(self, temperature: float) -> float:
        """Return the derivative of the loss in the temperature."""
        weights = np.exp(-temperature * self._gaps)
        wrong, right = self._counts @ weights
        wrong_gap, right_gap = self._counts @ (self._gaps * weights)
        by_prefix = (right_gap * wrong / right - wrong_gap) / (wrong + right)
        return float(self._share @ by_prefix)

    @property
    def step_size(self) -> float:
        """The step 1 / L_sm. The curvature is a difference of two variances, each at most Γ²/4."""
        return 4 / self.spread**2

    def descend(self, start: float) -> Iterator[float]:
        """Yield the temperatures λ_0, λ_1, … of gradient descent, without end."""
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
    """Yield each use of a head along the teacher's walk on one tree."""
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
    """Return a policy of that kind, and each head's uses on some random trees."""
    rng = stream(seed, "tuning", kind.name)
    base = controller_for(kind, NODES, rng)
    controller = Controller(replace(base.policy, reward_bound=BRANCHING - 1), base.dictionary)
    uses = defaultdict(list)
    for tree, instance in islice(instances(controller.policy, rng, ranks=True), TREES):
        for use in selections(controller, tree, instance):
            uses[use.head].append(use)
    return controller.policy, uses


def payload_columns(uses: list[Selection], temperature: float, loss: float) -> dict[str, float]:
    """Return the mean squared error of what the head transports, and B.4's bound D² × the loss."""
    errors = []
    diameter = 0.0
    for use in uses:
        deviations = use.values - use.values[use.oracle][0]
        attention = special.softmax(temperature * use.scores)  # [source]
        errors.append(np.square(attention @ deviations).sum())
        diameter = max(diameter, np.linalg.norm(deviations, axis=1).max())
    return {"payload_error": float(np.mean(errors)), "payload_bound": diameter**2 * loss}


def tune(uses: list[Selection], margin: float, sources: int, steps: int) -> pd.DataFrame:
    """Descend on one head's temperature, and return a row for each logged step.

    The bounds use the paper's `margin`, and not the measured one.
    """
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
    """Return the descent of every head of the paper's three constructions."""
    parts = {}
    for kind in progress(PAPER_POLICIES, "tuning"):
        policy, uses = head_uses(kind, seed)
        for name, head in policy.named_heads().items():
            parts[kind.name, name] = tune(uses[name], head.margin, policy.max_tokens, steps)
    table = pd.concat(parts, names=["problem", "head"]).reset_index(["problem", "head"])
    return table.sort_values(["problem", "head", "step"])


def tuning_table(seed: int, settings: Settings, outputs: TableFile) -> None:
    write_table(outputs.table, tuning(seed, settings.claims.tuning_steps))
