"""A trained network with the record of its training, and how it is written.

Reading lies apart, so that a change to it retrains nothing.
"""

import json
from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from innersearch.errors import InputError
from innersearch.networks.network import Network
from innersearch.plumbing.tensor_files import write_tensors
from innersearch.transformer.weights import joined
from innersearch.trees.codes import CAPACITY
from innersearch.trees.specs import DFS, SearchSpec

MOST_SOLVED_NODES = 4096


class Stretch(NamedTuple):
    """The mean loss over some consecutive steps of training."""

    step: int  # its last, counted over all attempts
    attempt: int
    phase: str
    loss: float  # the mean


@dataclass(frozen=True)
class Training:
    """The record of how a model was trained."""

    converged: bool  # whether it passed on the validation trees before the budget ended
    attempts: int
    steps: int  # of all attempts together
    lost_steps: int  # of the attempts that did not give this model
    validation: float  # the share of the validation trees that this model walks exactly
    stretches: list[Stretch] = field(repr=False)
    from_reward: bool = False  # then `validation` counts the walks that visit every node and end

    @property
    def losses(self) -> pd.DataFrame:
        """A table of the mean loss of each stretch, with its last step, attempt and phase."""
        return pd.DataFrame(self.stretches, columns=list(Stretch._fields))


def validation_in_words(share: float, from_reward: bool) -> str:
    """Say what a share of validation trees means, as the end of a sentence about a model."""
    verdict = "reaching every node" if from_reward else "exact"
    return f"{verdict} on {share:.0%} of the validation trees"


class TrainedFor(NamedTuple):
    """The search and the largest trees of a model that was trained on newly drawn trees."""

    nodes: int
    children: int
    problem: str = "dfs"


@dataclass(frozen=True)
class Trained:
    """All that a file of trained weights holds."""

    network: Network
    search: SearchSpec = DFS
    limits: TrainedFor | None = None  # None if it knows one tree and one dictionary
    training: Training | None = None
    changes: str = ""  # what was done to it after the training
    path: Path = Path()  # of its file, if it was read from one

    @property
    def name(self) -> str:
        """The model's name in a message: its file's path, if it has one."""
        return str(self.path) if self.path.name else "the model"

    @property
    def most_nodes(self) -> int:
        """The most nodes that a dictionary of its dimension holds, beside the dummy and eos."""
        return CAPACITY.get(self.network.dimension, 3) - 2

    def require_solvable_size(self, nodes: int) -> None:
        """Refuse a tree that is too large for `solve` with a trained controller."""
        most = min(MOST_SOLVED_NODES, self.most_nodes)
        if nodes > most:
            raise InputError(f"{self.name} takes at most {most:,} nodes, not {nodes:,}")

    def with_network(self, network: Network, change: str) -> Self:
        """Return a copy with changed weights, and without the record of training."""
        return replace(self, network=network, training=None, changes=joined(self.changes, change))

    def with_entries(self, change: Callable[[np.ndarray], np.ndarray], what: str) -> Self:
        """Return a copy with `change` applied to each matrix. Each head's matrices count apart."""
        network = deepcopy(self.network)
        for weight in network.parameters():
            for matrix in weight.data if weight.ndim == 3 else [weight.data]:
                matrix.copy_(matrix.new_tensor(change(matrix.numpy())))
        return self.with_network(network, what)

    def save(self, path: Path) -> None:
        """Write the network's parameters by name, and the rest as metadata."""
        network = self.network
        tensors = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
        metadata = {
            "model": network.architecture,
            "architecture": json.dumps(asdict(network.config)),
        }
        if examples := self.search.examples_to_store():
            metadata["examples"] = examples
        if self.changes:
            metadata["changes"] = self.changes
        if self.limits:
            metadata["trained_for"] = json.dumps(self.limits._asdict())
        if self.training:
            metadata["training"] = json.dumps(asdict(self.training))
        write_tensors(path, tensors, metadata)
