"""Problem II (Appendix B.2): reward-ordered depth-first search on an explicit tree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from innersearch.model import gates
from innersearch.model.heads import Head, match
from innersearch.model.registers import Linear
from innersearch.problems.explicit import TreePolicy
from innersearch.problems.policy import Writes
from innersearch.search.dictionaries import Dictionary
from innersearch.search.teachers import dfs_walk
from innersearch.search.trees import DUMMY, Tree


class State(NamedTuple):
    parent: int
    node: int

    @property
    def visit(self) -> int | None:
        return None if self.node == DUMMY else self.node


class Dfs(TreePolicy[State]):
    """Two layers, of one head and three, with p = 4d + 6."""

    name = "dfs"

    def registers(self) -> dict[str, int]:
        d = self.dimension
        return {
            "parent": d,  # P
            "child": d,  # C: an edge's child; after the overwrite, a state's node too
            "current": d,  # W: a state's node; later the forward head's summary
            "back": d,  # B: the forward head's key; later the backtrack head's summary
            "reward": 1,  # r
            "is_memory": 1,  # m
            "is_state": 1,  # s
            "soft_unvisited": 1,  # η
            "unvisited": 1,  # χ
            "route": 1,  # rt
        }

    def teacher(self, instance: Tree) -> Iterator[State]:
        walk = dfs_walk(instance.root, instance.children)
        return (State(instance.parent(node), node) for node in walk)

    def stops(self, instance: Tree, step: State) -> bool:
        """There is no stop token, but from an exhausted root the model returns to the dummy."""
        return step.node == DUMMY

    def encode(self, step: State, dictionary: Dictionary) -> np.ndarray:
        parent, current = dictionary[step.parent], dictionary[step.node]
        return self.layout.tokens(*np.shape(step.node), parent=parent, current=current, is_state=1)

    def decode(self, token: np.ndarray, dictionary: Dictionary) -> State:
        x = self.layout
        return State(*(dictionary.nearest(block.read(token)) for block in (x.parent, x.current)))

    def attention(self) -> list[dict[str, Head]]:
        x, eps = self.layout, self.coherence
        # Lemma B.5. For an edge, a state at its child scores (1 - 2 eps) / 2, any other state at
        # most -1/2, and every edge 0.
        visited = Head(
            score=match(x.current, x.child) - match((0.5 + eps) * x.is_state, x.is_memory),
            writes={x.soft_unvisited: x.is_memory},
            margin=0.5 - eps,
        )
        # Lemma B.7. An unvisited child of the current node scores (r + tau)(1 - 2 eps), and
        # everything else at most 0.
        forward = Head(
            score=match(x.back, x.child) - match(2 * eps * x.reward + 2 * x.is_state, x.is_state),
            writes={x.current: x.child},
            margin=(1 - 2 * eps) * self.reward_gap,
        )
        # Lemma B.8. A state at the current node's parent scores 1 - 2 eps, and everything else at
        # most -eps. All such states hold the same grandparent.
        backtrack = Head(
            score=match(x.child, x.parent)
            - match(2 * eps * x.is_state + 2 * x.is_memory, x.is_state),
            writes={x.back: x.parent},
            margin=1 - 2 * eps,
        )
        # Lemma B.9. An unvisited child of the current node scores (1 - eps) / 2, any other
        # unvisited edge at most the negative of that, and a visited edge 0.
        route = Head(
            score=match(x.parent, x.child)
            - match((1 + eps) / 2 * x.unvisited + 2 * x.is_state, x.is_state),
            writes={x.route: x.unvisited},
            margin=(1 - eps) / 2,
        )
        return [{"visited": visited}, {"forward": forward, "backtrack": backtrack, "route": route}]

    def ffns(self) -> list[Writes]:
        identity = gates.keep(*self.layout.registers.values())
        x = self.layout
        return [identity, self._overwrite(), self._move(current=x.child, best_child=x.current)]

    def _overwrite(self) -> Writes:
        """Lemma B.6: blank the visited edges, and weigh the others' parents by their rewards."""
        x = self.layout
        one = x.is_memory + x.is_state
        # States leave the first layer with a soft signal too, which must not count.
        unvisited = gates.unless(gates.switch_on(x.soft_unvisited, one), x.is_state)
        shifted = x.reward + self.reward_shift * x.is_memory
        largest = self.reward_bound + self.reward_shift
        return gates.keep(x.is_memory, x.is_state) | {
            x.parent: gates.gate_symbol(x.parent, unvisited)
            + gates.gate_symbol(x.parent, gates.switch_on(x.is_state, one)),
            x.child: gates.gate_symbol(x.child, unvisited) + gates.copy(x.current),
            x.back: gates.scale_symbol(x.parent, shifted, unvisited, largest, one),
            x.reward: gates.gate(shifted, unvisited, largest),
            x.unvisited: gates.gate(one, unvisited, 1),
        }

    def _move(self, current: Linear, best_child: Linear) -> Writes:
        """Lemma B.10: go to the best child if the route says so, and otherwise to the parent."""
        x = self.layout
        one = x.is_state
        forward = gates.switch_on(x.route, one)
        return gates.keep(x.is_state) | {
            x.parent: gates.round_symbol(current, forward, one)
            + gates.round_symbol(x.back, -forward, one),
            x.current: gates.round_symbol(best_child, forward, one)
            + gates.round_symbol(x.parent, -forward, one),
        }
