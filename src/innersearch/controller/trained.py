"""A trained network, and how it becomes something that walks."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NoReturn, Self

import numpy as np

from innersearch.controller.rollout import WatchedDecoder
from innersearch.controller.walker import Parts, Walker
from innersearch.errors import InputError
from innersearch.networks import loading
from innersearch.networks.expansion import expand
from innersearch.networks.language import LanguageNetwork
from innersearch.networks.network import Network
from innersearch.networks.saving import TrainedFor, Training, save_trained
from innersearch.networks.tied import TiedNetwork
from innersearch.tokens.explicit import TreeFormat
from innersearch.tokens.format import USUAL_COHERENCE, TokenFormat
from innersearch.tokens.problems import Problem, stored_problem
from innersearch.tokens.text import MOST_NODES
from innersearch.transformer.weights import joined
from innersearch.trees.codes import CAPACITY, usual_code
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.teachers import Teacher

LEAST_GAP = 1e-3  # it refuses no more than it must; how close rewards may come is measured


class OutsideTheClass(Walker):
    def __init__(self, model: Network, tokens: TokenFormat, path: Path, knows_one_dictionary: bool):
        self._model, self._path, self._knows_one = model, path, knows_one_dictionary
        self.format = self.policy = tokens
        self.dtype = np.dtype(np.float32)

    @cached_property
    def dictionary(self) -> Dictionary:  # type: ignore[override]
        if not self._knows_one:
            return usual_code(self.format.nodes, self.format.dimension)
        own = self._path.absolute().parent.with_name("trees") / "train-dictionary.csv"
        try:
            return Dictionary(np.loadtxt(own, delimiter=",", skiprows=1)[:, 1:])
        except (OSError, ValueError) as error:
            raise InputError(f"{self._path} knows only the dictionary in {own}: {error}") from None

    def __repr__(self) -> str:
        return (
            f"<Model for {self.format.name} search, outside the paper's class: {self._path.name}>"
        )

    def decoder(self) -> WatchedDecoder:
        return self._model.decoder()

    def module(self) -> Network:
        return deepcopy(self._model)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a model outside the paper's class has run and module, but no {name}")


@dataclass(frozen=True)
class Trained:
    model: Network
    limits: TrainedFor | None  # None if it knows one tree and one dictionary
    problem: Problem
    max_nodes: int
    training: Training | None = None
    path: Path = Path()  # of its file, if it was read from one
    changes: str = ""  # what was done to it after the training

    @classmethod
    def read(
        cls,
        path: Path,
        tensors: dict[str, np.ndarray],
        metadata: dict[str, str],
        max_nodes: int,
        teacher: Teacher | None,
    ) -> Self:
        model, limits = (
            loading.network(path, tensors, metadata),
            loading.trained_for(path, metadata),
        )
        try:
            problem = stored_problem(
                limits.problem if limits else "dfs", teacher, metadata.get("examples", "")
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if isinstance(model, TiedNetwork) and (
            not limits or problem.tokens(1, model.dimension).parts() != model.config.token
        ):
            raise InputError(f"{path}: its trained_for does not name a problem with its tokens")
        if isinstance(model, LanguageNetwork):
            max_nodes = MOST_NODES
            if not limits or not issubclass(problem.format, TreeFormat):
                raise InputError(f"{path}: its trained_for does not name a search of a prompt")
        max_nodes = min(max_nodes, CAPACITY.get(model.dimension, 3) - 2)
        return cls(
            model,
            limits,
            problem,
            max_nodes,
            loading.training(path, metadata),
            path,
            metadata.get("changes", ""),
        )

    @property
    def name(self) -> str:
        """For a message."""
        return str(self.path) if self.path.name else "the model"

    @property
    def is_tied(self) -> bool:
        return isinstance(self.model, TiedNetwork)

    @property
    def is_language_model(self) -> bool:
        return isinstance(self.model, LanguageNetwork)

    def expanded(
        self, *, nodes: int | None = None, reward_bound: float = 1, reward_gap: float = LEAST_GAP
    ) -> Parts:
        """Its weights sharpen the scores, and scale the rewards to the [-1, 1] of its training."""
        if self.is_language_model:
            raise InputError(
                f"{self.name} is a language model; use `innersearch compile --weights`"
            )
        if not isinstance(self.model, TiedNetwork):
            raise InputError(
                f"{self.path} holds a model outside the paper's class, which has no expansion"
            )
        bounded = self.problem.tokens(
            self._within_limit(nodes),
            self.model.dimension,
            reward_bound=reward_bound,
            reward_gap=reward_gap,
            coherence=USUAL_COHERENCE,
        )
        units = dict.fromkeys(["reward", "proposed_reward"], bounded.reward_unit)
        weights = expand(self.model, bounded.layout, self.model.config.sharpening, units)
        weights = replace(weights, changes=self.changes)
        return Parts(bounded, usual_code(bounded.nodes, bounded.dimension), weights)

    def outside(self, *, nodes: int | None = None) -> OutsideTheClass:
        tokens = self.problem.tokens(self._within_limit(nodes), self.model.dimension)
        return OutsideTheClass(self.model, tokens, self.path, knows_one_dictionary=not self.limits)

    def with_entries(self, change: Callable[[np.ndarray], np.ndarray], what: str) -> Self:
        """The record of training no longer describes the result, so it goes."""
        model = deepcopy(self.model)
        for weight in model.parameters():
            for matrix in weight.data if weight.ndim == 3 else [weight.data]:  # one for each head
                matrix.copy_(matrix.new_tensor(change(matrix.numpy())))
        return replace(self, model=model, training=None, changes=joined(self.changes, what))

    def save(self, path: Path) -> None:
        notes = {"examples": self.problem.fixed.get("examples", ""), "changes": self.changes}
        save_trained(path, self.model, self.limits, self.training, notes)

    def _within_limit(self, nodes: int | None) -> int:
        if nodes and nodes > self.max_nodes:
            raise InputError(f"{self.name} takes at most {self.max_nodes:,} nodes, not {nodes:,}")
        return nodes or self.max_nodes
