"""A seeded sign dictionary for a complete tree."""

from pathlib import Path

from innersearch.experiments.instances import write_dictionary
from innersearch.pipeline.job import run_job
from innersearch.randomness import stream
from innersearch.search.dictionaries import draw_dictionary


def main(
    seed: int, branching: int, levels: int, dimension: int, epsilon: float, dictionary: Path
) -> None:
    nodes = sum(branching**level for level in range(levels))
    rng = stream(seed, dictionary.stem)
    write_dictionary(dictionary, draw_dictionary(nodes, dimension, epsilon, rng))


if __name__ == "__main__":
    run_job(main)
