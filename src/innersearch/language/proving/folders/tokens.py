"""Ranges for the residual stream of every word of a good text, and their way through an MLP.

A name is 64 coordinates of ±1/8. As long as no matrix mixes those coordinates, coordinate j of any
register depends only on the signs that the word's three slots have at j. So eight *patterns* of
signs cover all names. The ranges are an `Interval` of the shape [context, pattern, coordinate].
A coordinate that belongs to no name lies within its range under every pattern.
"""

from itertools import product

import numpy as np
from scipy.special import expit

from innersearch.language.format import DIMENSION
from innersearch.language.proving.bounds import LEAST_SILU, are_far_apart
from innersearch.language.proving.folders.contexts import CONTEXTS, GO, NAME, OWN, START, TOP
from innersearch.language.proving.folders.places import Places
from innersearch.language.proving.folders.settings import Words
from innersearch.language.proving.folders.tensors import Llama, Mlp
from innersearch.proving.intervals import Interval, OutOfReachError

ENTRY = DIMENSION**-0.5  # the size of each coordinate of a name
PATTERNS = ENTRY * np.array(list(product([-1, 1], repeat=3)))  # [pattern, slot]

# One rounding in float32 errs by 2^-24 of its result. The extra hundredth covers errors of errors,
# and those of computing the bounds themselves in float64.
ROUNDING = 1.01 * 2.0**-24
NORM_ROUNDINGS = 8  # of each coordinate, by a norm's two products and a weight's, with 5 to spare
# Of a root or a SiLU. Their 8 units in the last place are 16 roundings, and a few more lie around.
FUNCTION_ERROR = 24 * ROUNDING
UNDERFLOW = 2.0**-40  # the most that a block loses to numbers too small for float32
MOST_VALUE = 2.0**20  # with weights as small, no score or product overflows


def names_in(llama: Llama, words: Words, places: Places) -> np.ndarray:
    """Return the symbols of the top and the names, [name, d], after checking their overlaps."""
    names = llama.embeddings[[words.top, *words.names]][:, places.symbol]
    if (abs(names) != ENTRY).any():
        raise OutOfReachError("its names are no vectors of ±1/8")
    if (llama.embeddings[words.go, places.symbol] != names[0]).any():
        raise OutOfReachError("its <go> does not carry the name of the top")
    if not are_far_apart(names):
        raise OutOfReachError("two of its names overlap by more than 1/8")
    return names


def embedded(llama: Llama, words: Words, places: Places) -> Interval:
    """Return the ranges of the embeddings, whose names `names_in` has checked."""
    ids_of_kind = {START: [words.start], TOP: [words.top], GO: [words.go], NAME: words.names}
    low, high = np.empty((2, len(CONTEXTS), len(PATTERNS), llama.embeddings.shape[1]))
    for row, context in enumerate(CONTEXTS):
        ids = ids_of_kind[context.word] if context.level is None else words.rewards[context.level]
        low[row] = llama.embeddings[ids].min(axis=0)
        high[row] = llama.embeddings[ids].max(axis=0)
        if context.word in (TOP, GO, NAME):
            low[row][:, places.symbol] = high[row][:, places.symbol] = PATTERNS[:, [OWN]]
    return Interval(low, high)


def norm_factors(tokens: Interval, llama: Llama) -> Interval:
    """Return [context, 1, 1]: the factor that a norm leaves on a whole token."""
    mean_squares = (tokens.size.max(axis=1, keepdims=True) ** 2).mean(axis=2, keepdims=True)
    least = (1 + 1.01 * mean_squares / llama.epsilon) ** -0.5
    return Interval(least, np.ones_like(least)).widened(FUNCTION_ERROR)


def rounded_map(matrix: np.ndarray, inputs: Interval) -> Interval:
    """Return the range of a linear map as float32 computes it. A weight of 0 adds no error."""
    terms = np.count_nonzero(matrix, axis=1)
    errors = (terms + NORM_ROUNDINGS) * ROUNDING * (inputs.size @ abs(matrix).T)
    return (inputs @ matrix.T).widened(errors + UNDERFLOW * (terms > 0))


def after_mlp(tokens: Interval, mlp: Mlp, llama: Llama, places: Places) -> Interval:
    """Return the tokens once an MLP has added to them."""
    require_coordinates_apart(abs(mlp.gate) + abs(mlp.up), mlp.down, places)
    # With the norm's factor r, a unit is r² times gate × up × sigmoid(r × gate). We take r² out of
    # the sum, since the units' terms mostly cancel, and their errors from r cancel with them.
    factors = norm_factors(tokens, llama)
    gates, ups = rounded_map(mlp.gate, tokens), rounded_map(mlp.up, tokens)
    arguments = gates * factors
    silus = gates * Interval(expit(arguments.low), expit(arguments.high))
    # A wide range of gates would otherwise pair its lowest gate with its highest sigmoid.
    units = Interval(np.maximum(silus.low, LEAST_SILU / factors.low), silus.high) * ups
    units = units.widened(FUNCTION_ERROR * units.size + UNDERFLOW)
    return added(tokens, rounded_map(mlp.down, units) * factors * factors)


def added(tokens: Interval, update: Interval) -> Interval:
    """Return the tokens with a block's output added, and refuse those that might overflow."""
    total = tokens + update
    if total.size.max() > MOST_VALUE:
        raise OutOfReachError("its tokens may grow so large that float32 overflows")
    return total.widened(ROUNDING * total.size)


def require_coordinates_apart(reads: np.ndarray, writes: np.ndarray, places: Places) -> None:
    """Refuse a block that takes coordinate j of a name anywhere but to coordinate j of a name.

    `reads` is [unit, coordinate], and `writes` is [coordinate, unit].
    """
    which = np.full(len(writes), -1)  # each coordinate's place within a name, if it has one
    which[places.names] = np.arange(DIMENSION)
    for unit in np.flatnonzero(writes.any(axis=0)):
        read = set(which[reads[unit] != 0]) - {-1}
        if read and len(read | set(which[writes[:, unit] != 0])) > 1:
            raise OutOfReachError("one of its fixed blocks mixes the coordinates of a name")
