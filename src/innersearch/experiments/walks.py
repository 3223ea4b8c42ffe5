"""Theorems 3.1 to 3.3 in closed loop: one set of weights on many irregular trees."""

from itertools import islice
from pathlib import Path

import pandas as pd

from innersearch.experiments.samples import PAPER_POLICIES, controller_for, instances
from innersearch.pipeline.job import run_job
from innersearch.problems.controller import Controller
from innersearch.problems.generated import GeneratingPolicy
from innersearch.progress import progress
from innersearch.randomness import stream
from innersearch.tables import write_table


def walks(controller: Controller, seed: int, trees: int) -> pd.DataFrame:
    problem, rows = controller.policy.name, []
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


def main(seed: int, max_nodes: int, trees: int, generated_trees: int, table: Path) -> None:
    parts = [
        walks(
            controller_for(kind, max_nodes, stream(seed, "walks", "dictionary")),
            seed,
            generated_trees if issubclass(kind, GeneratingPolicy) else trees,
        )
        for kind in PAPER_POLICIES
    ]
    write_table(table, pd.concat(parts).sort_values(["problem", "sample"]))


if __name__ == "__main__":
    run_job(main)
