"""Theorems 3.1 to 3.3 in closed loop: one set of weights on many irregular trees."""

import math
from itertools import islice

import pandas as pd

from innersearch.experiments.claims.constructions.samples import (
    PAPER_POLICIES,
    controller_for,
    instances,
    label,
    with_deep_ffns,
)
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.problems.controller import Controller
from innersearch.problems.implicit import GeneratingPolicy
from innersearch.results.tables import write_table

DEEP_SHARE = 0.2  # of the generated trees: the engine has no fast path for deep FFNs


def walks(controller: Controller, seed: int, trees: int) -> pd.DataFrame:
    problem, rows = label(controller.policy), []
    drawn = islice(instances(controller.policy, stream(seed, "walks", problem)), trees)
    for sample, (tree, instance) in enumerate(progress(drawn, problem, trees)):
        run = controller.run(instance)
        rows.append(
            {
                "problem": problem,
                "sample": sample,
                "nodes": len(tree),
                "steps": len(run.steps) - 1,
                "exact": int(run.exact),
                "exact_projected": int(controller.run(instance, project=True).exact),
                "token_error": run.token_error,
            }
        )
    return pd.DataFrame(rows)


def walks_table(seed: int, settings: Settings, outputs: TableFile) -> None:
    parts = []
    for kind in PAPER_POLICIES:
        rng = stream(seed, "walks", "dictionary")
        controller = controller_for(kind, settings.claims.max_nodes, rng)
        generating = issubclass(kind, GeneratingPolicy)
        trees = settings.claims.generated_trees if generating else settings.claims.trees
        parts.append(walks(controller, seed, trees))
        if generating:
            deep = Controller(with_deep_ffns(controller.policy), controller.dictionary)
            parts.append(walks(deep, seed, math.ceil(trees * DEEP_SHARE)))
    write_table(outputs.table, pd.concat(parts).sort_values(["problem", "sample"]))
