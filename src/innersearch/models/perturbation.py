"""Noise and rounding, as `perturbed` applies them to any model's weights."""

import math
from collections.abc import Callable
from numbers import Real

import numpy as np

from innersearch.errors import InputError, require_count, shown
from innersearch.trees.sampling import seeded_stream


def perturbation(
    noise: float, bits: int | None, seed: int
) -> tuple[Callable[[np.ndarray], np.ndarray], str]:
    """Return a function that disturbs one matrix's entries, and its name. The noise comes first."""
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
