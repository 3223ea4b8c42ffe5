"""The three things that make a controller."""

from typing import NamedTuple

from innersearch.tokens.format import TokenFormat
from innersearch.transformer.weights import Transformer
from innersearch.trees.dictionaries import Dictionary


class Parts(NamedTuple):
    """All that a controller of the paper's class consists of."""

    format: TokenFormat
    dictionary: Dictionary
    weights: Transformer
