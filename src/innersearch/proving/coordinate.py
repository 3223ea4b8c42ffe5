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
Layers = tuple[list[np.ndarray], np.ndarray]  # the hidden ones, and the output


class Ffn(NamedTuple):
    """Each hidden layer reads the input and all earlier ReLUs, and so does the output."""

    hidden: list[np.ndarray]  # in fractions
    output: np.ndarray
    maps: list[np.ndarray]  # the same function as the engine evaluates it, with a ReLU between
    roundings: int  # the most that the engine makes on the way from an input to an output


class Head(NamedTuple):
    score: np.ndarray
    value: np.ndarray


class Network(NamedTuple):
    scalars: list[str]  # the names of z's entries
    vectors: list[str]
    dimension: int
    width: int  # of a whole token
    ffns: list[Ffn]  # a scalar that one writes is the mean over the coordinates
    layers: list[dict[str, Head]]

    def unit(self, register: str | None) -> np.ndarray:
        return np.array([name == register for name in self.scalars + self.vectors], dtype=float)


def one_coordinate(weights: Transformer, d: int) -> Network:
    widths = weights.layout.widths
    if weights.causal or not weights.layers:
        raise OutOfReachError("it has a mask, or no attention")
    if d < 2 or d.bit_count() > 1 or not set(widths.values()) <= {1, d}:
        raise OutOfReachError("its registers are not scalars and embeddings of a power of two")
    labels = np.concatenate([np.arange(d) if width == d else [SHARED] for width in widths.values()])
    scalars = [name for name, width in widths.items() if width == 1]
    vectors = [name for name, width in widths.items() if width == d]
    count = len(scalars)

    def head(score: sparse.csr_array, value: sparse.csr_array) -> Head:
        small = Head(_block(score, labels, labels, d), _block(value, labels, labels, d))
        small.score[count:] *= d
        if small.value[:count, count:].any():
            raise OutOfReachError("a head's value sums over the coordinates of an embedding")
        return small

    ffns = [_ffn(ffn, labels, d) for ffn in weights.ffns]
    layers = [{name: head(*each) for name, each in layer.items()} for layer in weights.layers]
    return Network(scalars, vectors, d, len(labels), ffns, layers)


def _ffn(maps: FeedForward, token_labels: np.ndarray, d: int) -> Ffn:
    if any(each.bias.any() for each in maps):
        raise OutOfReachError("an FFN has a bias")
    blocks, labels = [], token_labels
    for each in maps[:-1]:
        unit_labels = _labels_of_units(each.weight, labels)
        blocks.append(_block(each.weight, unit_labels, labels, d))
        labels = unit_labels
    last = _block(maps[-1].weight, token_labels, labels, d)
    longest_sums = [np.diff(each.weight.indptr).max(initial=0) for each in maps]
    casts = 2 * len(maps)  # of the weights and the input, to the engine's type
    return Ffn(*_without_mirrors(blocks, last), [*blocks, last], int(sum(longest_sums)) + casts)


def _labels_of_units(weight: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """A hidden unit belongs to the coordinate that it reads, if it reads any."""
    units, read = weight.nonzero()
    found = np.full(weight.shape[0], SHARED)
    np.maximum.at(found, units, labels[read])
    return found


def _block(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray, d: int) -> np.ndarray:
    """The part that coordinate 0 uses, after a check that this part describes the whole matrix."""
    if matrix.format != "csr" or matrix.dtype.kind != "f" or not np.isfinite(matrix.data).all():
        raise OutOfReachError("its matrices are not all CSR arrays of finite floats")
    entries = matrix.nonzero()
    if np.unique(entries, axis=1).shape[1] < len(entries[0]):
        raise OutOfReachError("a matrix stores an entry twice")
    into, out_of = rows[entries[0]], columns[entries[1]]
    if ((into != out_of) & (into != SHARED) & (out_of != SHARED)).any():
        raise OutOfReachError("it mixes the coordinates of an embedding, as pooled units do")

    def part(coordinate: int) -> np.ndarray:
        kept_rows, kept_columns = (
            np.concatenate([np.flatnonzero(labels == each) for each in (SHARED, coordinate)])
            for labels in (rows, columns)
        )
        return matrix[kept_rows][:, kept_columns].toarray().astype(float)

    block = part(0)
    if not all(np.array_equal(block, part(coordinate)) for coordinate in range(1, d)):
        raise OutOfReachError("it treats the coordinates of an embedding differently")
    block[: (rows == SHARED).sum(), (columns == SHARED).sum() :] *= d  # a sum is d times a mean
    return block


def _without_mirrors(blocks: list[np.ndarray], last: np.ndarray) -> Layers:
    """The same function. The class passes a value on as relu(x) - relu(-x), which blurs bounds.

    So relu(-x) is written as relu(x) - x, and a ReLU that then cancels everywhere is dropped.
    """
    inputs = (blocks[0] if blocks else last).shape[1]
    hidden = []
    units = np.eye(inputs, dtype=object)  # [unit of the layer, input and earlier ReLUs]
    for block in blocks:
        before = _exact_product(block, units)  # what this layer's ReLUs receive
        units = np.hstack([np.zeros_like(before), np.eye(len(block), dtype=object)])
        for unit, row in enumerate(block):
            mirrors = np.flatnonzero((block[:unit] == -row).all(axis=1))
            if mirrors.size:
                units[unit] = units[mirrors[0]]
                units[unit, : before.shape[1]] -= before[mirrors[0]]
        hidden.append(before)
    return _without_unread_relus(hidden, _exact_product(last, units), inputs)


def _without_unread_relus(hidden: list[np.ndarray], output: np.ndarray, inputs: int) -> Layers:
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
    """In fractions, since floats would take (a + M) - M for zero."""
    product = np.zeros((len(block), units.shape[1]), dtype=object)
    for column, unit in enumerate(units):
        terms = np.flatnonzero(unit)
        for row in np.flatnonzero(block[:, column]):
            product[row, terms] += Fraction(block[row, column]) * unit[terms]
    return product
