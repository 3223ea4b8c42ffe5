"""A model's dense weights under the keys of the export format (docs/inside.md)."""

import json
from itertools import count

import numpy as np
from scipy import sparse

from innersearch.errors import InputError
from innersearch.transformer.registers import Layout
from innersearch.transformer.weights import Affine, FeedForward, HeadWeights, Transformer

MAX_BYTES = 2**30


def check_dense_size(model: Transformer) -> None:
    """Raise InputError if the model's matrices would take more than MAX_BYTES as dense ones."""
    matrices = [m for head in model.heads.values() for m in head]
    matrices += [weight for ffn in model.ffns for weight, _ in ffn]
    size = sum(8 * matrix.shape[0] * matrix.shape[1] for matrix in matrices)  # in float64
    if size > MAX_BYTES:
        raise InputError(f"the dense weights would take {size / 2**30:.1f} GiB; the limit is 1")


def to_tensors(model: Transformer) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Return the tensors and the metadata that store a model."""
    check_dense_size(model)
    tensors: dict[str, np.ndarray] = {}
    for k, ffn in enumerate(model.ffns):
        for depth, (weight, bias) in enumerate(ffn):
            tensors |= {f"ffn.{k}.{depth}.weight": weight.toarray(), f"ffn.{k}.{depth}.bias": bias}
    for k, layer in enumerate(model.layers):
        tensors[f"attention.{k}.score"] = np.stack([h.score.toarray() for h in layer.values()])
        tensors[f"attention.{k}.value"] = np.stack([h.value.toarray() for h in layer.values()])
    places = {name: [r.place.start, r.place.stop] for name, r in model.layout.registers.items()}
    return tensors, {
        "causal": json.dumps(model.causal),
        "registers": json.dumps(places),
        **({"projector": "true"} if model.needs_projector else {}),
        **({"changes": model.changes} if model.changes else {}),
        "heads": json.dumps([list(layer) for layer in model.layers]),
    }


def from_tensors(
    tensors: dict[str, np.ndarray], metadata: dict[str, str], first_registers: dict[str, int]
) -> Transformer:
    """Build a model from stored tensors, with `first_registers` first wherever the file has them.

    Raises KeyError for a missing part, and ValueError for parts that do not fit together.
    """
    *_, width = tensors["attention.0.score"].shape
    layout, order = _layout(json.loads(metadata["registers"]), first_registers, width)
    heads = json.loads(metadata["heads"])
    names = {name for layer in heads for name in layer if isinstance(name, str)}
    if not heads or not all(heads) or len(names) < sum(map(len, heads)):
        raise ValueError("every layer needs heads, and each head a name of its own")
    if f"attention.{len(heads)}.score" in tensors:
        raise ValueError("the metadata names the heads of fewer layers than there are")
    layers = []
    for k, layer in enumerate(heads):
        scores = tensors[f"attention.{k}.score"]
        values = tensors[f"attention.{k}.value"]
        if not scores.shape == values.shape == (len(layer), layout.width, layout.width):
            raise ValueError(f"attention.{k} does not fit the heads and registers")
        layers.append(
            {
                name: HeadWeights(*(_sparse(matrix[order][:, order]) for matrix in (score, value)))
                for name, score, value in zip(layer, scores, values, strict=True)
            }
        )
    ffns = tuple(_ffn(tensors, k, order) for k in range(len(layers) + 1))
    causal = metadata["causal"] == "true"
    needs_projector = metadata.get("projector") == "true"
    return Transformer(
        layout, ffns, tuple(layers), causal, needs_projector, metadata.get("changes", "")
    )


def _layout(
    places: dict[str, list[int]], first: dict[str, int], width: int
) -> tuple[Layout, np.ndarray]:
    """Return a stored layout with `first` moved to the front, and the order of its coordinates.

    The order gives, for each coordinate of the layout, its place in the file.
    """
    spans = sorted(places.values())
    starts = [start for start, _ in spans]
    stops = [stop for _, stop in spans]
    has_gap = [*starts, width] != [0, *stops]  # each should start where the one before stops
    if has_gap or any(start >= stop for start, stop in spans):
        raise ValueError(f"the registers do not lie side by side in a token of {width} numbers")
    widths = {name: stop - start for name, (start, stop) in places.items()}
    for name, wanted in first.items():
        if widths.get(name) != wanted:
            raise ValueError(
                f"the problem and its bounds need {wanted} numbers in register {name!r}"
            )
    in_file_order = {name: widths[name] for name in sorted(places, key=places.__getitem__)}
    layout = Layout(**(first | in_file_order))
    return layout, np.concatenate([np.arange(*places[name]) for name in layout.widths])


def _ffn(tensors: dict[str, np.ndarray], k: int, order: np.ndarray) -> FeedForward:
    """Read FFN `k`, with the coordinates of its input and its output in the given order."""
    weights: list[np.ndarray] = []
    biases = []
    width = len(order)  # of the next map's input
    for depth in count():
        if weights and f"ffn.{k}.{depth}.weight" not in tensors:
            break
        weight = tensors[f"ffn.{k}.{depth}.weight"]
        bias = tensors[f"ffn.{k}.{depth}.bias"]
        if weight.shape != (*bias.shape, width) or bias.ndim != 1:
            raise ValueError(f"ffn.{k}.{depth} has the wrong shape")
        weights.append(weight)
        biases.append(bias.astype(float))
        width = len(bias)
    if width != len(order):
        raise ValueError(f"ffn.{k} lacks its last map")
    weights[0] = weights[0][:, order]
    weights[-1] = weights[-1][order]
    biases[-1] = biases[-1][order]
    return tuple(map(Affine, map(_sparse, weights), biases))


def _sparse(matrix: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(matrix.astype(float, copy=False))
