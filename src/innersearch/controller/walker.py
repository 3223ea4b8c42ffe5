"""What every model offers, inside the paper's class or outside it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from innersearch.controller.rollout import Decode, Rollout, WatchedDecoder, rollout
from innersearch.errors import InputError, is_boolean, require, require_booleans, shown
from innersearch.tokens.format import TokenFormat
from innersearch.transformer.trace import Overwrite
from innersearch.transformer.weights import Transformer
from innersearch.trees.dictionaries import Dictionary


class Parts(NamedTuple):
    """All that a controller of the paper's class consists of."""

    format: TokenFormat
    dictionary: Dictionary
    weights: Transformer


class Walker(ABC):
    format: TokenFormat
    dictionary: Dictionary
    dtype: np.dtype

    @property
    def needs_projector(self) -> bool:
        return True

    @property
    def revising_heads(self) -> list[str]:
        """Those that do their work on earlier tokens, such as edges, and not on the last alone."""
        return []

    @abstractmethod
    def decoder(self) -> WatchedDecoder: ...

    def _warn_about(self, instance: Any) -> None:  # noqa: B027
        """If the model accepts it, but may well go wrong on it."""

    def _overwriting(self, overwrite: Overwrite) -> Decode:
        raise InputError("a model outside the paper's class has no registers to overwrite")

    def run(
        self,
        instance: Any,
        *,
        project: bool = False,
        until: Callable[[Any], bool] | None = None,
        step_limit: int | None = None,
        overwrite: Overwrite | None = None,
    ) -> Rollout:
        """The closed loop; see `rollout`. `overwrite` applies at every step, and is slow.

        A trained model's outputs are always projected, since it diverges otherwise.
        """
        require_booleans(project=project)
        require(step_limit, Integral | None, "step_limit", "an integer")
        require(overwrite, Mapping | None, "overwrite", "a dictionary")
        if until is not None and not callable(until):
            raise InputError(f"until must be a function of a step, not {shown(until)}")
        decode = self._overwriting(overwrite) if overwrite else self.decoder()
        run = rollout(
            self.format,
            self.dictionary,
            decode,
            instance,
            project=project or self.needs_projector,
            until=until and partial(_ends_at, until),
            step_limit=None if step_limit is None else int(step_limit),
        )
        self._warn_about(instance)
        return run


def _ends_at(until: Callable[[Any], bool], step: Any) -> bool:
    answer = until(step)
    if answer is not None and not is_boolean(answer):  # `step.visit and …` gives None
        raise InputError(f"until must return True or False, not {shown(answer)}")
    return bool(answer)
