"""Trained weights on disk, with the architecture that they fit."""

import json
from pathlib import Path

import torch

from innersearch.errors import InputError
from innersearch.learning.controller import BilinearController
from innersearch.tensor_files import read_tensors, write_tensors


def save_trained(path: Path, model: BilinearController) -> None:
    tensors = {name: tensor.cpu().numpy() for name, tensor in model.state_dict().items()}
    write_tensors(
        path, tensors, {"model": "bilinear", "architecture": json.dumps(model.architecture)}
    )


def load_trained(path: Path) -> BilinearController:
    tensors, metadata = read_tensors(path)
    if metadata.get("model") != "bilinear":
        raise InputError(f"{path}: these are not the weights of a trained controller")
    model = BilinearController(**json.loads(metadata["architecture"]))
    model.load_state_dict({name: torch.tensor(tensor) for name, tensor in tensors.items()})
    return model
