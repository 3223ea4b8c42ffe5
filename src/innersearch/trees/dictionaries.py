"""Sign embeddings for the dummy, the nodes and eos (section 2.1 and Appendix A)."""

import math
from functools import cached_property

import numpy as np

from innersearch.errors import InputError

_CANDIDATES_AT_ONCE = 64
_ROWS_AT_ONCE = 256  # when the coherence is measured
_MAX_TRIES = 200_000  # for one symbol


class Dictionary:
    """Unit vectors in {±1/√d}^d. Row 0 is the dummy, rows 1 to S the nodes, the last row eos."""

    def __init__(self, signs: np.ndarray):
        if signs.ndim != 2 or len(signs) < 3 or not (np.abs(signs) == 1).all():
            raise InputError("a dictionary is a matrix of signs with at least three rows")
        # Flipping coordinates keeps every inner product. It gives all dictionaries the same eos,
        # so weights that test for eos do not depend on the dictionary.
        self.signs = (signs * signs[-1]).astype(np.int8)
        self.dimension = signs.shape[1]
        self.nodes = len(signs) - 2
        self.vectors = self.signs / math.sqrt(self.dimension)

    def __getitem__(self, symbols: int | np.ndarray | list[int]) -> np.ndarray:
        return self.vectors[symbols]

    @property
    def eos(self) -> int:
        return self.nodes + 1

    @cached_property
    def coherence(self) -> float:
        """ε: the largest |⟨a, b⟩| over distinct symbols, as measured."""
        signs = self.signs.astype(np.float32)
        largest = 0.0
        for start in range(0, len(signs), _ROWS_AT_ONCE):
            overlaps = signs[start : start + _ROWS_AT_ONCE] @ signs[start:].T
            np.fill_diagonal(overlaps, 0)
            largest = max(largest, float(np.abs(overlaps).max()))
        return largest / self.dimension

    def nearest(self, vector: np.ndarray) -> int:
        """Return the symbol whose embedding is closest to the vector. This is section 5's Π."""
        # A symbol that agrees in every sign is the closest, which spares the search.
        symbol = self._by_signs.get((vector > 0).tobytes())
        return int(np.argmax(self.vectors @ vector)) if symbol is None else symbol

    @cached_property
    def _by_signs(self) -> dict[bytes, int]:
        return {row.tobytes(): symbol for symbol, row in enumerate(self.signs > 0)}


def draw_dictionary(
    nodes: int, dimension: int, coherence: float, rng: np.random.Generator
) -> Dictionary:
    """Draw random signs, each row again and again until it is within `coherence` of all before."""
    check_drawable(nodes, dimension, coherence)
    signs = np.zeros((nodes + 2, dimension), dtype=np.float32)
    for row in range(len(signs)):
        for _ in range(_MAX_TRIES // _CANDIDATES_AT_ONCE):
            candidates = 2 * rng.integers(2, size=(_CANDIDATES_AT_ONCE, dimension)) - 1
            overlaps = np.abs(candidates.astype(np.float32) @ signs[:row].T).max(axis=1, initial=0)
            if (fitting := np.flatnonzero(overlaps <= math.floor(coherence * dimension))).size:
                signs[row] = candidates[fitting[0]]
                break
        else:
            raise InputError(f"dimension {dimension} is too small: symbol {row} did not fit")
    return Dictionary(signs)


def check_drawable(nodes: int, dimension: int, coherence: float) -> None:
    """Refuse, without drawing, a dimension in which the last symbol would hardly ever fit."""
    if not _is_drawable(nodes, dimension, coherence):
        larger = (2**power for power in range(dimension.bit_length(), 12))
        enough = next((d for d in larger if _is_drawable(nodes, d, coherence)), None)
        advice = f"a dimension of {enough} is enough" if enough else "raise epsilon"
        raise InputError(
            f"dimension {dimension} is too small for {nodes:,} nodes at epsilon {coherence:g}; "
            + advice
        )


def _is_drawable(nodes: int, dimension: int, coherence: float) -> bool:
    """Return whether a random row is likely enough to be within `coherence` of all the others."""
    fewest = math.ceil((dimension - math.floor(coherence * dimension)) / 2)
    agreements = range(fewest, dimension - fewest + 1)
    pair_fits = sum(math.comb(dimension, count) for count in agreements) / 2**dimension
    # The pairs are not independent, so keep a wide berth from the cap on tries, and from
    # running out of sign vectors altogether.
    return pair_fits ** (nodes + 1) >= max(200 / _MAX_TRIES, 0.5 ** (dimension - 5))


def lemma_dimension(nodes: int, coherence: float) -> int:
    """Return the d at which, by Lemma A.1, independent signs succeed with probability 1/2."""
    return math.ceil(2 / coherence**2 * math.log(2 * (nodes + 2) * (nodes + 1)))
