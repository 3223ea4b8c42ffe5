"""What every kind of trained model does in the same way."""

from collections import defaultdict
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from torch import Tensor

from innersearch.errors import InputError
from innersearch.models.model import Model
from innersearch.models.opening import open_trained
from innersearch.models.perturbation import perturbation
from innersearch.networks.loading import read_trained
from innersearch.networks.network import Network
from innersearch.networks.saving import Trained, Training
from innersearch.plumbing.files import as_path
from innersearch.plumbing.tensor_files import TensorFile, refuse_to_replace_weights
from innersearch.training.loop import own_torch_settings
from innersearch.training.trajectories import Trajectories
from innersearch.trees.teachers import Teacher
from innersearch.trees.tree import Tree


class TrainedModel(Model):
    """A model that is made from a trained network, and from nothing else."""

    trained: Trained
    # Up to this size, one pass over the teacher's walk is quicker than the closed loop.
    most_screened_nodes: ClassVar[int] = 0

    def __init__(self, trained: Trained):
        self.trained = trained

    @classmethod
    def read(cls, file: TensorFile, network_class: type[Network], function: Teacher | None) -> Self:
        """Build the model from the contents of its file."""
        return cls(read_trained(file, network_class, function))

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open a file that must hold this kind of model. A user's teacher is not needed."""
        model = open_trained(path)
        if not isinstance(model, cls):
            raise InputError(f"{path} holds {model.kind}, and this needs {cls.kind}")
        return model

    @property
    def changes(self) -> str:
        return self.trained.changes

    @property
    def training(self) -> Training | None:
        return self.trained.training

    def save(self, path: str | Path) -> None:
        path = as_path(path, "the path")
        refuse_to_replace_weights(path, "architecture", self.changes)
        self.trained.save(path)

    def perturbed(self, noise: float = 0, bits: int | None = None, seed: int = 0) -> Self:
        return self._remade(self.trained.with_entries(*perturbation(noise, bits, seed)))

    def _remade(self, trained: Trained) -> Self:
        """Return a model like this one, with other weights."""
        return type(self)(trained)

    def leads(self, trees: list[Tree]) -> np.ndarray:
        leads = np.full(len(trees), np.nan)
        indices_by_size = defaultdict(list)
        for index, tree in enumerate(trees):
            if 1 < len(tree) <= self.most_screened_nodes:
                indices_by_size[len(tree)].append(index)
        tokens = self.format.unchecked()
        stops = bool(tokens.stop_symbols())
        with own_torch_settings():
            for indices in indices_by_size.values():
                instances = [tokens.usual_instance(trees[index]) for index in indices]
                walks = Trajectories(tokens, instances, self.dictionary, stops)
                leads[indices] = walks.margins(self._predictions(walks))
        return leads

    def _predictions(self, walks: Trajectories) -> Tensor:
        """Return the network's output after each prefix of the teacher's tokens."""
        return walks.predict(self.trained.network)
