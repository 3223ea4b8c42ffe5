"""Opening a file of trained weights as the kind of model that it names."""

from pathlib import Path
from typing import TYPE_CHECKING

from innersearch.architectures import ARCHITECTURES, classes_of
from innersearch.errors import InputError
from innersearch.plumbing.tensor_files import TensorFile
from innersearch.trees.teachers import Teacher

if TYPE_CHECKING:
    from innersearch.models.trained import TrainedModel


def holds_trained_weights(file: TensorFile) -> bool:
    """Return whether `save` wrote the file, and not `export`."""
    return "model" in file.metadata


def trained_model_in(file: TensorFile, function: Teacher | None) -> "TrainedModel":
    """Build the model that a file holds. `function` is its teacher, if that was a user's."""
    if file.metadata.get("model") not in ARCHITECTURES:
        raise InputError(f"{file.path}: these are not the weights of a trained controller")
    network_class, model_class = classes_of(file.metadata["model"])
    return model_class.read(file, network_class, function)


def open_trained(path: Path) -> "TrainedModel":
    """Open trained weights to measure them or to pass them on, which needs no user's teacher."""
    return trained_model_in(TensorFile.read(path), function=None)
