"""What every model offers, inside the paper's class or outside it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from innersearch.controller.rollout import Decode, Rollout, WatchedDecoder, rollout
from innersearch.errors import (
    InputError,
    is_boolean,
    require,
    require_booleans,
    require_count,
    shown,
)
from innersearch.tokens.format import TokenFormat
from innersearch.transformer.trace import Overwrite
from innersearch.transformer.weights import Transformer
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.sampling import seeded_stream

if TYPE_CHECKING:
    from innersearch.controller.trained import Trained


class Parts(NamedTuple):
    """All that a controller of the paper's class consists of."""

    format: TokenFormat
    dictionary: Dictionary
    weights: Transformer


class Walker(ABC):
    format: TokenFormat
    dictionary: Dictionary
    dtype: np.dtype
    _trained: "Trained | None" = None  # the compact model that it was made from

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


def perturbation(
    noise: float, bits: int | None, seed: int
) -> tuple[Callable[[np.ndarray], np.ndarray], str]:
    """A function of one matrix's entries, and its name. The noise comes first."""
    if isinstance(noise, bool) or not isinstance(noise, Real) or not 0 <= noise < math.inf:
        raise InputError(f"the noise is a share of each weight, as 0.01 is, not {shown(noise)}")
    if bits is not None:
        require_count(bits, "bits", least=2, most=52)
    rng = seeded_stream(seed, "perturbed")

    def change(entries: np.ndarray) -> np.ndarray:
        entries = entries * (1 + float(noise) * rng.normal(size=entries.shape))
        if bits is None or not entries.any():
            return entries
        step = np.abs(entries).max() / (2 ** (bits - 1) - 1)  # one bit is the sign
        return step * np.round(entries / step)

    rounding = f", to {bits} bits" if bits else ""
    return change, f"perturbed with noise {noise} and seed {seed}{rounding}"
