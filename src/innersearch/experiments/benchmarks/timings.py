"""Time and peak memory against tree size, on one thread, in units of the literal evaluation."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

from innersearch.experiments.benchmarks import timed_walk
from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.tables.files import write_table

UNIT_NODES = 85
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _measure(evaluator: str, nodes: int, weights: Path) -> dict[str, float]:
    print(f"benchmarks: {evaluator}, {nodes:,} nodes", file=sys.stderr, flush=True)
    command = [sys.executable, "-m", timed_walk.__name__, evaluator, str(nodes), str(weights)]
    return json.loads(subprocess.check_output(command, env=os.environ | ONE_THREAD))


def timings_table(settings: Settings, inputs: WeightsFile, outputs: TableFile) -> None:
    """Write each evaluator's time and memory at each size, each measured in a new process."""
    causal = settings.benchmarks.causal
    sizes = {
        "causal": causal,
        "closed_loop": settings.benchmarks.closed_loop,
        "dense": settings.benchmarks.dense,
        "explore": settings.benchmarks.explore,
        "plain": sorted({causal[0], causal[-1]}),
        "prefixes": settings.benchmarks.prefixes,
        "trained": settings.benchmarks.trained,
    }
    rows = pd.DataFrame(
        {"evaluator": evaluator, "nodes": nodes, **_measure(evaluator, nodes, inputs.weights)}
        for evaluator in sizes
        for nodes in sizes[evaluator]
    )
    unit = rows.loc[(rows["evaluator"] == "dense") & (rows["nodes"] == UNIT_NODES), "seconds"]
    write_table(outputs.table, rows.assign(units=rows["seconds"] / unit.min()))
