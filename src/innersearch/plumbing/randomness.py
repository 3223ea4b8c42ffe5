"""Random streams that depend on a seed and a name, never on what else was drawn."""

import hashlib

import numpy as np


def stream(seed: int, *identity: str | float) -> np.random.Generator:
    """Return a new generator, whose numbers depend only on the seed and the parts of a name."""
    name = "/".join(map(str, (seed, *identity)))
    return np.random.default_rng(int.from_bytes(hashlib.sha256(name.encode()).digest()))
