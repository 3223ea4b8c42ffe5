"""A model with layer norms. It walks, but it has no weights in the paper's form."""

from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import NoReturn

import numpy as np

from innersearch.errors import InputError
from innersearch.networks.learned import Learned
from innersearch.problems.controller.walker import Walker
from innersearch.problems.formats.format import TokenFormat
from innersearch.problems.rollout import WatchedDecoder
from innersearch.search.codes import usual_code
from innersearch.search.dictionaries import Dictionary


class NotOffered(InputError, AttributeError):
    """So that `hasattr` is false, and a program that catches `InputError` catches this too."""


class OutsideTheClass(Walker):
    def __init__(self, model: Learned, tokens: TokenFormat, path: Path, knows_one_dictionary: bool):
        self._model, self._path, self._knows_one = model, path, knows_one_dictionary
        self.format = self.policy = tokens
        self.dtype = np.dtype(np.float32)

    @cached_property
    def dictionary(self) -> Dictionary:  # type: ignore[override]
        if not self._knows_one:
            return usual_code(self.format.nodes, self.format.dimension)
        own = self._path.absolute().parent.with_name("trees") / "train-dictionary.csv"
        try:
            return Dictionary(np.loadtxt(own, delimiter=",", skiprows=1)[:, 1:])
        except (OSError, ValueError) as error:
            raise InputError(f"{self._path} knows only the dictionary in {own}: {error}") from None

    def __repr__(self) -> str:
        return (
            f"<Model for {self.format.name} search, outside the paper's class: {self._path.name}>"
        )

    def decoder(self) -> WatchedDecoder:
        return self._model.decoder()

    def module(self) -> Learned:
        return deepcopy(self._model)

    def __getattr__(self, name: str) -> NoReturn:
        raise NotOffered(f"a model outside the paper's class has run and module, but no {name}")
