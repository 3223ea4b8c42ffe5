"""A trained network from the contents of its file."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter, ValidationError

from innersearch.architectures import ARCHITECTURES
from innersearch.errors import InputError
from innersearch.networks.network import Network
from innersearch.networks.saving import Trained, TrainedFor, Training
from innersearch.plumbing.tensor_files import TensorFile
from innersearch.trees.specs import stored_search
from innersearch.trees.teachers import Teacher

MOST_SHARPENING = 1e6


def read_trained(
    file: TensorFile, network_class: type[Network], function: Teacher | None
) -> Trained:
    """Build a network of that class from a file. `function` is its teacher, if it was a user's."""
    path, _, metadata = file
    network = _network(file, network_class)
    limits = _trained_for(path, metadata)
    try:
        name = limits.problem if limits else ARCHITECTURES[network.architecture].search
        search = stored_search(name, function, metadata.get("examples", ""))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    training = _training(path, metadata)
    return Trained(network, search, limits, training, metadata.get("changes", ""), path)


def _network(file: TensorFile, model_class: Any) -> Network:
    """Build the network that a file describes, with the file's weights."""
    path, tensors, metadata = file
    config = _architecture(path, model_class.config_class, metadata, tensors)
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
    """Return a file's config, and refuse sizes that its tensors are too few to fill.

    Otherwise a damaged file could ask for a million layers, which take hours to build.
    """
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


def _trained_for(path: Path, metadata: dict[str, str]) -> TrainedFor | None:
    text = metadata.get("trained_for")
    try:
        return TypeAdapter(TrainedFor).validate_json(text) if text else None
    except ValueError as error:
        raise InputError(
            f"{path}: its trained_for is not a number of nodes and of children"
        ) from error


def _training(path: Path, metadata: dict[str, str]) -> Training | None:
    text = metadata.get("training")
    try:
        return TypeAdapter(Training).validate_json(text) if text else None
    except ValueError as error:
        raise InputError(f"{path}: its record of the training is damaged") from error
