"""The lemmas of the appendices.

- A.1: how often independent random signs are within ε of each other.
- C.1: the largest output and loss of models in the class, beside their envelopes.
- C.2: two models of one class, whose losses lie exponentially far apart in the depth K.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from innersearch.constructions.greedy import Greedy
from innersearch.constructions.policy import Policy
from innersearch.experiments.claims.samples import PAPER_POLICIES, build, instances
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.tables.intervals import share_columns
from innersearch.transformer import gates
from innersearch.transformer.budget import Budget, measure_budget
from innersearch.transformer.engine import Engine
from innersearch.transformer.registers import Layout
from innersearch.transformer.weights import Affine, HeadWeights, Transformer
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.dictionaries import Dictionary, lemma_dimension
from innersearch.trees.tree import Tree

SIZES = (10, 85, 341)
EPSILONS = (0.125, 0.25, 0.45)
SHARES_OF_DIMENSION = (0.5, 1.0)  # half of the lemma's d shows that a draw can fail
NODES = 6
TREES = 4
RANDOM_MODELS = 3
DIMENSION = 16
DEPTHS = [1, 2, 4, 8, 16, 32]


def lemma(seed: int, trials: int) -> pd.DataFrame:
    """Return how often random signs are within ε of each other, for each size, ε and d."""
    rows = []
    for case in progress(list(product(SIZES, EPSILONS, SHARES_OF_DIMENSION)), "lemma"):
        nodes, epsilon, share = case
        rng = stream(seed, "lemma", *case)
        needed = lemma_dimension(nodes, epsilon)
        shape = (nodes + 2, round(share * needed))
        draws = (Dictionary(2 * rng.integers(2, size=shape, dtype="i1") - 1) for _ in range(trials))
        rows.append(
            {"nodes": nodes, "epsilon": epsilon, "dimension": shape[1], "lemma_dimension": needed}
            | {"trials": trials}
            | share_columns("success", [draw.coherence <= epsilon for draw in draws])
        )
    return pd.DataFrame(rows)


def lemma_table(seed: int, settings: Settings, outputs: TableFile) -> None:
    write_table(outputs.table, lemma(seed, settings.claims.dictionary_trials))


def random_model(layout: Layout, shape: list[int], rng: np.random.Generator) -> Transformer:
    """Return a model with Gaussian weights. `shape` gives the number of heads in each layer."""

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
    """Return a model that nearly meets Lemma C.1's envelope.

    Each of its parts stretches a token as far as its norm allows.
    """
    identity = sparse.eye_array(layout.width, format="csr")
    doubling = gates.feed_forward({x: 2 * gates.copy(x) for x in layout.registers.values()})
    most_similar = HeadWeights(score=100 * identity, value=identity)
    layers = [
        {f"{layer}.{head}": most_similar for head in range(max(shape))}
        for layer in range(len(shape))
    ]
    return Transformer(layout, (doubling,) * (len(shape) + 1), tuple(layers))


def models(policy: Policy, rng: np.random.Generator) -> Iterator[tuple[str, Transformer]]:
    """Yield the named models to test, with the policy's layout and number of layers."""
    shape = [len(layer) for layer in policy.attention()]
    yield "construction", policy.weights()
    yield "amplifier", amplifier(policy.layout, shape)
    for number in range(RANDOM_MODELS):
        yield f"random {number}", random_model(policy.layout, shape, rng)


def measure(policy: Policy, engine: Engine, budget: Budget, instance: Any) -> dict[str, float]:
    """Return a model's largest output and its loss on one instance, beside their envelopes.

    B_x, B_y and L_max are this instance's own, which makes the envelopes smallest.
    """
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
    """Return Lemma C.1's measurements for each problem, model and sampled tree."""
    rows = []
    for kind in progress(PAPER_POLICIES, "envelope"):
        rng = stream(seed, "envelope", kind.name)
        policy = build(kind, nodes=NODES, dimension=DIMENSION, reward_bound=NODES)
        drawn = [instance for _, instance in islice(instances(policy, rng, ranks=True), TREES)]
        for name, model in models(policy, rng):
            engine = Engine(model)
            budget = measure_budget(model)
            for sample, instance in enumerate(drawn):
                key = {"problem": kind.name, "model": name, "sample": sample}
                rows.append(key | measure(policy, engine, budget, instance))
    return pd.DataFrame(rows).sort_values(["problem", "model", "sample"])


def envelope_table(seed: int, outputs: TableFile) -> None:
    write_table(outputs.table, envelope(seed))


def entropy() -> pd.DataFrame:
    """Return the losses of two models at each depth, which Lemma C.2 is judged by.

    One model doubles a token in each FFN and has V = 0. The other's weights are all zero.
    """
    policy = build(Greedy, nodes=NODES, dimension=DIMENSION, reward_bound=1)
    tree = Tree([0, 1], [0, 0])
    rows = []
    for depth in DEPTHS:
        doubling = amplifier(policy.layout, [1] * depth)
        silent = (
            {name: head._replace(value=0 * head.value) for name, head in layer.items()}
            for layer in doubling.layers
        )
        doubling = replace(doubling, layers=tuple(silent))
        budget = measure_budget(doubling)
        all_zero = doubling.with_entries(lambda entries: 0 * entries)
        large, zero = (
            measure(policy, Engine(model), budget, tree) for model in (doubling, all_zero)
        )
        rows.append(
            {
                "layers": depth,
                "largest_norm": max(budget.ffn_norm, budget.ffn_gain, budget.score_norm),
                "loss": large["loss"],
                "zero_loss": zero["loss"],
                "loss_bound": large["loss_bound"],
                "epsilon": 4.0**depth / 10,
            }
        )
    return pd.DataFrame(rows)


def entropy_table(outputs: TableFile) -> None:
    write_table(outputs.table, entropy())
