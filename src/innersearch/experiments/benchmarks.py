"""Time and peak memory against tree size, on one thread, in units of the literal evaluation."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

from innersearch.experiments import timing
from innersearch.pipeline.job import run_job
from innersearch.tables import write_table

UNIT_NODES = 85
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _measure(evaluator: str, nodes: int) -> dict[str, float]:
    print(f"benchmarks: {evaluator}, {nodes:,} nodes", file=sys.stderr, flush=True)
    command = [sys.executable, "-m", timing.__name__, evaluator, str(nodes)]
    return json.loads(subprocess.check_output(command, env=os.environ | ONE_THREAD))


def main(
    dense: list[int], prefixes: list[int], closed_loop: list[int], causal: list[int], table: Path
) -> None:
    sizes = {
        "causal": causal,
        "closed_loop": closed_loop,
        "dense": dense,
        "plain": sorted({causal[0], causal[-1]}),
        "prefixes": prefixes,
    }
    rows = pd.DataFrame(
        {"evaluator": evaluator, "nodes": nodes, **_measure(evaluator, nodes)}
        for evaluator in sizes
        for nodes in sizes[evaluator]
    )
    unit = rows.loc[(rows["evaluator"] == "dense") & (rows["nodes"] == UNIT_NODES), "seconds"]
    write_table(table, rows.assign(units=rows["seconds"] / unit.min()))


if __name__ == "__main__":
    run_job(main)
