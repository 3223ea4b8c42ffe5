"""The tokens of Problem III: selected and candidate records, fed by a front end."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from innersearch.errors import InputError
from innersearch.problems.policy import ROUNDING, Policy
from innersearch.search.dictionaries import Dictionary
from innersearch.search.front_ends import ImplicitTree, Proposal
from innersearch.search.trees import DUMMY


@dataclass(frozen=True)
class Record:
    """The search is at `node`. In a phase after the first, `child` is a candidate below it."""

    parent: int
    node: int
    thought: np.ndarray = field(compare=False, repr=False)  # the candidate's, if there is one
    source_thought: np.ndarray = field(compare=False, repr=False)  # the node's
    returning: bool = False
    phase: int = 1
    child: int | None = None
    reward: float = field(default=0.0, compare=False)

    @property
    def visit(self) -> int | None:
        return self.node if self.phase == 1 and self.node != DUMMY else None


@dataclass(frozen=True, kw_only=True)
class GeneratingPolicy(Policy[ImplicitTree, Record]):
    branching: int  # C: the most children of a node
    thought_bound: float  # Z: the largest norm of a thought

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_positive("branching", "thought_bound")

    def memory(self, instance: ImplicitTree, dictionary: Dictionary) -> np.ndarray:
        if not isinstance(instance, ImplicitTree):
            raise InputError(f"expected an ImplicitTree, not a {type(instance).__name__}")
        self.check_dictionary(dictionary, self.nodes)
        return self.layout.tokens(0)

    def teacher(self, instance: ImplicitTree) -> Iterator[Record]:
        root = self._checked(Proposal(instance.root_thought, instance.root, 0), "the root")
        thought, seen = np.asarray(root.thought), {root.node}
        path: list[tuple[Record, list[Record]]] = []
        fresh = Record(DUMMY, root.node, thought, thought)
        while True:
            yield fresh
            candidates = yield from self._candidates(instance, fresh, seen)
            path.append((fresh, sorted(candidates, key=lambda candidate: candidate.reward)))
            while not path[-1][1]:
                path.pop()
                if not path:
                    return
                yield replace(path[-1][0], returning=True)
            best = path[-1][1].pop()
            fresh = Record(best.node, cast(int, best.child), best.thought, best.thought)

    def encode(self, step: Record, dictionary: Dictionary) -> np.ndarray:
        return self.layout.tokens(
            thought=step.thought,
            source_thought=step.source_thought,
            parent=dictionary[step.parent],
            current=dictionary[step.node],
            child=0 if step.child is None else dictionary[step.child],
            reward=step.reward,
            phase=np.arange(self.branching + 1) == step.phase - 1,
            returning=step.returning,
            one=1,
        )

    def decode(self, token: np.ndarray, dictionary: Dictionary) -> Record:
        x = self.layout
        phase = int(x.phase.read(token).argmax()) + 1
        return Record(
            parent=dictionary.nearest(x.parent.read(token)),
            node=dictionary.nearest(x.current.read(token)),
            thought=x.thought.read(token).astype(float),
            source_thought=x.source_thought.read(token).astype(float),
            returning=bool(x.returning.read(token) > 0.5),
            phase=phase,
            child=dictionary.nearest(x.child.read(token)) if phase > 1 else None,
            reward=float(x.reward.read(token)) if phase > 1 else 0.0,
        )

    def lift(
        self, token: np.ndarray, step: Record, instance: ImplicitTree, dictionary: Dictionary
    ) -> np.ndarray:
        """G_pre: write the front end's proposal. Whether it is used is up to the weights."""
        proposal = self._propose(instance, step) or Proposal(0, dictionary.eos, 0)
        return token + self.layout.tokens(
            proposed_thought=proposal.thought,
            proposed_child=dictionary[proposal.node],
            proposed_reward=proposal.reward,
        )

    def stops(self, instance: ImplicitTree, step: Record) -> bool:
        return step.node == DUMMY

    def _candidates(
        self, instance: ImplicitTree, record: Record, seen: set[int]
    ) -> Generator[Record, None, list[Record]]:
        siblings: list[Record] = []
        while proposal := self._propose(instance, record):
            thought, child, reward = np.asarray(proposal.thought), proposal.node, proposal.reward
            if child in seen:
                raise InputError(
                    f"the front end proposed node {child} again, below node {record.node}; "
                    "in a tree each node has one parent and appears once"
                )
            for other in siblings:
                if abs(other.reward - reward) < self.reward_gap * (1 - ROUNDING):
                    raise InputError(
                        f"below node {record.node}, siblings {other.child} and {child} have "
                        f"rewards {other.reward:g} and {reward:g}, "
                        f"closer than Δ = {self.reward_gap:g}"
                    )
            seen.add(child)
            record = replace(
                record, thought=thought, child=child, reward=reward, phase=record.phase + 1
            )
            siblings.append(record)
            yield record
        return siblings

    def _propose(self, instance: ImplicitTree, record: Record) -> Proposal | None:
        if record.phase > self.branching:
            return None
        proposal = instance.front_end(record.source_thought.copy(), record.node, record.phase)
        if proposal is None:
            return None
        where = f"proposal {record.phase} below node {record.node}"
        if not isinstance(proposal, tuple) or len(proposal) != len(Proposal._fields):
            raise InputError(f"{where} should be a Proposal(thought, node, reward) or None")
        return self._checked(Proposal(*proposal), where)

    def _checked(self, proposal: Proposal, where: str) -> Proposal:
        thought, node, reward = proposal
        if not isinstance(node, Integral) or not 1 <= node <= self.nodes:
            raise InputError(f"{where} is node {node!r}, not an integer from 1 to S = {self.nodes}")
        where = f"node {node} ({where})"
        if not isinstance(reward, Real) or not abs(reward) <= self.reward_bound * (1 + ROUNDING):
            raise InputError(
                f"{where} has reward {reward}, not a number within R = {self.reward_bound:g} of 0"
            )
        return Proposal(self._padded(thought, where), int(node), float(reward))

    def _padded(self, thought: ArrayLike, where: str) -> np.ndarray:
        try:
            values = np.asarray(thought, dtype=float).ravel()
        except (TypeError, ValueError):
            raise InputError(f"{where} has a thought that is not a vector of numbers") from None
        if len(values) > self.dimension:
            raise InputError(
                f"{where} has a thought of {len(values)} numbers, longer than d = {self.dimension}"
            )
        # The slack admits a thought that float32 has carried.
        if not (norm := math.sqrt(values @ values)) <= self.thought_bound * (1 + 1e-5):
            raise InputError(
                f"{where} has a thought of norm {norm:g}, not within Z = {self.thought_bound:g}"
            )
        return np.concatenate([values, np.zeros(self.dimension - len(values))])
