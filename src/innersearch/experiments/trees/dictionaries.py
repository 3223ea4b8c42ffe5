"""A seeded sign dictionary for a complete tree."""

from pathlib import Path
from typing import NamedTuple

from innersearch.experiments.schema import Settings
from innersearch.experiments.trees.files import write_dictionary
from innersearch.plumbing.randomness import stream
from innersearch.search.dictionaries import draw_dictionary
from innersearch.search.trees import complete_size


class DictionaryFile(NamedTuple):
    dictionary: Path


def sweep_dictionary(seed: int, settings: Settings, outputs: DictionaryFile) -> None:
    nodes = complete_size(settings.sweep.branching, settings.sweep.levels)
    rng = stream(seed, "sweep-dictionary")
    drawn = draw_dictionary(nodes, settings.sweep.dimension, settings.sweep.epsilon, rng)
    write_dictionary(outputs.dictionary, drawn)


def training_dictionary(seed: int, settings: Settings, outputs: DictionaryFile) -> None:
    nodes = complete_size(settings.train.branching, settings.train.levels)
    rng = stream(seed, "train-dictionary")
    drawn = draw_dictionary(nodes, settings.train.dimension, settings.train.epsilon, rng)
    write_dictionary(outputs.dictionary, drawn)
