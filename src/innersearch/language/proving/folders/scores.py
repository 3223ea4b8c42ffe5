"""The range of a head's score between a word and each source that it may read."""

from typing import NamedTuple

import numpy as np

from innersearch.language.format import DIMENSION
from innersearch.language.proving.folders.contexts import FAR, Source, rows_of
from innersearch.language.proving.folders.places import Places
from innersearch.language.proving.folders.tensors import Head, Llama
from innersearch.language.proving.folders.tokens import ENTRY, NORM_ROUNDINGS, PATTERNS, ROUNDING
from innersearch.proving.intervals import Interval, interval

# The query and the key each get 16 from a sine or a cosine, and up to 8 from the turn and a scale.
ROTATION_ROUNDINGS = 48
FREQUENCY_ERROR = 2.0**-16  # as a share of a rotary frequency
SOFTMAX_ERROR = 2.0**-12  # the error of `exp`, and underflow, as a change of each score


class ScoreForm(NamedTuple):
    """A head's score as x·matrix·y ± |x|·errors·|y|, plus a part that depends on the distance.

    x is the reader and y the source. That last part is what their registers `one` give.
    """

    matrix: np.ndarray  # [the reader's coordinate, the source's]
    errors: np.ndarray  # of the same shape: from rounding, and from the rotary positions
    by_distance: Interval  # [0, 1, 2 or FAR]
    roundings: int  # that one term of the score may pass


def score_form(head: Head, llama: Llama, places: Places) -> ScoreForm:
    """Return the form of a head's score."""
    query, key = head.query, head.key
    # Rows i and i + size / 2 turn together. We treat them as still, and count the turn as an error.
    query_pairs, key_pairs = (np.add(*np.split(abs(matrix), 2)) for matrix in (query, key))
    turns = np.minimum(2, 1.01 * llama.frequencies * llama.context)
    used_pairs = query_pairs.any(axis=1) & key_pairs.any(axis=1)
    roundings = (
        np.count_nonzero(query, axis=1).max()
        + np.count_nonzero(key, axis=1).max()
        + 2 * NORM_ROUNDINGS
        + ROTATION_ROUNDINGS
        + 2 * np.count_nonzero(used_pairs)  # once turned, each gives the product two terms
    )
    errors = roundings * ROUNDING * abs(query).T @ abs(key)
    # The turn counts twice: once for itself, and once for the rounding of the terms that it makes.
    errors += 2 * (query_pairs.T * turns) @ key_pairs
    matrix = query.T @ key
    matrix[places.one, places.one] = errors[places.one, places.one] = 0
    by_distance = _by_distance(query[:, places.one], key[:, places.one], roundings, llama)
    return ScoreForm(matrix, errors, by_distance, int(roundings))


def _by_distance(query: np.ndarray, key: np.ndarray, roundings: int, llama: Llama) -> Interval:
    """Return the score of a constant query and key, at the distances 0, 1, 2 and `FAR`."""
    # As complex numbers, a pair adds the real part of q × conj(k) × exp(iωn) at the distance n.
    half = len(query) // 2
    products = (query[:half] + 1j * query[half:]) * (key[:half] - 1j * key[half:])
    frequencies = llama.frequencies[products != 0]
    products = products[products != 0]
    distances = np.arange(llama.context)[:, None]
    scores = (np.exp(1j * distances * frequencies) @ products).real
    # Both positions' angles are rounded, but a wrong frequency matters only for their distance.
    angle_errors = frequencies * (distances * FREQUENCY_ERROR + 2 * llama.context * ROUNDING)
    # A turned pair's terms may be twice as large as their sum.
    errors = (np.minimum(2, angle_errors) + 2 * roundings * ROUNDING) @ abs(products)
    low, high = scores - errors, scores + errors
    return Interval(np.r_[low[:FAR], low[FAR:].min()], np.r_[high[:FAR], high[FAR:].max()])


class Scores:
    """One head's scores between all contexts."""

    def __init__(self, form: ScoreForm, tokens: Interval, factors: Interval, places: Places):
        # We write a token as whole multiples of its slots' names, in each register, and a rest.
        names = places.names  # [register, d]
        centres = (tokens.low + tokens.high)[:, :, names].mean(axis=3) / 2
        multiples = np.round(centres.mT @ PATTERNS / (len(PATTERNS) * ENTRY**2))
        named = np.zeros_like(tokens.low)  # [context, pattern, coordinate]
        named[:, :, names] = (multiples @ PATTERNS.T).mT[..., None]
        rest = (tokens - named).hull(axis=1)[:, 0]  # [context, coordinate]
        named_sizes, sizes = abs(named).max(axis=1), tokens.size.max(axis=1)

        # And we write the matrix as one weight on the inner product of each two registers, and
        # what is left over.
        weights = form.matrix[np.ix_(names[:, 0], names[:, 0])]  # [register, register]
        left_over = form.matrix.copy()
        left_over[np.ix_(names.ravel(), names.ravel())] -= np.kron(weights, np.eye(DIMENSION))

        # [reader, source, the reader's slot, the source's slot]
        self._on_products = (interval(multiples.mT) @ weights)[:, None] @ multiples[None]
        errors = (
            named_sizes @ abs(left_over) @ named_sizes.T
            + named_sizes @ abs(form.matrix) @ rest.size.T
            + rest.size @ abs(form.matrix) @ named_sizes.T
            + sizes @ form.errors @ sizes.T
        )
        transposed_rest = rest.rearranged(np.transpose)
        self._of_rests = (rest @ form.matrix @ transposed_rest).widened(1.01 * errors)
        self._ones = tokens.hull(axis=1)[:, 0, places.one]
        self._by_distance = form.by_distance
        self._factors = factors[:, 0, 0]

    def of(self, reader: int, sources: list[Source]) -> Interval:
        """Return [source]: the scores that the context at this place gives its sources."""
        rows = rows_of([source.context for source in sources])
        ranges = np.array([source.products for source in sources])
        products = Interval(ranges[..., 0], ranges[..., 1])
        of_names = (self._on_products[reader, rows] * products).total(axis=(1, 2))
        distances = [source.distance for source in sources]
        of_position = self._by_distance[distances] * self._ones[reader] * self._ones[rows]
        scores = of_names + self._of_rests[reader, rows] + of_position
        scores = scores * self._factors[reader] * self._factors[rows]
        # A softmax subtracts the largest score, which rounds once more.
        return scores.widened(SOFTMAX_ERROR + 2 * ROUNDING * scores.size)
