"""Run single jobs at unusual settings, and print their time and memory beside our estimates."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from innersearch.pipeline.config import load_plan

ROOT = Path(__file__).parents[1]
SMALL = {"test_trees": 2}
# The rule, its output within a seed's folder, and the settings.
CASES: list[tuple[str, str, dict[str, Any]]] = [
    ("sweep_table", "sweep.csv", {"sweep": {"samples": 20}}),
    (
        "sweep_table",
        "sweep.csv",
        {"sweep": {"levels": 6, "samples": 1, "dimension": 256, "lambda_b": [60]}},
    ),
    ("separation_table", "separation.csv", {"separation": {"depths": 8, "trials": 50_000}}),
    ("separation_table", "separation.csv", {"separation": {"depths": 8192, "trials": 40}}),
    ("training_trees", "trees/train-30000.csv", {}),
    ("train_model", "models/n-128.csv", {}),
    (
        "train_model",
        "models/n-2.csv",
        {"train": SMALL | {"layers": 6, "batch_size": 156, "ffn_width": 4096}},
    ),
    (
        "train_model",
        "models/n-1.csv",
        {"train": SMALL | {"levels": 5, "dimension": 64, "heads": 4}},
    ),
    (
        "train_model",
        "models/n-16.csv",
        {"train": SMALL | {"levels": 2, "layers": 1, "heads": 1, "batch_size": 1, "passes": 50}},
    ),
    ("stock_llama", "stock-llama.safetensors", {"generalisation": {"stock_steps": 600}}),
]


def run(folder: str, *arguments: str) -> tuple[float, float]:
    """Run Snakemake, and return its processor seconds and the peak bytes of its largest process."""
    command = [sys.executable, "-m", "snakemake", *arguments, "--directory", folder]
    process = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024  # Linux counts kilobytes


def main() -> None:
    print("rule: seconds estimated, measured; MB estimated, measured; settings")
    for rule, output, settings in CASES:
        size = Path(output).stem.rpartition("-")[2]
        cost = load_plan(settings).settings("paper").costs(int(size) if size.isdigit() else 0)[rule]
        with TemporaryDirectory() as folder:
            config = Path(folder, "settings.json")
            config.write_text(json.dumps(settings))
            target = [f"results/paper/seed-0/{output}", "--configfile", str(config)]
            run(folder, *target, "--omit-from", rule)
            seconds, memory = run(folder, *target)
        print(
            f"{rule}: {cost.seconds:.0f}, {seconds:.0f}; "
            f"{cost.bytes / 1e6:.0f}, {memory / 1e6:.0f}; {settings}",
            flush=True,
        )


if __name__ == "__main__":
    main()
