"""A trained model outside the paper's class, such as Figure 1's, which has layer norms."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from innersearch.errors import InputError
from innersearch.models.model import LOADED_NODES, Setup
from innersearch.models.rollout import WatchedDecoder
from innersearch.models.trained import TrainedModel
from innersearch.networks.network import Network
from innersearch.networks.saving import Trained, TrainedFor
from innersearch.proving.proof import Proof, uncovered
from innersearch.tokens.problems import problem_for
from innersearch.trees.codes import usual_code
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.tree import Tree

if TYPE_CHECKING:
    from innersearch.readers.named import NamedTree


class OutsideTheClass(TrainedModel):
    """A network that torch runs in float32. It has none of the tools that look at heads."""

    kind = "a model outside the paper's class"

    def __init__(self, trained: Trained, nodes: int = LOADED_NODES):
        super().__init__(trained)
        nodes = min(nodes, trained.most_nodes)
        self.format = problem_for(trained.search).tokens(nodes, trained.network.dimension)
        self.policy = self.format
        self.dtype = np.dtype(np.float32)

    def __repr__(self) -> str:
        file = self.trained.path.name
        return f"<Model for {self.format.name} search, outside the paper's class: {file}>"

    @cached_property
    def dictionary(self) -> Dictionary:  # type: ignore[override]
        """Our usual one, or the only one that the model knows, from the folder of its run."""
        if self.trained.limits:
            return usual_code(self.format.nodes, self.format.dimension)
        path = self.trained.path
        own = path.absolute().parent.with_name("trees") / "train-dictionary.csv"
        try:
            return Dictionary(np.loadtxt(own, delimiter=",", skiprows=1)[:, 1:])
        except (OSError, ValueError) as error:
            raise InputError(f"{path} knows only the dictionary in {own}: {error}") from None

    def decoder(self) -> WatchedDecoder:
        return self.trained.network.decoder()

    def module(self) -> Network:
        return deepcopy(self.trained.network)

    def proof(self, nodes: int | None, gap: float) -> Proof:
        return uncovered("it lies outside the paper's class")

    def setup_for(self, named: "NamedTree", raw_rewards: bool, name: str) -> Setup:
        trained = self.trained
        if trained.limits is None:
            raise InputError(
                f"{trained.path} knows one tree and one dictionary; "
                f"use discovered-{trained.search.name}.safetensors"
            )
        tree = named.raw() if raw_rewards else Tree(named.parents, -named.ranks())
        trained.require_solvable_size(len(tree))
        description = f"trained {trained.search.name} controller, d = {trained.network.dimension}"
        warnings = list(_beyond_training(tree, trained.limits, raw_rewards))
        return Setup(OutsideTheClass(trained, len(tree)), tree, description, warnings)

    def _remade(self, trained: Trained) -> Self:
        return type(self)(trained, self.format.nodes)


def _beyond_training(tree: Tree, limits: TrainedFor, raw_rewards: bool) -> Iterator[str]:
    """Yield a warning for each way in which the tree is unlike those of the training."""
    trained_on = "Warning: the weights were trained on"
    if len(tree) > limits.nodes:
        yield f"{trained_on} {limits.nodes} nodes at most, and this tree has {len(tree):,}."
    if (widest := np.bincount(tree.parents).max()) > limits.children:
        risk = f"with {widest:,} the walk may well go wrong"
        yield f"{trained_on} {limits.children} children at most; {risk}."
    if raw_rewards:
        yield f"{trained_on} sibling ranks; with other rewards the walk will probably go wrong."
