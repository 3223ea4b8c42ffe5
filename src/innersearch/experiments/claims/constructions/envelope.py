"""Lemma C.1: the largest output and loss of models in the class, beside their envelopes."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from innersearch.experiments.claims.constructions.samples import PAPER_POLICIES, build, instances
from innersearch.experiments.jobs import TableFile
from innersearch.model import gates
from innersearch.model.engine import Engine
from innersearch.model.registers import Layout
from innersearch.model.transformer import Affine, HeadWeights, Transformer
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.problems.budget import Budget, measure_budget
from innersearch.problems.policy import Policy
from innersearch.results.tables import write_table
from innersearch.search.codes import CodeDictionary

NODES, TREES, RANDOM_MODELS = 6, 4, 3
DIMENSION = 16


def random_model(layout: Layout, shape: list[int], rng: np.random.Generator) -> Transformer:
    """With so many heads in each layer, and Gaussian weights."""

    def matrix() -> sparse.csr_array:
        return sparse.csr_array(rng.normal(size=(layout.width,) * 2) / math.sqrt(layout.width))

    zero = np.zeros(layout.width)
    ffns = [(Affine(matrix(), zero), Affine(matrix(), zero)) for _ in range(len(shape) + 1)]
    layers = [
        {f"{layer}.{head}": HeadWeights(matrix(), matrix()) for head in range(heads)}
        for layer, heads in enumerate(shape)
    ]
    return Transformer(layout, tuple(ffns), tuple(layers))


def amplifier(layout: Layout, shape: list[int]) -> Transformer:
    """Every part stretches a token as far as its norm allows, so the envelope is nearly met."""
    identity = sparse.eye_array(layout.width, format="csr")
    doubling = gates.feed_forward({x: 2 * gates.copy(x) for x in layout.registers.values()})
    most_similar = HeadWeights(score=100 * identity, value=identity)
    layers = [
        {f"{layer}.{head}": most_similar for head in range(max(shape))}
        for layer in range(len(shape))
    ]
    return Transformer(layout, (doubling,) * (len(shape) + 1), tuple(layers))


def models(policy: Policy, rng: np.random.Generator) -> Iterator[tuple[str, Transformer]]:
    shape = [len(layer) for layer in policy.attention()]
    yield "construction", policy.weights()
    yield "amplifier", amplifier(policy.layout, shape)
    for number in range(RANDOM_MODELS):
        yield f"random {number}", random_model(policy.layout, shape, rng)


def measure(policy: Policy, engine: Engine, budget: Budget, instance: Any) -> dict[str, float]:
    """B_x, B_y and L_max are this instance's own, which makes the envelopes smallest."""
    dictionary = CodeDictionary(NODES, DIMENSION)
    tokens, first = policy.teacher_forced(instance, dictionary)
    targets = np.array([policy.encode(step, dictionary) for step in policy.teacher(instance)])[1:]
    outputs = engine.predict(tokens[:-1], first)

    def largest_norm(rows: np.ndarray) -> float:
        return float(np.linalg.norm(rows, axis=1).max())

    by_attention = (1 + budget.heads * budget.value_norm) ** budget.layers
    envelope = budget.ffn_gain ** (budget.layers + 1) * by_attention * largest_norm(tokens[:-1])
    return {
        "output_norm": largest_norm(outputs),
        "output_bound": envelope,
        "loss": np.square(outputs - targets).sum() / 2,
        "loss_bound": len(targets) / 2 * (envelope + largest_norm(targets)) ** 2,
    }


def envelope(seed: int) -> pd.DataFrame:
    rows = []
    for kind in progress(PAPER_POLICIES, "envelope"):
        rng = stream(seed, "envelope", kind.name)
        policy = build(kind, nodes=NODES, dimension=DIMENSION, reward_bound=NODES)
        drawn = [instance for _, instance in islice(instances(policy, rng, ranks=True), TREES)]
        for name, model in models(policy, rng):
            engine, budget = Engine(model), measure_budget(model)
            for sample, instance in enumerate(drawn):
                key = {"problem": kind.name, "model": name, "sample": sample}
                rows.append(key | measure(policy, engine, budget, instance))
    return pd.DataFrame(rows).sort_values(["problem", "model", "sample"])


def envelope_table(seed: int, outputs: TableFile) -> None:
    write_table(outputs.table, envelope(seed))
