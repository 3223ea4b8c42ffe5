"""Step 1: the weights treat all d coordinates of an embedding alike, so one stands for all.

At one coordinate a token is a short vector z: its scalars, and then that coordinate of each wide
register. FFNs and values act on z alone, and a score is the mean over the coordinates of zᵀBz'.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy import sparse

from innersearch.proving.intervals import OutOfReachError
from innersearch.transformer.weights import FeedForward, Transformer

SHARED = -1  # the label of a scalar; any other number is labelled with its coordinate
Layers = tuple[list[np.ndarray], np.ndarray]  # an `Ffn`'s hidden layers, and its output


class Ffn(NamedTuple):
    """An FFN at one coordinate, in two forms: one for the bounds, and one for rounding errors.

    In the first form, each hidden layer reads z and all earlier ReLUs, and so does the output.
    """

    hidden: list[np.ndarray]  # each [ReLU, z and earlier ReLUs], in fractions
    output: np.ndarray  # [z, z and all ReLUs], in fractions
    maps: list[np.ndarray]  # the same function as the engine evaluates it, with a ReLU between
    roundings: int  # the most that the engine makes on the way from an input to an output


class Head(NamedTuple):
    """A head at one coordinate."""

    score: np.ndarray  # B: [source's z, query's z]
    value: np.ndarray  # [z that is written, source's z]


class Network(NamedTuple):
    """A whole Transformer at one coordinate."""

    scalars: list[str]  # the registers of width 1, which are z's first entries
    vectors: list[str]  # the registers of width d, which are its other entries
    dimension: int  # d
    width: int  # of a whole token
    ffns: list[Ffn]  # a scalar that one writes is the mean over the coordinates
    layers: list[dict[str, Head]]

    def unit(self, register: str | None) -> np.ndarray:
        """Return the z that is 1 at a register and 0 elsewhere. None gives all zeros."""
        return np.array([name == register for name in self.scalars + self.vectors], dtype=float)


def one_coordinate(weights: Transformer, d: int) -> Network:
    """Return what the weights do at one of the d coordinates of an embedding.

    Raises OutOfReachError unless that describes the whole model.
    """
    widths = weights.layout.widths
    if weights.causal or not weights.layers:
        raise OutOfReachError("it has a mask, or no attention")
    is_power_of_two = d >= 2 and d.bit_count() == 1
    if not is_power_of_two or not set(widths.values()) <= {1, d}:
        raise OutOfReachError("its registers are not scalars and embeddings of a power of two")
    labels = np.concatenate([np.arange(d) if width == d else [SHARED] for width in widths.values()])
    scalars = [name for name, width in widths.items() if width == 1]
    vectors = [name for name, width in widths.items() if width == d]
    count = len(scalars)

    def head(score: sparse.csr_array, value: sparse.csr_array) -> Head:
        small = Head(_block(score, labels, labels, d), _block(value, labels, labels, d))
        # A score sums over the coordinates wherever an embedding takes part, and a sum is d times
        # a mean. `_block` has scaled a scalar's score with an embedding, and this is the remainder.
        small.score[count:] *= d
        if small.value[:count, count:].any():
            raise OutOfReachError("a head's value sums over the coordinates of an embedding")
        return small

    ffns = [_ffn(ffn, labels, d) for ffn in weights.ffns]
    layers = [{name: head(*each) for name, each in layer.items()} for layer in weights.layers]
    return Network(scalars, vectors, d, len(labels), ffns, layers)


def _ffn(maps: FeedForward, token_labels: np.ndarray, d: int) -> Ffn:
    """Return an FFN at one coordinate."""
    if any(each.bias.any() for each in maps):
        raise OutOfReachError("an FFN has a bias")
    blocks = []
    labels = token_labels  # of what the next map reads
    for each in maps[:-1]:
        unit_labels = _labels_of_units(each.weight, labels)
        blocks.append(_block(each.weight, unit_labels, labels, d))
        labels = unit_labels
    last = _block(maps[-1].weight, token_labels, labels, d)
    longest_sums = [np.diff(each.weight.indptr).max(initial=0) for each in maps]
    casts = 2 * len(maps)  # of the weights and the input, to the engine's type
    hidden, output = _without_mirrors(blocks, last)
    return Ffn(hidden, output, maps=[*blocks, last], roundings=int(sum(longest_sums)) + casts)


def _labels_of_units(weight: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Label each hidden unit with a coordinate that it reads, or as SHARED if it reads none.

    `_block` then refuses a unit that reads two coordinates.
    """
    units, read = weight.nonzero()
    found = np.full(weight.shape[0], SHARED)
    np.maximum.at(found, units, labels[read])
    return found


def _block(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray, d: int) -> np.ndarray:
    """Return the part of a matrix that coordinate 0 uses, if that describes the whole matrix.

    `rows` and `columns` are labels. In the result the SHARED ones come first. Raises
    OutOfReachError if the matrix mixes the coordinates or treats them differently.
    """
    if matrix.format != "csr" or matrix.dtype.kind != "f" or not np.isfinite(matrix.data).all():
        raise OutOfReachError("its matrices are not all CSR arrays of finite floats")
    entries = matrix.nonzero()
    distinct_places = np.unique(entries, axis=1).shape[1]
    if distinct_places < len(entries[0]):
        raise OutOfReachError("a matrix stores an entry twice")
    into = rows[entries[0]]  # [entry]: the label that it writes
    out_of = columns[entries[1]]  # [entry]: the label that it reads
    joins_two_coordinates = (into != out_of) & (into != SHARED) & (out_of != SHARED)
    if joins_two_coordinates.any():
        raise OutOfReachError("it mixes the coordinates of an embedding, as pooled units do")

    def part(coordinate: int) -> np.ndarray:
        kept_rows = _places(rows, coordinate)
        kept_columns = _places(columns, coordinate)
        return matrix[kept_rows][:, kept_columns].toarray().astype(float)

    block = part(0)
    if not all(np.array_equal(block, part(coordinate)) for coordinate in range(1, d)):
        raise OutOfReachError("it treats the coordinates of an embedding differently")
    # A shared row sums over the coordinates of an embedding, and a sum is d times a mean.
    shared_rows = (rows == SHARED).sum()
    shared_columns = (columns == SHARED).sum()
    block[:shared_rows, shared_columns:] *= d
    return block


def _places(labels: np.ndarray, coordinate: int) -> np.ndarray:
    """Return the indices that are labelled SHARED, and then those of one coordinate."""
    return np.concatenate([np.flatnonzero(labels == SHARED), np.flatnonzero(labels == coordinate)])


def _without_mirrors(blocks: list[np.ndarray], last: np.ndarray) -> Layers:
    """Rewrite an FFN's maps without changing its function, so that no ReLU mirrors another.

    The class passes a value on as relu(x) - relu(-x), which blurs bounds. So relu(-x) is written as
    relu(x) - x, and a ReLU that then cancels everywhere is dropped.
    """
    inputs = (blocks[0] if blocks else last).shape[1]
    hidden = []
    # What the next map reads, as linear functions: [unit, input and ReLUs so far].
    units = np.eye(inputs, dtype=object)
    for block in blocks:
        before = _exact_product(block, units)  # [ReLU of this layer, input and earlier ReLUs]
        # At first, each unit of this layer is its own ReLU.
        units = np.hstack([np.zeros_like(before), np.eye(len(block), dtype=object)])
        for unit, row in enumerate(block):
            mirrors = np.flatnonzero((block[:unit] == -row).all(axis=1))
            if mirrors.size:  # an earlier unit is relu(x), and this one relu(-x) = relu(x) - x
                mirror = mirrors[0]
                units[unit] = units[mirror]
                units[unit, : before.shape[1]] -= before[mirror]
        hidden.append(before)
    return _without_unread_relus(hidden, _exact_product(last, units), inputs)


def _without_unread_relus(hidden: list[np.ndarray], output: np.ndarray, inputs: int) -> Layers:
    """Drop each ReLU that the output does not read, directly or through other ReLUs."""
    is_read = np.count_nonzero(output, axis=0) > 0  # [input and ReLUs]
    is_read[:inputs] = True
    kept: list[np.ndarray] = []
    for rows in reversed(hidden):
        first_unit = rows.shape[1]
        read_rows = rows[is_read[first_unit : first_unit + len(rows)]]
        is_read[:first_unit] |= np.count_nonzero(read_rows, axis=0) > 0
        kept.insert(0, read_rows)
    layers = [rows[:, is_read[: rows.shape[1]]] for rows in kept if len(rows)]
    return layers, output[:, is_read]


def _exact_product(block: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Return `block @ units` in fractions, since floats would take (a + M) - M for zero."""
    product = np.zeros((len(block), units.shape[1]), dtype=object)
    for column, unit in enumerate(units):
        terms = np.flatnonzero(unit)
        for row in np.flatnonzero(block[:, column]):
            product[row, terms] += Fraction(block[row, column]) * unit[terms]
    return product
