"""A tied model as an ordinary `Transformer`, at any d. Kronecker products untie the weights."""

import math
from collections.abc import Mapping
from functools import partial
from string import ascii_lowercase
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from torch import Tensor

from innersearch.networks.tied import SCORE_SCALE, Attention, Ffn, TiedConfig, TiedNetwork
from innersearch.transformer.registers import Layout
from innersearch.transformer.weights import (
    Affine,
    FactoredFfn,
    FeedForward,
    HeadWeights,
    Transformer,
)

Matrix: TypeAlias = sparse.csr_array


def expand(
    model: TiedNetwork, tokens: Layout, factor: float = 1, units: Mapping[str, float] = {}
) -> Transformer:
    """Return a tied model as a `Transformer` for these tokens, with its scores times `factor`.

    Scratch registers are added after the tokens' own. The first FFN divides each register of
    `units` by its unit, and the last multiplies it again.
    """
    config = model.config
    d = config.dimension_of(tokens.width)
    layout = _with_scratch(tokens, config, d)
    token_vectors, token_scalars = _parts(config, d, layout.width)
    scratch = sparse.eye_array(layout.width, format="csr")[tokens.width :]
    extra_coordinates = d * max(config.vectors - config.token.count("v"), 0)
    # Between the first FFN and the last, the model's own registers lie wherever there is room.
    vectors = sparse.vstack([token_vectors, scratch[:extra_coordinates]])[: config.vectors * d]
    scalars = sparse.vstack([token_scalars, scratch[extra_coordinates:]])[: config.scalars]

    sizes = [units.get(name, 1.0) for name in layout.widths]
    unit = np.repeat(sizes, list(layout.widths.values()))
    shrink = sparse.diags_array(1 / unit)
    grow = sparse.diags_array(unit)
    first = (
        _untied(model.vectors_in.weight, d) @ token_vectors @ shrink,
        _plain(model.scalars_in.weight) @ token_scalars @ shrink,
    )
    last = (
        grow @ token_vectors.T @ _untied(model.vectors_out.weight, d),
        grow @ token_scalars.T @ _plain(model.scalars_out.weight),
    )
    # Each FFN has a pair of maps that read its vectors and scalars, and a pair that write them.
    reads = [first] + [(vectors, scalars)] * config.layers
    writes = [(vectors.T, scalars.T)] * config.layers + [last]
    ffns = (_ffn(*each, d) for each in zip(model.ffns, reads, writes, strict=True))
    layers = (
        _heads(layer, index, vectors, scalars, d, factor)
        for index, layer in enumerate(model.layers)
    )
    return Transformer(layout, tuple(ffns), tuple(layers), needs_projector=True)


def _with_scratch(tokens: Layout, config: TiedConfig, d: int) -> Layout:
    """Return the tokens' layout, followed by the further registers that the model needs."""
    vectors = range(config.vectors - config.token.count("v"))
    scalars = range(config.scalars - config.token.count("s"))
    return Layout(
        **tokens.widths,
        **{f"scratch_vector_{index}": d for index in vectors},
        **{f"scratch_scalar_{index}": 1 for index in scalars},
    )


def _parts(config: TiedConfig, d: int, width: int) -> tuple[Matrix, Matrix]:
    """Return the maps that read a token's vectors, one after the other, and its scalars."""
    vectors, scalars = config.places(d)
    identity = sparse.eye_array(width, format="csr")
    return identity[vectors.T.flatten().numpy()], identity[scalars.numpy()]


def _heads(
    layer: Attention, index: int, vectors: Matrix, scalars: Matrix, d: int, factor: float
) -> dict[str, HeadWeights]:
    """Return a layer's heads as matrices on whole tokens, under names such as 0a and 0b."""

    def placed(on_vectors: Tensor, on_scalars: Tensor) -> Matrix:
        untied = vectors.T @ _untied(on_vectors, d) @ vectors
        return Matrix(untied + scalars.T @ _plain(on_scalars) @ scalars)

    return {
        f"{index}{ascii_lowercase[head]}": HeadWeights(
            SCORE_SCALE * factor * placed(layer.vector_score[head], layer.scalar_score[head]),
            placed(layer.vector_value[head], layer.scalar_value[head]),
        )
        for head in range(len(layer.vector_score))
    }


def _ffn(
    ffn: Ffn, reads: tuple[Matrix, Matrix], writes: tuple[Matrix, Matrix], d: int
) -> FeedForward:
    """Return `Ffn.forward` as five linear maps with a ReLU between each two.

    The steps follow that method line by line. Each switch is formed once and then broadcast.
    """
    maps: list[Matrix] = []
    vectors, scalars = reads
    spread = np.full((d, 1), 1 / math.sqrt(d))

    vectors, scalars, units = _add_layer(
        maps, [vectors, scalars], [_untied(ffn.pool.weight, d) @ vectors]
    )
    pooled = _for_each(ffn.pool.out_features, spread.T) @ units
    seen = sparse.vstack([scalars, pooled])
    vectors, seen, hidden = _add_layer(maps, [vectors, seen], [_plain(ffn.up.weight) @ seen])

    scalars = seen[: ffn.down.out_features] + _plain(ffn.down.weight) @ hidden
    switch = _plain(ffn.switch.weight) @ sparse.vstack([seen, hidden])
    vectors, scalars, switch = _add_layer(maps, [vectors, scalars, switch], [])

    switch = _for_each(ffn.switch.out_features, spread) @ switch
    value = _untied(ffn.read.weight, d) @ vectors
    vectors, scalars, plus, minus = _add_layer(
        maps, [vectors, scalars], [switch + value, switch - value]
    )
    vectors = vectors + _untied(ffn.write.weight, d) @ (plus - minus)
    maps.append(writes[0] @ vectors + writes[1] @ scalars)
    plain = tuple(Affine(Matrix(weight), np.zeros(weight.shape[0])) for weight in maps)
    # A model without pooled units may be proved, so it must run the matrices that the prover reads.
    if not ffn.pool.out_features:
        return plain
    expanded = FactoredFfn(plain)
    tied = {
        name.removesuffix(".weight"): weight.detach().double().numpy().copy()
        for name, weight in ffn.named_parameters()
    }
    expanded.shortcut = partial(_TiedFfn, tied, sparse.vstack(reads), sparse.hstack(writes), d)
    return expanded


class _TiedFfn:
    """Computes `Ffn.forward` on columns, [p, n], with the tied weights.

    Its products are small and dense, and so much quicker than those of the expanded maps.
    """

    def __init__(
        self, tied: dict[str, np.ndarray], reads: Matrix, writes: Matrix, d: int, dtype: DTypeLike
    ):
        self._reads = Matrix(reads, dtype=dtype)
        self._writes = Matrix(writes, dtype=dtype)
        self._d = d
        self._end_of_vectors = d * tied["read"].shape[1]
        scaled = tied | {name: tied[name] / math.sqrt(d) for name in ("pool", "switch")}
        self._tied = {name: weight.astype(dtype) for name, weight in scaled.items()}

    def __call__(self, x: np.ndarray) -> np.ndarray:
        tied = self._tied
        shape = (self._d, x.shape[1])
        x = self._reads @ x
        # These two are views, so adding to them below updates x.
        vectors = x[: self._end_of_vectors].reshape(-1, math.prod(shape))  # [register, d × n]
        scalars = x[self._end_of_vectors :]
        pooled = np.maximum(tied["pool"] @ vectors, 0).reshape(len(tied["pool"]), *shape)
        seen = np.concatenate([scalars, pooled.sum(axis=1)])
        hidden = np.maximum(tied["up"] @ seen, 0)
        switch = (tied["switch"] @ np.concatenate([seen, hidden]))[:, None]
        value = (tied["read"] @ vectors).reshape(-1, *shape)
        # relu(s + v) - relu(s - v) is v + clip(v, -s, s) for s ≥ 0, and v - clip(v, s, -s) below.
        limit = np.abs(switch)
        clipped = np.minimum(value, limit)
        np.maximum(clipped, -limit, out=clipped)
        clipped *= np.sign(switch)
        value += clipped
        vectors += tied["write"] @ value.reshape(len(value), -1)
        scalars += tied["down"] @ hidden
        return self._writes @ x


def _add_layer(maps: list[Matrix], kept: list[Matrix], rectified: list[Matrix]) -> list[Matrix]:
    """Append a map, and return what reads each value, kept or rectified, after the next ReLU.

    The class has no skip connection, so a value is kept as relu(x) - relu(-x).
    """
    parts = [signed for value in kept for signed in (value, -value)] + rectified
    maps.append(sparse.vstack(parts, format="csr"))
    identity = sparse.eye_array(maps[-1].shape[0], format="csr")
    ends = np.cumsum([part.shape[0] for part in parts])
    units = [identity[end - part.shape[0] : end] for part, end in zip(parts, ends, strict=True)]
    differences = [units[2 * index] - units[2 * index + 1] for index in range(len(kept))]
    return differences + units[2 * len(kept) :]


def _for_each(count: int, block: np.ndarray) -> Matrix:
    """Return the block-diagonal matrix with `count` copies of the block."""
    # In its default format this product would store whole blocks of zeros.
    return sparse.kron(sparse.eye_array(count), block, format="csr")


def _plain(weight: Tensor) -> Matrix:
    return Matrix(weight.detach().double().numpy())


def _untied(weight: Tensor, d: int) -> Matrix:
    """Return weight ⊗ I_d, which applies the weight to each of the d coordinates."""
    return sparse.kron(_plain(weight), sparse.eye_array(d), format="csr")
