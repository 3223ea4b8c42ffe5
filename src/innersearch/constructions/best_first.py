"""Best-first search. This construction is ours, and uses only what docs/policies.md offers.

The next node is the unvisited one of highest reward whose parent has been visited.
"""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from innersearch import Head, Tree, TreePolicy, gates, match
from innersearch.constructions.policy import Writes
from innersearch.tokens.explicit import MAX_UNMASKED_NODES
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.specs import BEST_FIRST


class Choice(NamedTuple):
    """One step of best-first search: the node that it visits next."""

    visit: int | None  # None: no node is left


class BestFirst(TreePolicy[Choice]):
    """The construction for best-first search.

    It has two layers, of two heads and one, with p = 3d + 8. Δ separates any two nodes' rewards.
    """

    name: ClassVar[str] = BEST_FIRST.name
    compares_all_nodes = BEST_FIRST.compares_all_nodes
    max_solved_nodes = MAX_UNMASKED_NODES

    def registers(self) -> dict[str, int]:
        d = self.dimension
        return {
            "parent": d,
            "child": d,  # an edge's child, and after the last layer the best open edge's
            "current": d,  # a state's node
            "reward": 1,
            "is_memory": 1,
            "is_state": 1,
            "finished": 1,
            "child_visited": 1,
            "parent_visited": 1,
            "is_open": 1,  # 1 on an edge from a visited node to an unvisited one
            "priority": 1,  # r + τ on such an edge
        }

    def teacher(self, instance: Tree) -> Iterator[Choice]:
        return map(Choice, BEST_FIRST.visits(instance))

    def encode(self, step: Choice, dictionary: Dictionary) -> np.ndarray:
        if step.visit is None:
            return self.layout.tokens(finished=1, is_state=1)
        return self.layout.tokens(current=dictionary[step.visit], is_state=1)

    def decode(self, token: np.ndarray, dictionary: Dictionary) -> Choice:
        if self.layout.finished.read(token) > 1 / 2:
            return Choice(None)
        return Choice(dictionary.nearest(self.layout.current.read(token)))

    def stops(self, instance: Tree, step: Choice) -> bool:
        return step.visit is None

    def attention(self) -> list[dict[str, Head]]:
        x = self.layout
        eps = self.coherence
        # For an edge, the state at the end in question scores (1 - ε) / 2, any other state at most
        # the negative of that, and every edge 0. So the edge reads 1 if there is such a state.
        threshold = match((1 + eps) / 2 * x.is_state, x.is_memory)
        visited = {
            f"{end}_visited": Head(
                score=match(x.current, x[end]) - threshold,
                writes={x[f"{end}_visited"]: x.is_state},
                margin=(1 - eps) / 2,
            )
            for end in ("child", "parent")
        }
        # An open edge scores r + τ ≥ Δ, and every other token 0.
        best = Head(
            score=match(x.priority, x.is_state),
            writes={x.child: x.child, x.is_open: x.is_open},
            margin=self.reward_gap,
        )
        return [visited, {"best": best}]

    def ffns(self) -> list[Writes]:
        x = self.layout
        inputs = gates.keep(x.parent, x.child, x.current, x.reward, x.is_memory, x.is_state)

        # Each of the two flags is within 1/8 of a bit, so their difference is within 1/4.
        one = x.is_memory + x.is_state
        is_open = gates.unless(gates.switch_on(x.parent_visited - x.child_visited, one), x.is_state)
        shifted = x.reward + self.reward_shift * x.is_memory
        mark = gates.keep(x.child, x.is_state) | {
            x.is_open: gates.gate(one, is_open, 1),
            x.priority: gates.gate(shifted, is_open, self.reward_bound + self.reward_shift),
        }

        found = gates.switch_on(x.is_open, x.is_state)
        move = gates.keep(x.is_state) | {
            x.current: gates.round_symbol(x.child, found, x.is_state),
            x.finished: gates.gate(x.is_state, -found, 1),
        }
        return [inputs, mark, move]
