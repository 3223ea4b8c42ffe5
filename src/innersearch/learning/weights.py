"""Trained weights on disk, with the architecture that they fit."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import TypeAdapter, ValidationError

from innersearch.errors import InputError
from innersearch.learning.bilinear import BilinearConfig, BilinearController
from innersearch.learning.general import GeneralConfig, GeneralController
from innersearch.learning.learned import Learned
from innersearch.learning.tied.model import TiedConfig, TiedController
from innersearch.plumbing.tensor_files import read_metadata, read_tensors, write_tensors

# By the name in a file's metadata: the class, and that of its config.
MODELS: dict[str, tuple[Any, Any]] = {
    "bilinear": (BilinearController, BilinearConfig),
    "general": (GeneralController, GeneralConfig),
    "tied": (TiedController, TiedConfig),
}


class TrainedFor(NamedTuple):
    """The limits of the trees behind a model that was trained on ever new ones."""

    nodes: int
    children: int
    problem: str = "dfs"


def save_trained(path: Path, model: Learned, limits: TrainedFor | None = None) -> None:
    tensors = {name: tensor.cpu().numpy() for name, tensor in model.state_dict().items()}
    kind = next(name for name, (known, _) in MODELS.items() if isinstance(model, known))
    metadata = {"model": kind, "architecture": json.dumps(asdict(model.config))}
    if limits:
        metadata["trained_for"] = json.dumps(limits._asdict())
    write_tensors(path, tensors, metadata)


def load_trained(path: Path) -> Learned:
    tensors, metadata = read_tensors(path)
    if metadata.get("model") not in MODELS:
        raise InputError(f"{path}: these are not the weights of a trained controller")
    model_class, config_class = MODELS[metadata["model"]]
    config = _architecture(path, config_class, metadata, tensors)
    try:
        with torch.device("meta"):  # no memory is taken until the shapes are known to fit
            model = model_class(config)
        state = {
            name: torch.tensor(tensor, dtype=torch.float32) for name, tensor in tensors.items()
        }
        model.load_state_dict(state, assign=True)
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path}: the weights do not fit their architecture") from error
    return model


def _architecture(
    path: Path, config_class: Any, metadata: dict[str, str], tensors: dict[str, np.ndarray]
) -> Any:
    """Checked against the file's size, since building a million layers would take hours."""
    try:
        config = TypeAdapter(config_class).validate_json(metadata.get("architecture", ""))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{path}: the weights do not fit their architecture: {fault['msg']} {fault['loc']}"
        ) from None
    numbers = sum(tensor.size for tensor in tensors.values())
    for name, size in asdict(config).items():
        most = len(tensors) if name == "layers" else numbers
        if type(size) is int and not 1 <= size <= most:
            raise InputError(f"{path}: the weights do not fit their architecture's {name} = {size}")
    return config


def trained_for(path: Path) -> TrainedFor | None:
    text = read_metadata(path).get("trained_for")
    try:
        return TypeAdapter(TrainedFor).validate_json(text) if text else None
    except ValueError as error:
        raise InputError(
            f"{path}: its trained_for is not a number of nodes and of children"
        ) from error
