"""Lemma C.2: two models of one class, whose losses lie exponentially far apart in the depth K."""

from dataclasses import replace

import pandas as pd

from innersearch.experiments.claims.constructions.envelope import (
    DIMENSION,
    NODES,
    amplifier,
    measure,
)
from innersearch.experiments.claims.constructions.samples import build
from innersearch.experiments.jobs import TableFile
from innersearch.model.engine import Engine
from innersearch.problems.budget import measure_budget
from innersearch.problems.greedy import Greedy
from innersearch.results.tables import write_table
from innersearch.search.trees import Tree

DEPTHS = [1, 2, 4, 8, 16, 32]


def entropy() -> pd.DataFrame:
    """One model doubles a token in each FFN and has V = 0. The other's weights are all zero."""
    policy, tree = (
        build(Greedy, nodes=NODES, dimension=DIMENSION, reward_bound=1),
        Tree([0, 1], [0, 0]),
    )
    rows = []
    for depth in DEPTHS:
        doubling = amplifier(policy.layout, [1] * depth)
        silent = (
            {name: head._replace(value=0 * head.value) for name, head in layer.items()}
            for layer in doubling.layers
        )
        doubling = replace(doubling, layers=tuple(silent))
        budget = measure_budget(doubling)
        large, zero = (
            measure(policy, Engine(model), budget, tree)
            for model in (doubling, doubling.with_entries(lambda entries: 0 * entries))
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
