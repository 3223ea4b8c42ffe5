"""The weights of a model in the class of section 2.3, held sparse."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from scipy.sparse.linalg import eigsh

from innersearch.errors import InputError
from innersearch.transformer.registers import Layout


class Affine(NamedTuple):
    weight: sparse.csr_array  # [out, in]
    bias: np.ndarray  # [out]


FeedForward = tuple[Affine, ...]  # with a ReLU between the maps, and no skip connection


class FactoredFfn(tuple[Affine, ...]):
    """An FFN's maps, with a `shortcut` that computes the same function more quickly.

    Any changed copy is a plain tuple, so it cannot keep a stale shortcut.
    """

    shortcut: Callable[[DTypeLike], Callable[[np.ndarray], np.ndarray]]  # on columns, in that type


class HeadWeights(NamedTuple):
    score: sparse.csr_array  # B, [p, p]: source y scores yᵀBx for query x
    value: sparse.csr_array  # V, [p, p]


@dataclass(frozen=True, eq=False)
class Transformer:
    """The weights of ψ_K ∘ A_K ∘ … ∘ ψ_1 ∘ A_1 ∘ ψ_0, with FFNs ψ and attention layers A."""

    layout: Layout
    ffns: tuple[FeedForward, ...]
    layers: tuple[dict[str, HeadWeights], ...]
    causal: bool = False
    needs_projector: bool = False  # a trained model does not round its own outputs
    changes: str = ""  # what was done to it since it was built or trained

    def __post_init__(self) -> None:
        if len(self.ffns) != len(self.layers) + 1:
            raise InputError("a model needs one more FFN than it has attention layers")
        if len(self.heads) < sum(map(len, self.layers)):
            raise InputError("two heads have the same name")

    @property
    def heads(self) -> dict[str, HeadWeights]:
        """The heads of all layers, by name."""
        return {name: head for layer in self.layers for name, head in layer.items()}

    @property
    def revising_heads(self) -> list[str]:
        """The heads whose output for an earlier token can change with a new one, and is read."""
        return [] if self.causal else [name for layer in self.layers[:-1] for name in layer]

    def with_entries(
        self, change: Callable[[np.ndarray], np.ndarray], what: str = ""
    ) -> Transformer:
        """Return a copy with `change` applied to the entries of each matrix and bias.

        `change` must leave a zero as it is. `what` describes it, and is added to `changes`.
        """

        def changed(matrix: sparse.csr_array) -> sparse.csr_array:
            copy = matrix.copy()
            copy.sum_duplicates()
            copy.data = change(copy.data)
            return copy

        ffns = (tuple(Affine(changed(w), change(bias)) for w, bias in ffn) for ffn in self.ffns)
        layers = (
            {name: HeadWeights(*map(changed, head)) for name, head in layer.items()}
            for layer in self.layers
        )
        changes = joined(self.changes, what)
        return replace(self, ffns=tuple(ffns), layers=tuple(layers), changes=changes)

    def without(self, head: str) -> Transformer:
        """Return the same model with one head ablated: it still attends, but writes nothing."""
        if head not in self.heads:
            raise InputError(f"no head {head!r}; there are {', '.join(self.heads)}")
        score, value = self.heads[head]
        ablated = self.with_head(head, HeadWeights(score, sparse.csr_array(value.shape)))
        return replace(ablated, changes=joined(self.changes, f"without {head}"))

    def with_head(self, name: str, weights: HeadWeights) -> Transformer:
        """Return a copy in which the head of that name has other weights."""
        layers = tuple(layer | {name: weights} if name in layer else layer for layer in self.layers)
        return replace(self, layers=layers)


def joined(*changes: str) -> str:
    """Join descriptions of changes into one, in order, and skip the empty ones."""
    return ", then ".join(filter(None, changes))


def deepened(ffn: FeedForward, depth: int) -> FeedForward:
    """Rewrite an FFN of two maps without a bias as `depth` maps of equal norm.

    The new maps are multiples of the identity, which pass a ReLU's output unchanged.
    """
    first, last = ffn
    first_norm = operator_norm(first.weight)
    last_norm = operator_norm(last.weight)
    norm = (first_norm * last_norm) ** (1 / depth)
    inner = Affine(norm * sparse.eye_array(len(first.bias), format="csr"), first.bias)
    return (
        Affine(first.weight * (norm / first_norm), first.bias),
        *[inner] * (depth - 2),
        Affine(last.weight * (norm / last_norm), last.bias),
    )


def operator_norm(matrix: sparse.csr_array) -> float:
    """Return the largest singular value of a matrix."""
    rows, columns = map(np.unique, matrix.nonzero())
    if not rows.size:
        return 0.0
    block = matrix[rows][:, columns]
    gram = block @ block.T if len(rows) < len(columns) else block.T @ block
    if gram.shape[0] <= 512:
        return float(np.sqrt(np.linalg.eigvalsh(gram.toarray())[-1]))
    start = np.random.default_rng(0).normal(size=gram.shape[0])  # fixed, for the same last digits
    return float(np.sqrt(eigsh(gram, 1, v0=start, return_eigenvectors=False)[0]))
