"""Large dictionaries from binary codes.

A symbol is (-1)^(Q(x) + ⟨a, x⟩) over the points x of GF(2)^n, so d = 2^n. Symbols that share
the quadratic form Q are orthogonal. Two others overlap by at most 2^(-r/2), where r is the rank
of the difference of their forms, and the codes below keep that rank high.
"""

import math
from functools import cache, cached_property

import numpy as np
from scipy import linalg

from innersearch.errors import InputError
from innersearch.plumbing.randomness import stream
from innersearch.trees.dictionaries import Dictionary

# The most symbols within coherence 1/4 that we build in each dimension.
CAPACITY = {16: 128, 32: 1024, 64: 65_536, 128: 16_384, 256: 65_536}
MAX_NODES = max(CAPACITY.values()) - 2
_MODULUS = {3: 0b1011, 5: 0b100101, 7: 0b10000011}  # irreducible polynomials, by degree


class CodeDictionary(Dictionary):
    """A dictionary of the first symbols of a binary code, whose coherence is at most 1/4."""

    def __init__(self, nodes: int, dimension: int | None = None):
        """Build it in that dimension, or by default in the smallest one that has room."""
        if not 1 <= nodes <= MAX_NODES:
            raise InputError(f"a dictionary holds 1 to {MAX_NODES:,} nodes, not {nodes:,}")
        roomy = [d for d, symbols in CAPACITY.items() if symbols >= nodes + 2]
        dimension = dimension or roomy[0]
        if dimension not in roomy:
            raise InputError(f"the codes for {nodes:,} nodes have a dimension among {roomy}")
        forms = _quadratic_forms(dimension)[: math.ceil((nodes + 2) / dimension)]
        self._forms = (1 - 2 * forms).astype(np.int8)
        self._linear = linalg.hadamard(dimension, np.int8)
        signs = self._forms[:, None] * self._linear  # [quadratic form, linear form, d]
        super().__init__(signs.reshape(-1, dimension)[: nodes + 2])

    @cached_property
    def coherence(self) -> float:
        """ε: the largest overlap of two symbols, measured over every pair of forms.

        The overlaps between the symbols of two forms are the Walsh spectrum of their product.
        """
        forms = self._forms.astype(np.float32)
        linear = self._linear.astype(np.float32)
        spectra = ((forms[:i] * forms[i]) @ linear for i in range(1, len(forms)))
        return max((float(np.abs(s).max()) for s in spectra), default=0.0) / self.dimension


def scrambled_code(nodes: int, dimension: int, rng: np.random.Generator) -> Dictionary:
    """Draw a dictionary: random symbols of a code, with random signs and shuffled coordinates."""
    # The first d²/2 symbols lie furthest apart.
    pool = _code_signs(max(nodes, dimension**2 // 2 - 2), dimension)
    symbols = rng.choice(len(pool), nodes + 2, replace=False)
    coordinates = rng.permutation(dimension)
    flips = 2 * rng.integers(2, size=(nodes + 2, 1)) - 1
    return Dictionary(pool[symbols][:, coordinates] * flips)


def usual_code(nodes: int, dimension: int) -> Dictionary:
    """Return the fixed dictionary that a trained model gets by default.

    It is a scrambled code, like those on which such models are trained and tested.
    """
    return scrambled_code(nodes, dimension, stream(0, "solve"))


@cache
def _code_signs(nodes: int, dimension: int) -> np.ndarray:
    return CodeDictionary(nodes, dimension).signs


def _quadratic_forms(dimension: int) -> np.ndarray:
    """Return each form's bit at each point, [form, point]. Those furthest apart come first."""
    bits = dimension.bit_length() - 1
    degree = bits if bits % 2 else bits - 1
    times = _multiplication_table(degree)
    x = np.arange(2**degree)  # every element of the field
    conjugates = [x]  # x, x², x⁴, …
    for _ in range(degree - 1):
        conjugates.append(times[conjugates[-1], conjugates[-1]])
    trace = np.bitwise_xor.reduce(conjugates)
    cubes = times[x, conjugates[1]]
    gold = trace[times[:, cubes]]  # [b, x]: Gold's forms, tr(b·x³)
    if bits == degree:
        return gold
    # Kerdock's forms on GF(2^m) × GF(2) are Σ_j tr((ux)^(2^j + 1)) + y·tr(ux).
    quadratic = np.bitwise_xor.reduce([trace[times[x, c]] for c in conjugates[1 : bits // 2]])
    kerdock = np.hstack([quadratic[times], quadratic[times] ^ trace[times]])
    # Delsarte and Goethals add Gold's forms to them.
    return (np.tile(gold, 2)[:, None] ^ kerdock).reshape(-1, dimension)


def _multiplication_table(degree: int) -> np.ndarray:
    """Return all products in GF(2^degree), whose elements are polynomials written as bits."""
    elements = np.arange(2**degree)
    table = np.zeros((len(elements), len(elements)), int)
    shifted = elements  # each element times x^bit
    for bit in range(degree):
        table ^= np.outer((elements >> bit) & 1, shifted)
        overflows = shifted >> (degree - 1)
        shifted = (shifted << 1) ^ (overflows * _MODULUS[degree])
    return table
