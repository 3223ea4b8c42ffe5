"""What a problem is without any weights: its tokens, its teacher and its stop rule."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Generic, Protocol, TypeVar

import numpy as np

from innersearch.model.registers import Layout
from innersearch.search.dictionaries import Dictionary


class Step(Protocol):
    """The meaning of one search token. Two steps are equal if their discrete blocks are."""

    @property
    def visit(self) -> int | None:
        """The node that the walk moves to, if it moves."""


Instance = TypeVar("Instance")
StepT = TypeVar("StepT", bound=Step)


@dataclass(frozen=True, kw_only=True)
class TokenFormat(ABC, Generic[Instance, StepT]):
    """All that a learned model needs of a problem. A `Policy` adds bounds and weights."""

    nodes: int  # S: the most nodes that an instance may have
    dimension: int  # d

    name: ClassVar[str]

    @cached_property
    def layout(self) -> Layout:
        return Layout(**self.registers())

    @abstractmethod
    def registers(self) -> dict[str, int]:
        """The name and width of each block of a token, in order."""

    @abstractmethod
    def memory(self, instance: Instance, dictionary: Dictionary) -> np.ndarray:
        """The tokens that precede the search, [m, p]."""

    @abstractmethod
    def teacher(self, instance: Instance) -> Iterator[StepT]:
        """The right steps. The first is given to the model, and the rest only judge it."""

    @abstractmethod
    def encode(self, step: StepT, dictionary: Dictionary) -> np.ndarray:
        """The legal token for a step."""

    @abstractmethod
    def decode(self, token: np.ndarray, dictionary: Dictionary) -> StepT:
        """The nearest legal step. Encoding it again is section 5's projector."""

    @abstractmethod
    def stops(self, instance: Instance, step: StepT) -> bool:
        """Whether the search ends at this step."""

    def is_stop(self, instance: Instance, step: StepT) -> bool:
        """Whether the step does nothing but end the search, as a return to the dummy does."""
        return step.visit is None and self.stops(instance, step)

    def lift(
        self, token: np.ndarray, step: StepT, instance: Instance, dictionary: Dictionary
    ) -> np.ndarray:
        """What is added to a token from outside the weights, before the model reads it."""
        return token

    def asked_once(self, instance: Instance) -> Instance:
        """The instance for one run, in which the model and the teacher get the same answers."""
        return instance

    def teacher_forced(self, instance: Instance, dictionary: Dictionary) -> tuple[np.ndarray, int]:
        """The memory and the teacher's tokens, and the length of the first prefix."""
        instance = self.asked_once(instance)
        memory = self.memory(instance, dictionary)
        steps = [
            self.lift(self.encode(step, dictionary), step, instance, dictionary)
            for step in self.teacher(instance)
        ]
        return np.vstack([memory, *steps]), len(memory) + 1

    @property
    def max_tokens(self) -> int:
        """The longest sequence, memory included."""
        return 3 * self.nodes

    def parts(self) -> str:
        """A letter for each part of a token: v for a register as wide as d, and s for a scalar."""
        wider = replace(self, dimension=self.dimension + 1).registers()
        widths = self.registers().items()
        return "".join("s" * width if wider[name] == width else "v" for name, width in widths)

    def symbols(self, step: StepT) -> dict[str, int]:
        """The dictionary's symbol in each register that holds one. Only training needs this."""
        raise NotImplementedError

    def stop_symbols(self) -> dict[str, int]:
        """What a model writes after the teacher's last step; empty if it cannot stop by itself."""
        return {}
