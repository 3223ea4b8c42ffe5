"""A trained network from the contents of its file."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter, ValidationError

from innersearch.errors import InputError
from innersearch.networks.network import Network
from innersearch.networks.saving import MODELS, TrainedFor, Training

MOST_SHARPENING = 1e6


def network(path: Path, tensors: dict[str, np.ndarray], metadata: dict[str, str]) -> Network:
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
        least = 0 if name == "pooled" else 1
        most = len(tensors) if name == "layers" else numbers
        if type(size) is int and not least <= size <= most:
            raise InputError(f"{path}: the weights do not fit their architecture's {name} = {size}")
    if not 0 < getattr(config, "sharpening", 1) <= MOST_SHARPENING:
        raise InputError(
            f"{path}: the sharpening must lie above 0, and at most {MOST_SHARPENING:g}"
        )
    return config


def trained_for(path: Path, metadata: dict[str, str]) -> TrainedFor | None:
    text = metadata.get("trained_for")
    try:
        return TypeAdapter(TrainedFor).validate_json(text) if text else None
    except ValueError as error:
        raise InputError(
            f"{path}: its trained_for is not a number of nodes and of children"
        ) from error


def training(path: Path, metadata: dict[str, str]) -> Training | None:
    text = metadata.get("training")
    try:
        return TypeAdapter(Training).validate_json(text) if text else None
    except ValueError as error:
        raise InputError(f"{path}: its record of the training is damaged") from error
