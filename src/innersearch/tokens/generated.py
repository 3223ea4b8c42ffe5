"""The tokens of Problem III: selected and candidate records, fed by a front end."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from innersearch.errors import InputError, require
from innersearch.tokens.format import TokenFormat
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.front_ends import ImplicitTree, Proposal, remembering, synthetic
from innersearch.trees.tree import DUMMY, Tree, without_gradient

FLOAT32_SLACK = 1e-5  # admits a thought that float32 has carried


@dataclass(frozen=True)
class Record:
    """A step of Problem III: a selected node, or a candidate for one of its children.

    The search is at `node`. In a phase after the first, `child` is a candidate below it.
    """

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


class Expanded(NamedTuple):
    """A node on the teacher's path."""

    selected: Record
    unvisited: list[Record]  # its candidates, the best last


@dataclass(frozen=True, kw_only=True)
class GeneratedFormat(TokenFormat[ImplicitTree, Record]):
    """The tokens of Problem III, depth-first search on a tree that a front end generates."""

    branching: int  # C: the most children of a node
    thought_bound: float = math.inf  # Z: the largest norm of a thought

    name = "implicit"
    carried = ("thought", "source_thought", "proposed_thought", "forward_thought", "back_thought")

    def registers(self) -> dict[str, int]:
        d = self.dimension
        return {
            "thought": d,  # z
            "source_thought": d,  # z_src
            "parent": d,  # P
            "current": d,  # U
            "child": d,  # V
            "reward": 1,  # r
            "phase": self.branching + 1,  # φ, one-hot; the first marks a selected record
            "returning": 1,  # b
            "one": 1,  # ι
            "proposed_thought": d,  # G_z
            "proposed_child": d,  # G_v
            "proposed_reward": 1,  # G_r
            "exhausted": 1,  # χ_eos, widened to any reason not to generate
            "soft_visited": 1,  # η
            "unvisited": 1,  # χ_unv
            "forward_thought": d,  # F_z
            "forward_child": d,  # F_v
            "forward_key": d,  # T_f
            "back_thought": d,  # B_z
            "back_parent": d,  # B_p
            "route": 1,  # ρ
        }

    def asked_once(self, instance: ImplicitTree) -> ImplicitTree:
        if not isinstance(instance, ImplicitTree) or not callable(instance.front_end):
            raise InputError("expected an ImplicitTree of a function and the root's thought")
        return instance._replace(front_end=remembering(instance.front_end))

    def memory(self, instance: ImplicitTree, dictionary: Dictionary) -> np.ndarray:
        if self.checks_instances:
            self.check_dictionary(dictionary, self.nodes)
        return self.layout.tokens(0)

    def instance_for(self, tree: Tree, rng: np.random.Generator) -> ImplicitTree:
        if (widest := np.bincount(tree.parents).max()) > self.branching:
            raise InputError(
                f"a node has {widest:,} children, and these tokens have phases for {self.branching}"
            )
        return synthetic(tree, self.dimension, min(1, self.thought_bound), rng)

    def teacher(self, instance: ImplicitTree) -> Iterator[Record]:
        root = self._checked(Proposal(instance.root_thought, instance.root, 0), "the root")
        thought = np.asarray(root.thought)
        seen = {root.node}
        path: list[Expanded] = []
        selected = Record(DUMMY, root.node, thought, thought)
        while True:
            yield selected
            candidates = yield from self._candidates(instance, selected, seen)
            path.append(Expanded(selected, sorted(candidates, key=lambda each: each.reward)))
            while not path[-1].unvisited:
                path.pop()
                if not path:
                    return
                yield replace(path[-1].selected, returning=True)
            best = path[-1].unvisited.pop()
            selected = Record(best.node, cast(int, best.child), best.thought, best.thought)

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

    def proposed_nodes(self, lifted: np.ndarray, dictionary: Dictionary) -> list[int]:
        return [dictionary.nearest(self.layout.proposed_child.read(lifted))]

    def lift(
        self, token: np.ndarray, step: Record, instance: ImplicitTree, dictionary: Dictionary
    ) -> np.ndarray:
        """Return the token with the front end's next proposal written into it.

        This is the paper's G_pre. Whether the proposal is used is up to the weights.
        """
        proposal = self._propose(instance, step) or Proposal(0, dictionary.eos, 0)
        return token + self.layout.tokens(
            proposed_thought=proposal.thought,
            proposed_child=dictionary[proposal.node],
            proposed_reward=proposal.reward,
        )

    def stops(self, instance: ImplicitTree, step: Record) -> bool:
        return step.node == DUMMY

    def symbols(self, step: Record) -> dict[str, int]:
        symbols = {"parent": step.parent, "current": step.node}
        return symbols if step.child is None else symbols | {"child": step.child}

    def stop_symbols(self) -> dict[str, int]:
        return {"current": DUMMY}

    def require_bounds(self) -> None:
        super().require_bounds()
        require(self.branching, Integral, "branching", "an integer")
        self.require_positive("branching", "thought_bound")

    def _check_bounds(self, proposal: Proposal, where: str) -> None:
        if not abs(proposal.reward) <= self.reward_bound + self.slack:
            raise InputError(
                f"{where} has reward {proposal.reward:g}, "
                f"not a number within R = {self.reward_bound:g} of 0"
            )
        norm = np.linalg.norm(proposal.thought)
        if not norm <= self.thought_bound * (1 + FLOAT32_SLACK):
            raise InputError(
                f"{where} has a thought of norm {norm:g}, not within Z = {self.thought_bound:g}"
            )

    def _check_gaps(self, proposal: Proposal, siblings: list[Record]) -> None:
        for other in siblings:
            if abs(other.reward - proposal.reward) < self.reward_gap - self.slack:
                raise InputError(
                    f"below node {other.node}, siblings {other.child} and {proposal.node} have "
                    f"rewards {other.reward:g} and {proposal.reward:g}, "
                    f"closer than Δ = {self.reward_gap:g}"
                )

    def _candidates(
        self, instance: ImplicitTree, record: Record, seen: set[int]
    ) -> Generator[Record, None, list[Record]]:
        """Yield a record for each child that the front end proposes, and then return them all."""
        siblings: list[Record] = []
        while proposal := self._propose(instance, record):
            child = proposal.node
            if child in seen:
                raise InputError(
                    f"the front end proposed node {child} again, below node {record.node}; "
                    "in a tree each node has one parent and appears once"
                )
            if self.checks_instances:
                self._check_gaps(proposal, siblings)
            seen.add(child)
            record = replace(
                record,
                thought=np.asarray(proposal.thought),
                child=child,
                reward=proposal.reward,
                phase=record.phase + 1,
            )
            siblings.append(record)
            yield record
        return siblings

    def _propose(self, instance: ImplicitTree, record: Record) -> Proposal | None:
        """Return the front end's checked proposal after a record, or None if there is no more."""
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
        """Return a valid proposal in plain types. `where` names it in the message otherwise."""
        thought = proposal.thought
        node, reward = without_gradient(proposal[1:])
        if not isinstance(node, Integral) or not 1 <= int(node) <= self.nodes:
            raise InputError(f"{where} is node {node!r}, not an integer from 1 to S = {self.nodes}")
        where = f"node {node} ({where})"
        if not isinstance(reward, Real):
            raise InputError(f"{where} has reward {reward}, not a number")
        proposal = Proposal(self._padded(thought, where), int(node), float(reward))
        if self.checks_instances:
            self._check_bounds(proposal, where)
        return proposal

    def _padded(self, thought: ArrayLike, where: str) -> np.ndarray:
        """Return a thought as d numbers, with zeros at its end."""
        try:
            values = np.asarray(without_gradient(thought), dtype=float).ravel()
        except (TypeError, ValueError):
            raise InputError(f"{where} has a thought that is not a vector of numbers") from None
        if len(values) > self.dimension:
            raise InputError(
                f"{where} has a thought of {len(values)} numbers, longer than d = {self.dimension}"
            )
        return np.concatenate([values, np.zeros(self.dimension - len(values))])
