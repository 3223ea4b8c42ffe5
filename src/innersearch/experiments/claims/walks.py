"""Theorems 3.1 to 3.3: closed loops on many irregular trees, and the error on a thought."""

import math
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from innersearch.constructions.implicit import GeneratingPolicy, Implicit
from innersearch.controller.controller import Controller
from innersearch.experiments.claims.samples import (
    BRANCHING,
    PAPER_POLICIES,
    THOUGHT_BOUND,
    controller_for,
    instances,
    label,
    with_deep_ffns,
)
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table

DEEP_SHARE = 0.2  # deep FFNs walk this share of the trees, since the engine is slow on them
TREES = 20


def walks(controller: Controller, seed: int, trees: int) -> pd.DataFrame:
    """Run the controller in closed loop on random trees, and return a row for each."""
    problem = label(controller.policy)
    rows = []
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
    """Write the closed-loop walks of the three constructions, and of Problem III with deep FFNs."""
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


def thoughts(seed: int, max_nodes: int, lambda_b: list[float]) -> pd.DataFrame:
    """Return Problem III's error on a thought and its risk at each Λ_B, beside their bounds."""
    rng = stream(seed, "thoughts")
    base = controller_for(Implicit, max_nodes, rng)
    drawn = [instance for _, instance in islice(instances(base.policy, rng, ranks=True), TREES)]
    sequences = [base.policy.teacher_forced(instance, base.dictionary)[0] for instance in drawn]
    steps = [step for instance in drawn for step in list(base.policy.teacher(instance))[1:]]
    targets = np.array([base.policy.encode(step, base.dictionary) for step in steps])
    rows = []
    for radius in progress(lambda_b, "thoughts"):
        policy = replace(base.policy, score_radius=radius, reward_bound=BRANCHING - 1)
        controller = Controller(policy, base.dictionary)
        x = policy.layout
        errors = np.vstack([controller.engine.predict(t[:-1], 1) for t in sequences]) - targets
        discrete = (x.parent, x.current, x.child, x.phase, x.returning, x.one)
        tail = max(policy.tails().values())
        rows.append(
            {
                "lambda_b": radius,
                "tail": tail,
                "thought_error": np.linalg.norm(x.thought.read(errors), axis=1).max(),
                "bound": 2 * THOUGHT_BOUND * tail,
                "discrete_exact": int(all(np.abs(r.read(errors)).max() < 1e-9 for r in discrete)),
                "risk": np.square(errors).sum() / 2 / len(drawn),
                # The proof's own constants: a step errs by at most 2Zδ, in two blocks.
                "risk_bound": policy.max_tokens * (2 * THOUGHT_BOUND * tail) ** 2,
                "closed_loop_exact": np.mean([controller.run(each).exact for each in drawn]),
            }
        )
    return pd.DataFrame(rows)


def thoughts_table(seed: int, settings: Settings, outputs: TableFile) -> None:
    write_table(outputs.table, thoughts(seed, settings.claims.max_nodes, settings.claims.lambda_b))
