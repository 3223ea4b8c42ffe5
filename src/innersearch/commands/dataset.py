"""`innersearch dataset`."""

from pathlib import Path

from innersearch.evaluation.datasets import dataset_rows, write_dataset


def run(
    file: Path, nodes: list[int], count: int, teacher: str, seed: int, names: int | None
) -> int:
    write_dataset(file, dataset_rows(nodes, count, teacher, seed, names))
    return 0
