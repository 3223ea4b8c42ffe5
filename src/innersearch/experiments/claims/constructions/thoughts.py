"""Theorem 3.3: the error on a transported thought against its bound, as Λ_B grows."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from innersearch.experiments.claims.constructions.samples import (
    BRANCHING,
    THOUGHT_BOUND,
    controller_for,
    instances,
)
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.problems.controller import Controller
from innersearch.problems.implicit import Implicit
from innersearch.results.tables import write_table

TREES = 20


def thoughts(seed: int, max_nodes: int, lambda_b: list[float]) -> pd.DataFrame:
    rng = stream(seed, "thoughts")
    base = controller_for(Implicit, max_nodes, rng)
    drawn = [instance for _, instance in islice(instances(base.policy, rng, ranks=True), TREES)]
    sequences = [base.policy.teacher_forced(instance, base.dictionary)[0] for instance in drawn]
    steps = [step for instance in drawn for step in list(base.policy.teacher(instance))[1:]]
    targets = np.array([base.policy.encode(step, base.dictionary) for step in steps])
    rows = []
    for radius in progress(lambda_b, "thoughts"):
        policy = replace(base.policy, score_radius=radius, reward_bound=BRANCHING - 1)
        controller, x = Controller(policy, base.dictionary), policy.layout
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
