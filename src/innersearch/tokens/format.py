"""What a problem is without any weights: its tokens, bounds, teacher and stop rule."""

import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np

from innersearch.errors import InputError, require
from innersearch.plumbing.randomness import stream
from innersearch.transformer.registers import Layout
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.tree import Tree, identity, plain_number

MOST_SLACK = 1e-4  # the share of Δ by which rewards may miss their bounds
MAX_REWARD_RANGE = 1e12  # the largest R / Δ
FLOAT32_REWARD_RANGE = 1e4  # the largest R / Δ in float32
USUAL_COHERENCE = 0.25


class Step(Protocol):
    """The meaning of one search token. Two steps are equal if their discrete blocks are."""

    @property
    def visit(self) -> int | None:
        """The node that the walk moves to, if it moves."""


Instance = TypeVar("Instance")
StepT = TypeVar("StepT", bound=Step)


@dataclass(frozen=True, kw_only=True)
class TokenFormat(ABC, Generic[Instance, StepT]):
    """All that a trained model needs of a problem. Without bounds it takes any instance."""

    nodes: int  # S: the most nodes that an instance may have
    dimension: int  # d
    reward_bound: float = math.inf  # R
    reward_gap: float = 0  # Δ
    coherence: float = 1  # ε

    name: ClassVar[str]
    causal: ClassVar[bool] = False
    compares_all_nodes: ClassVar[bool] = False  # whether all nodes compete, or only siblings
    reads_values: ClassVar[bool] = False  # whether the teacher needs more than the rewards' order
    carried: ClassVar[tuple[str, ...]] = ()  # registers that are passed on, and decide nothing
    writes_the_root: ClassVar[bool] = False  # whether the root is predicted, and not given

    def __post_init__(self) -> None:
        vars(self).update({name: plain_number(value) for name, value in vars(self).items()})

    @property
    def slack(self) -> float:
        """The amount by which a reward or a gap may miss its bound through rounding.

        For example, 0.7 - 0.6 is a little under 0.1, above all in float32, and should count as that
        gap.
        """
        return min(2**-21 * (self.reward_bound + self.reward_gap), MOST_SLACK * self.reward_gap)

    @property
    def reward_unit(self) -> float:
        """The number that a trained model divides the rewards by, to bring them into [-1, 1]."""
        return self.reward_bound or 1

    def arguments(self) -> dict[str, Any]:
        """Return the arguments that build this format again, as far as a file can hold them."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def layout(self) -> Layout:
        return Layout(**self.registers())

    @cached_property
    def checks_instances(self) -> bool:
        """Whether instances are held to the bounds. A format without a gap has no bounds."""
        return self.reward_gap > 0

    def unchecked(self) -> Self:
        """Return the same format, for instances that may lie outside the bounds."""
        lenient = copy(self)
        vars(lenient)["checks_instances"] = False
        return lenient

    @abstractmethod
    def registers(self) -> dict[str, int]:
        """Return the name and width of each block of a token, in order."""

    @abstractmethod
    def memory(self, instance: Instance, dictionary: Dictionary) -> np.ndarray:
        """Return the tokens that precede the search, [m, p]."""

    @abstractmethod
    def teacher(self, instance: Instance) -> Iterator[StepT]:
        """Yield the right steps. The first is given to the model, and the rest only judge it."""

    @abstractmethod
    def encode(self, step: StepT, dictionary: Dictionary) -> np.ndarray:
        """Return the legal token for a step."""

    @abstractmethod
    def decode(self, token: np.ndarray, dictionary: Dictionary) -> StepT:
        """Return the legal step nearest to a token. Encoding that is section 5's projector."""

    @abstractmethod
    def stops(self, instance: Instance, step: StepT) -> bool:
        """Return whether the search ends at this step."""

    def is_stop(self, instance: Instance, step: StepT) -> bool:
        """Return whether the step does nothing but end the search, like a return to the dummy."""
        return step.visit is None and self.stops(instance, step)

    def lift(
        self, token: np.ndarray, step: StepT, instance: Instance, dictionary: Dictionary
    ) -> np.ndarray:
        """Return the token as the model reads it, with any input from outside the weights added."""
        return token

    def proposed_nodes(self, lifted: np.ndarray, dictionary: Dictionary) -> list[int]:
        """Return the nodes that a front end proposed. `lifted` is what `lift` added to a token."""
        return []

    def instance_for(self, tree: Tree, rng: np.random.Generator) -> Any:
        """Return what a model is given in order to search that tree."""
        return tree

    def usual_instance(self, tree: Tree) -> Any:
        """Return the instance for a tree, with any random thoughts seeded by the tree itself.

        So a tree always gets the same thoughts, and a failure can be repeated.
        """
        return self.instance_for(tree, stream(0, "thoughts", zlib.crc32(identity(tree))))

    def asked_once(self, instance: Instance) -> Instance:
        """Return the instance for one run, in which model and teacher get the same answers."""
        return instance

    def teacher_forced(self, instance: Instance, dictionary: Dictionary) -> tuple[np.ndarray, int]:
        """Return the memory followed by the teacher's tokens, and the first prefix's length."""
        instance = self.asked_once(instance)
        memory = self.memory(instance, dictionary)
        steps = [
            self.lift(self.encode(step, dictionary), step, instance, dictionary)
            for step in self.teacher(instance)
        ]
        return np.vstack([memory, *steps]), len(memory) + 1

    @property
    def max_tokens(self) -> int:
        """The length of the longest sequence, memory included."""
        return 3 * self.nodes

    def parts(self) -> str:
        """Return a letter for each part of a token: v for a register of width d, s for a scalar."""
        # A register is a vector if its width changes with d.
        wider = replace(self, dimension=self.dimension + 1).registers()
        letters = ""
        for name, width in self.registers().items():
            is_vector = wider[name] != width
            letters += "v" if is_vector else "s" * width
        return letters

    def symbols(self, step: StepT) -> dict[str, int]:
        """Return a step's symbol for each register that holds one. Only training needs this."""
        raise NotImplementedError

    def stop_symbols(self) -> dict[str, int]:
        """Return the symbols that a model writes to end the search, or none if it cannot do so."""
        return {}

    @property
    def suits_float32(self) -> bool:
        """Whether the rewards lie in the range where float32 is exact; see docs/performance.md."""
        in_range = self.reward_bound <= FLOAT32_REWARD_RANGE * self.reward_gap
        return in_range and 1e-12 <= self.reward_gap <= 1e12

    def require_bounds(self) -> None:
        """Refuse bounds that are missing or out of range. The paper's controllers need them all."""
        if not all(isinstance(size, Integral) for size in (self.nodes, self.dimension)):
            raise InputError("nodes and dimension must be integers")
        self.require_positive("nodes", "dimension", "reward_gap")
        for name in ("reward_bound", "coherence"):
            require(getattr(self, name), Real, name, "a number")
        if not 0 <= self.reward_bound < math.inf:
            raise InputError(f"reward_bound must be finite and 0 or more, not {self.reward_bound}")
        if not 0 < self.coherence < 0.5:
            raise InputError(f"coherence must lie between 0 and 1/2, not {self.coherence}")
        if self.reward_bound > MAX_REWARD_RANGE * self.reward_gap:
            raise InputError(
                f"the reward bound is more than {MAX_REWARD_RANGE:g} times the gap, "
                "which float64 cannot resolve; use sibling ranks as rewards"
            )
        if not 1e-100 < self.reward_gap <= self.reward_bound + self.reward_gap < 1e100:
            raise InputError("the gap and the reward bound must lie between 1e-100 and 1e100")

    def require_positive(self, *names: str) -> None:
        """Refuse any of the named fields that is not a positive, finite number."""
        for name in names:
            value = getattr(self, name)
            require(value, Real, name, "a number")
            if not 0 < value < math.inf:
                raise InputError(f"{name} must be positive and finite, not {value}")

    def check_dictionary(self, dictionary: Dictionary, largest_node: int) -> None:
        """Refuse a dictionary of another dimension, too high a coherence or too few nodes."""
        if dictionary.dimension != self.dimension:
            raise InputError(f"the dictionary has d = {dictionary.dimension}, not {self.dimension}")
        if dictionary.coherence > self.coherence:
            raise InputError(
                f"the dictionary has coherence {dictionary.coherence:g}, above {self.coherence:g}"
            )
        if largest_node > dictionary.nodes:
            raise InputError(f"node {largest_node} is past the dictionary's {dictionary.nodes}")
