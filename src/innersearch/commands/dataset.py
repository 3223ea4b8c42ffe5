"""`innersearch dataset`."""

import sys
from pathlib import Path
from typing import Any

from innersearch.benchmark.dataset_files import write_dataset
from innersearch.benchmark.datasets import Dataset
from innersearch.benchmark.teachers import teacher_for_options


def run(
    file: Path,
    teacher: str,
    order: list[int] | None,
    goals: list[int] | None,
    no_backtracking: bool,
    **options: Any,
) -> int:
    """Write a dataset of prompts and their walks, and say how many rows it has."""
    search = teacher_for_options(teacher, order, goals, no_backtracking)
    dataset = Dataset(teacher=search, **options)
    write_dataset(file, dataset)
    advice = " For a training file, pass --split train." if dataset.split == "test" else ""
    print(
        f"innersearch: {file} has {len(dataset):,} rows of the {dataset.split} split.{advice}",
        file=sys.stderr,
    )
    return 0
