"""A trained model as a `Controller`."""

from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike
from torch import nn

from innersearch.errors import InputError
from innersearch.learning.learned import Learned
from innersearch.learning.tied.expansion import expand
from innersearch.learning.tied.model import TiedController
from innersearch.learning.tied.problems import BRANCHING, token_format
from innersearch.learning.weights import load_trained, trained_for
from innersearch.plumbing.randomness import stream
from innersearch.problems.controller import POLICIES, Controller
from innersearch.problems.formats.dfs import DfsFormat
from innersearch.problems.rollout import WatchedDecoder
from innersearch.search.codes import CAPACITY, scrambled_code
from innersearch.search.dictionaries import Dictionary

LOADED_NODES = 2046  # as many as have a coherence of 1/8 at d = 64
LOADED_GAP = 1e-3  # it refuses no more than it must; how close rewards may come is measured
THOUGHT_BOUND = 2  # thoughts have a norm of up to 1 in training, and a trained model blurs them
SHARPENING = {"greedy": 2, "dfs": 2, "implicit": 2}  # chosen on validation trees


def load(path: Path) -> Controller:
    model = load_trained(path)
    if isinstance(model, TiedController):
        return expanded(model, problem_of(model, path), LOADED_NODES, 1, LOADED_GAP)
    return OutsideTheClass(model, path)


def load_tied(path: Path) -> tuple[TiedController, str]:
    """With the name of the problem that it was trained on."""
    model = load_trained(path)
    if not isinstance(model, TiedController):
        raise InputError(f"{path} holds a model outside the paper's class, which has no expansion")
    return model, problem_of(model, path)


def problem_of(model: TiedController, path: Path) -> str:
    limits = trained_for(path)
    if limits is None or limits.problem not in SHARPENING:
        raise InputError(f"{path}: its trained_for does not name one of the three problems")
    if token_format(limits.problem, limits.nodes, model.dimension).parts() != model.config.token:
        raise InputError(f"{path}: its tokens are not those of the problem {limits.problem!r}")
    return limits.problem


def expanded(
    model: TiedController,
    problem: str,
    nodes: int,
    reward_bound: float,
    gap: float,
    dtype: DTypeLike = np.float64,
) -> Controller:
    """Its weights sharpen the scores, and scale the rewards to the [-1, 1] of its training."""
    bounds: dict[str, Any] = {"reward_bound": reward_bound, "reward_gap": gap}
    if problem == "implicit":
        bounds |= {"branching": BRANCHING, "thought_bound": THOUGHT_BOUND}
    policy = POLICIES[problem, False](nodes=nodes, dimension=model.dimension, **bounds)
    units = dict.fromkeys(["reward", "proposed_reward"], reward_bound or 1)
    weights = expand(model, policy.layout, SHARPENING[problem], units)
    return Controller(policy, new_dictionary(nodes, model.dimension), weights, dtype)


def new_dictionary(nodes: int, dimension: int) -> Dictionary:
    """Of the kind that the models are trained and tested on."""
    return scrambled_code(nodes, dimension, stream(0, "solve"))


class OutsideTheClass(Controller):
    """A model with layer norms. It walks, but it has no weights in the paper's form."""

    def __init__(self, model: Learned, path: Path):
        self._model, self._path = model, path
        nodes = min(LOADED_NODES, CAPACITY.get(model.dimension, 3) - 2)
        self.policy: Any = DfsFormat(nodes=nodes, dimension=model.dimension)
        self.dtype = np.dtype(np.float32)

    @cached_property
    def dictionary(self) -> Dictionary:  # type: ignore[override]
        if trained_for(self._path):
            return new_dictionary(self.policy.nodes, self.policy.dimension)
        own = self._path.absolute().parent.with_name("trees") / "train-dictionary.csv"
        try:
            return Dictionary(np.loadtxt(own, delimiter=",", skiprows=1)[:, 1:])
        except (OSError, ValueError) as error:
            raise InputError(f"{self._path} knows only the dictionary in {own}: {error}") from None

    @property
    def weights(self) -> NoReturn:  # type: ignore[override]
        raise InputError(
            f"{self._path} holds a model outside the paper's class; it offers only run and module"
        )

    @property
    def needs_projector(self) -> bool:
        return True

    def decoder(self) -> WatchedDecoder:
        return self._model.decoder()

    def module(self) -> nn.Module:
        return deepcopy(self._model)
