"""A folder's tensors, as the heads and MLPs of a Llama in float64.

RMSNorm divides a token x by √(ε + mean x²), and multiplies each coordinate by a gain. We fold
gain / √ε into the matrices that follow. What is left of the norm is one factor for the whole token,
which is just under 1 if the token is small beside √ε.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from innersearch.errors import InputError
from innersearch.language.proving.bounds import MOST_WEIGHT
from innersearch.language.proving.folders.settings import CONFIG, Config
from innersearch.proving.intervals import OutOfReachError

TENSORS = "model.safetensors"


class Head(NamedTuple):
    """One head's matrices. The query includes the division by the root of the head's size."""

    query: np.ndarray  # [row, coordinate]
    key: np.ndarray  # [row, coordinate]
    value: np.ndarray  # [row, coordinate]
    output: np.ndarray  # [coordinate, row]


class Mlp(NamedTuple):
    """The matrices of an MLP, which adds down(silu(gate x) * up x) to a token x."""

    gate: np.ndarray  # [unit, coordinate]
    up: np.ndarray  # [unit, coordinate]
    down: np.ndarray  # [coordinate, unit]

    def of_units(self, units: np.ndarray) -> "Mlp":
        """Return the MLP that has only these units."""
        return Mlp(self.gate[units], self.up[units], self.down[:, units])


class Layer(NamedTuple):
    """A layer's heads, and those units of its MLP that write anything."""

    heads: list[Head]
    mlp: Mlp


class Llama(NamedTuple):
    """All that a Llama computes with."""

    embeddings: np.ndarray  # [token, coordinate]
    layers: list[Layer]
    unembeddings: np.ndarray  # [token, coordinate]
    epsilon: float  # of the norms
    frequencies: np.ndarray  # [pair]: the radians by which rows i and i + size / 2 turn for a token
    context: int  # the most tokens in a text


def read_llama(folder: Path, config: Config) -> Llama:
    """Read the tensors, which must be just those that the config calls for."""
    tensors = _Tensors(folder / TENSORS)
    width, size = config.hidden_size, config.head_dim
    heads, shared = config.num_attention_heads, config.num_key_value_heads

    def after_norm(norm: str, rows_by_name: dict[str, int]) -> list[np.ndarray]:
        """Return the matrices that follow a norm, with its gains folded in."""
        gains = tensors.take(norm, width) / math.sqrt(config.rms_norm_eps)
        matrices = {name: tensors.take(name, rows, width) for name, rows in rows_by_name.items()}
        return [_within_limits(name, matrix * gains) for name, matrix in matrices.items()]

    def layer(prefix: str) -> Layer:
        counts = {"q": heads, "k": shared, "v": shared}
        rows = {f"{prefix}.self_attn.{name}_proj": count * size for name, count in counts.items()}
        query, key, value = (
            matrix.reshape(-1, size, width)
            for matrix in after_norm(f"{prefix}.input_layernorm", rows)
        )
        output = tensors.take(f"{prefix}.self_attn.o_proj", width, heads * size)
        outputs = np.split(output, heads, axis=1)
        groups = np.arange(heads) // (heads // shared)  # the key and value that each head uses
        attention = [
            Head(query[head] / math.sqrt(size), key[group], value[group], outputs[head])
            for head, group in enumerate(groups)
        ]
        units = config.intermediate_size
        rows = {f"{prefix}.mlp.{name}_proj": units for name in ("gate", "up")}
        gate, up = after_norm(f"{prefix}.post_attention_layernorm", rows)
        down = tensors.take(f"{prefix}.mlp.down_proj", width, units)
        return Layer(attention, Mlp(gate, up, down).of_units(np.flatnonzero(down.any(axis=0))))

    embeddings = tensors.take("model.embed_tokens", config.vocab_size, width)
    layers = [layer(f"model.layers.{index}") for index in range(config.num_hidden_layers)]
    (unembeddings,) = after_norm("model.norm", {"lm_head": config.vocab_size})
    if tensors.left:
        raise OutOfReachError(f"it also holds the tensor {min(tensors.left)!r}")
    frequencies = config.rope_theta ** (-np.arange(0, size, 2) / size)
    context = config.max_position_embeddings
    return Llama(embeddings, layers, unembeddings, config.rms_norm_eps, frequencies, context)


class _Tensors:
    """The tensors of a file, from which each is taken once."""

    def __init__(self, path: Path):
        try:
            self.left = safetensors.numpy.load_file(path)
        except (OSError, SafetensorError, TypeError, AttributeError) as error:
            raise InputError(f"{path} cannot be read in float32: {error}") from None

    def take(self, name: str, *shape: int) -> np.ndarray:
        """Return the weights of that module in float64, after checking their type and shape."""
        tensor = self.left.pop(f"{name}.weight", None)
        if tensor is None or tensor.dtype != np.float32 or tensor.shape != shape:
            raise OutOfReachError(f"it lacks a float32 tensor {name} of the shape in {CONFIG}")
        return _within_limits(name, tensor.astype(np.float64))


def _within_limits(name: str, matrix: np.ndarray) -> np.ndarray:
    if not np.abs(matrix).max() <= MOST_WEIGHT:  # NaN fails too
        raise OutOfReachError(f"its tensor {name} is so large that float32 might overflow")
    return matrix
