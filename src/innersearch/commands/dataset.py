"""`innersearch dataset`."""

import sys
from pathlib import Path

from innersearch.benchmark.dataset_files import write_dataset
from innersearch.benchmark.datasets import Dataset


def run(
    file: Path, nodes: list[int], count: int, teacher: str, split: str, seed: int, names: int | None
) -> int:
    """Write a dataset of prompts and their walks, and say how many rows it has."""
    dataset = Dataset(
        sizes=nodes, count=count, teacher=teacher, split=split, seed=seed, names=names
    )
    write_dataset(file, dataset)
    advice = " For a training file, pass --split train." if split == "test" else ""
    print(
        f"innersearch: {file} has {len(dataset):,} rows of the {split} split.{advice}",
        file=sys.stderr,
    )
    return 0
