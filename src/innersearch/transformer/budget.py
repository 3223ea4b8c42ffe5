"""Section 2.3's architecture budget, measured on real weights.

Its c_ffn, the supremum of ‖ψ(x)‖ / ‖x‖, is bounded from above and from below.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from innersearch.transformer.weights import FeedForward, Transformer, operator_norm

RANDOM_STARTS = 16
ASCENT_STEPS = 30


class Budget(NamedTuple):
    """The sizes and operator norms of a model, in the terms of section 2.3."""

    layers: int  # K
    heads: int  # J
    token_width: int  # p
    ffn_depth: int  # L_ffn
    ffn_width: int  # W_ffn
    value_norm: float  # Λ_V
    score_norm: float  # Λ_B
    ffn_norm: float  # Λ_ffn
    ffn_gain: float  # c_ffn, from above; infinite given a bias


def measure_budget(model: Transformer) -> Budget:
    norms = [[operator_norm(weight) for weight, _ in ffn] for ffn in model.ffns]
    bias = max(float(abs(bias).max()) for ffn in model.ffns for _, bias in ffn)
    return Budget(
        layers=len(model.layers),
        heads=max(map(len, model.layers)),
        token_width=model.layout.width,
        ffn_depth=max(map(len, model.ffns)),
        ffn_width=max(weight.shape[0] for ffn in model.ffns for weight, _ in ffn),
        value_norm=max(operator_norm(head.value) for head in model.heads.values()),
        score_norm=max(operator_norm(head.score) for head in model.heads.values()),
        ffn_norm=max(bias, *map(max, norms)),
        ffn_gain=max(map(gain_from_above, model.ffns)),
    )


def gain_from_above(ffn: FeedForward) -> float:
    """Return a proven upper bound on an FFN's gain ‖ψ(x)‖ / ‖x‖.

    It is infinite given a bias, since ψ(0) need not be 0 then.
    """
    if any(bias.any() for _, bias in ffn):
        return math.inf
    maps = [weight for weight, _ in ffn]
    product = math.prod(map(operator_norm, maps))
    if len(maps) < 2 or not all(map(_commutes_with_relu, maps[1:-1])):
        return product
    first = maps[0]
    for inner in maps[1:-1]:
        first = inner @ first
    return min(product, operator_norm(_majorant(first, maps[-1])))


def _commutes_with_relu(weight: sparse.csr_array) -> bool:
    """Return whether a matrix is diagonal and has no negative entry."""
    rows, columns = weight.nonzero()
    is_diagonal = weight.shape[0] == weight.shape[1] and bool((rows == columns).all())
    return is_diagonal and bool((weight.data >= 0).all())


def _majorant(first: sparse.csr_array, second: sparse.csr_array) -> sparse.csr_array:
    """Return a matrix M for which |ψ(x)| ≤ M|x| in every coordinate, for a ψ of these two maps.

    An output is a sum of terms σ(u) - σ(v), and of single units, for which v = 0. Such a term is
    at most |u - v| / 2 + min(|u - v|, |u + v|) / 2. The height of a gate cancels in u - v.
    """
    terms, outputs = _opposed_pairs(second)
    difference = abs(terms @ first)  # [term, p]: the coefficients of u - v, in size
    total = abs(abs(terms) @ first)  # [term, p]: those of u + v
    total_is_smaller = (total.sum(axis=1) < difference.sum(axis=1))[:, None]
    smaller = total.multiply(total_is_smaller) + difference.multiply(~total_is_smaller)
    return sparse.csr_array(outputs @ (difference + smaller) / 2)


def _opposed_pairs(weight: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Factor `weight` as `outputs @ terms`, and return `terms` and `outputs`.

    A term is one unit, or two neighbours of opposite sign.
    """
    entries = weight.sorted_indices().tocoo()
    rows = entries.row.tolist()
    values = entries.data.tolist()
    term_of_entry: list[int] = []
    output_of_term: list[int] = []
    is_open = False  # whether the last term has one unit so far
    for entry, (row, value) in enumerate(zip(rows, values, strict=True)):
        closes = is_open and row == rows[entry - 1] and value * values[entry - 1] < 0
        if not closes:
            output_of_term.append(row)
        term_of_entry.append(len(output_of_term) - 1)
        is_open = not closes
    count = len(output_of_term)
    terms = sparse.csr_array((values, (term_of_entry, entries.col)), (count, weight.shape[1]))
    outputs = sparse.csr_array(
        (np.ones(count), (output_of_term, range(count))), (weight.shape[0], count)
    )
    return terms, outputs


def gain_from_below(ffn: FeedForward, starts: np.ndarray, rng: np.random.Generator) -> float:
    """Return the largest gain ‖ψ(x)‖ / ‖x‖ that gradient ascent meets.

    It starts from `starts` [n, p] and from random points. Each step moves all the way to the
    gradient of ‖ψ(x)‖², as the power method does.
    """
    x = np.hstack([starts.T, rng.normal(size=(starts.shape[1], RANDOM_STARTS))])
    best = 0.0
    for _ in range(ASCENT_STEPS):
        x /= np.maximum(np.linalg.norm(x, axis=0), np.finfo(float).tiny)
        active = []
        for weight, bias in ffn[:-1]:
            x = np.maximum(weight @ x + bias[:, None], 0)
            active.append(x > 0)
        x = ffn[-1].weight @ x + ffn[-1].bias[:, None]
        best = max(best, float(np.linalg.norm(x, axis=0).max()))
        x = ffn[-1].weight.T @ x
        for weight, _ in reversed(ffn[:-1]):
            x = weight.T @ (x * active.pop())
    return best
