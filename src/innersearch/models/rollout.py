"""The one closed loop: a model reads its own outputs, and the teacher only judges them."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, Protocol

import numpy as np

from innersearch.plumbing.progress import progress
from innersearch.tokens.format import Step, TokenFormat
from innersearch.trees.dictionaries import Dictionary

NODES_SHOWN = 16

# Appends tokens [m, p] to its sequence and predicts the next one.
Decode = Callable[[np.ndarray], np.ndarray]


class WatchedDecoder(Protocol):
    """A decoder that also tells where its heads looked."""

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """Append tokens [m, p] to the sequence, and predict the next one."""

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        """Return each head's attention in the last step.

        The query is the last token. In a layer that revises earlier tokens it is token `edge`.
        """


class WrongStep(NamedTuple):
    """A step at which a model differs from its teacher."""

    number: int  # the root's step is number 0
    predicted: Step | None  # None: the search stopped
    expected: Step | None

    def __str__(self) -> str:
        predicted, expected = (step or "the end" for step in (self.predicted, self.expected))
        return f"step {self.number} is {predicted}, where the teacher has {expected}"


@dataclass(repr=False)
class Rollout:
    """The steps of one run in closed loop, and how they compare with the teacher's."""

    steps: list[Any]
    finished: bool = False  # by the stop rule or `until`, and not by the step limit
    first_wrong: WrongStep | None = None
    token_error: float = 0.0  # the largest in any coordinate, before the first wrong step

    def __repr__(self) -> str:
        walk = self.walk
        nodes = " ".join(map(str, walk[:NODES_SHOWN])) + (" …" if len(walk) > NODES_SHOWN else "")
        outcome = self.first_wrong or ("exact" if self.finished else "cut off by the step limit")
        return f"<Run of {len(self.steps) - 1:,} steps, through {nodes}: {outcome}>"

    @property
    def walk(self) -> list[int]:
        """The nodes visited, the first one and the returns included."""
        return [step.visit for step in self.steps if step.visit is not None]

    @property
    def exact(self) -> bool:
        """Whether the run finished without a wrong step."""
        return self.finished and self.first_wrong is None


def rollout(
    problem: TokenFormat,
    dictionary: Dictionary,
    decode: Decode,
    instance: Any,
    *,
    project: bool = False,
    until: Callable[[Any], bool] | None = None,
    step_limit: int | None = None,
    give_up: bool = False,
) -> Rollout:
    """Run a model on its own outputs, up to the stop rule or a step that `until` accepts.

    With `project`, each output is replaced by the nearest legal token, as in section 5.
    With `give_up`, the run ends at its first wrong step.
    """
    instance = problem.asked_once(instance)
    memory = problem.memory(instance, dictionary)
    teacher = problem.teacher(instance)
    step = next(teacher)
    first = 0 if problem.writes_the_root else 1  # the number of the first step that is predicted
    token = problem.encode(step, dictionary)
    run = Rollout([step] if first else [])
    is_limited_once_wrong = step_limit is None
    if step_limit is None:
        step_limit = problem.max_tokens - len(memory)
    proposed: set[int] = set()  # the nodes that a front end proposed after the first wrong step
    for number in progress(count(first), "steps"):
        if until and run.steps and until(step):
            run.finished = True
            break
        if problem.stops(instance, step):
            run.finished = True
            if not run.first_wrong and (expected := next(teacher, None)) is not None:
                run.first_wrong = WrongStep(number, None, expected)
            break
        if number > step_limit or (run.first_wrong and give_up):
            break
        if run.first_wrong and is_limited_once_wrong:
            # A lost model may circle for ever, and its bounds may allow thousands of steps.
            nodes = len(memory) or run.first_wrong.number + len(proposed)
            if number > 3 * nodes + 3:
                break
        try:
            tokens = problem.lift(token, step, instance, dictionary)[None]
        except Exception:
            if not run.first_wrong:
                raise
            break  # A front end owes no answer about a node that it never proposed.
        if run.first_wrong:
            proposed.update(problem.proposed_nodes(tokens[0] - token, dictionary))
        # The teacher goes second, and so judges by the proposal that the model was given.
        expected = None if run.first_wrong else next(teacher, None)
        token = decode(np.vstack([memory, tokens]) if number == first else tokens)
        step = problem.decode(token, dictionary)
        run.steps.append(step)
        if not run.first_wrong:
            if step == expected:
                error = np.abs(token - problem.encode(expected, dictionary)).max()
                run.token_error = max(run.token_error, float(error))
            elif expected is not None or not problem.is_stop(instance, step):
                run.first_wrong = WrongStep(number, step, expected)
        if project:
            token = problem.encode(step, dictionary)
    return run
