"""Writing trained weights. Reading lies apart, so that a change to it retrains nothing."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from innersearch.networks.bilinear import BilinearConfig, BilinearController
from innersearch.networks.general import GeneralConfig, GeneralController
from innersearch.networks.history import Training
from innersearch.networks.learned import Learned
from innersearch.networks.tied import TiedConfig, TiedController
from innersearch.plumbing.tensor_files import write_tensors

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


def save_trained(
    path: Path, model: Learned, limits: TrainedFor | None = None, training: Training | None = None
) -> None:
    tensors = {name: tensor.cpu().numpy() for name, tensor in model.state_dict().items()}
    kind = next(name for name, (known, _) in MODELS.items() if isinstance(model, known))
    metadata = {"model": kind, "architecture": json.dumps(asdict(model.config))}
    if limits:
        metadata["trained_for"] = json.dumps(limits._asdict())
    if training:
        metadata["training"] = json.dumps(asdict(training))
    write_tensors(path, tensors, metadata)
