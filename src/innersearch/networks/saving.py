"""Writing trained weights, with the record of their training.

Reading lies apart, so that a change to it retrains nothing.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from innersearch.networks.bilinear import BilinearConfig, BilinearNetwork
from innersearch.networks.general import GeneralConfig, GeneralNetwork
from innersearch.networks.language import LanguageConfig, LanguageNetwork
from innersearch.networks.network import Network
from innersearch.networks.tied import TiedConfig, TiedNetwork
from innersearch.plumbing.tensor_files import write_tensors

# By the name in a file's metadata: the class, and that of its config.
MODELS: dict[str, tuple[Any, Any]] = {
    "bilinear": (BilinearNetwork, BilinearConfig),
    "general": (GeneralNetwork, GeneralConfig),
    "language": (LanguageNetwork, LanguageConfig),
    "tied": (TiedNetwork, TiedConfig),
}


class Stretch(NamedTuple):
    """Some steps of training."""

    step: int  # its last, counted over all attempts
    attempt: int
    phase: str
    loss: float  # the mean


@dataclass(frozen=True)
class Training:
    converged: bool  # whether it passed on the validation trees before the budget ended
    attempts: int
    steps: int  # of all attempts together
    lost_steps: int  # of the attempts that did not give this model
    validation: float  # the share of the validation trees that this model walks exactly
    stretches: list[Stretch] = field(repr=False)

    @property
    def losses(self) -> pd.DataFrame:
        return pd.DataFrame(self.stretches, columns=list(Stretch._fields))


class TrainedFor(NamedTuple):
    """The limits of the trees behind a model that was trained on ever new ones."""

    nodes: int
    children: int
    problem: str = "dfs"


def save_trained(
    path: Path,
    model: Network,
    limits: TrainedFor | None = None,
    training: Training | None = None,
    notes: Mapping[str, str] = {},
) -> None:
    tensors = {name: tensor.cpu().numpy() for name, tensor in model.state_dict().items()}
    kind = next(name for name, (known, _) in MODELS.items() if isinstance(model, known))
    metadata = {"model": kind, "architecture": json.dumps(asdict(model.config))}
    metadata |= {name: text for name, text in notes.items() if text}
    if limits:
        metadata["trained_for"] = json.dumps(limits._asdict())
    if training:
        metadata["training"] = json.dumps(asdict(training))
    write_tensors(path, tensors, metadata)
