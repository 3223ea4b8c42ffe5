"""A model's dense weights under the keys of the export format (docs/weights.md)."""

import json
from itertools import count

import numpy as np
from scipy import sparse

from innersearch.errors import InputError
from innersearch.model.registers import Layout
from innersearch.model.transformer import Affine, FeedForward, HeadWeights, Transformer

MAX_BYTES = 2**30


def check_dense_size(model: Transformer) -> None:
    matrices = [m for head in model.heads.values() for m in head]
    matrices += [weight for ffn in model.ffns for weight, _ in ffn]
    if (size := sum(8 * m.shape[0] * m.shape[1] for m in matrices)) > MAX_BYTES:
        raise InputError(f"the dense weights would take {size / 2**30:.1f} GiB; the limit is 1")


def to_tensors(model: Transformer) -> tuple[dict[str, np.ndarray], dict[str, str]]:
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
        "heads": json.dumps([list(layer) for layer in model.layers]),
    }


def from_tensors(tensors: dict[str, np.ndarray], metadata: dict[str, str]) -> Transformer:
    """Raises KeyError for a missing part, and ValueError for parts that do not fit together."""
    places = json.loads(metadata["registers"])
    layout = Layout(**{name: stop - start for name, (start, stop) in places.items()})
    layers = []
    for k, names in enumerate(json.loads(metadata["heads"])):
        scores, values = tensors[f"attention.{k}.score"], tensors[f"attention.{k}.value"]
        if not scores.shape == values.shape == (len(names), layout.width, layout.width):
            raise ValueError(f"attention.{k} does not fit the heads and registers")
        pairs = zip(map(sparse.csr_array, scores), map(sparse.csr_array, values), strict=True)
        layers.append({name: HeadWeights(*pair) for name, pair in zip(names, pairs, strict=True)})
    ffns = tuple(_ffn(tensors, k, layout.width) for k in range(len(layers) + 1))
    causal, needs_projector = json.loads(metadata["causal"]), metadata.get("projector") == "true"
    return Transformer(layout, ffns, tuple(layers), causal, needs_projector)


def _ffn(tensors: dict[str, np.ndarray], k: int, token_width: int) -> FeedForward:
    maps: list[Affine] = []
    width = token_width
    for depth in count():
        if maps and f"ffn.{k}.{depth}.weight" not in tensors:
            break
        weight, bias = tensors[f"ffn.{k}.{depth}.weight"], tensors[f"ffn.{k}.{depth}.bias"]
        if weight.shape != (len(bias), width):
            raise ValueError(f"ffn.{k}.{depth} has the wrong shape")
        maps.append(Affine(sparse.csr_array(weight), bias))
        width = len(bias)
    if width != token_width:
        raise ValueError(f"ffn.{k} lacks its last map")
    return tuple(maps)
