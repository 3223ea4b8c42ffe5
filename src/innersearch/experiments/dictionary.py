"""A seeded sign dictionary for a complete tree."""

from pathlib import Path

from innersearch.experiments.instances import write_dictionary
from innersearch.pipeline.job import run_job
from innersearch.randomness import stream
from innersearch.search.dictionaries import draw_dictionary
from innersearch.search.trees import complete_size


def main(
    seed: int, branching: int, levels: int, dimension: int, epsilon: float, dictionary: Path
) -> None:
    nodes = complete_size(branching, levels)
    rng = stream(seed, dictionary.stem)
    write_dictionary(dictionary, draw_dictionary(nodes, dimension, epsilon, rng))


if __name__ == "__main__":
    run_job(main)
