"""Search under a causal mask. This construction is ours; docs/causal.md has the argument.

An edge cannot learn that it has been visited, since the visit comes later. So the state asks
instead: the next child is the best one whose reward lies below that of every visited child.
"""

import math
from abc import abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from innersearch.constructions.dfs import Dfs
from innersearch.constructions.greedy import Greedy
from innersearch.constructions.implicit import Implicit
from innersearch.constructions.policy import Policy, Writes
from innersearch.errors import InputError
from innersearch.transformer import gates
from innersearch.transformer.heads import Head, match
from innersearch.transformer.registers import Layout, Linear, Register

MAX_REWARD_RANGE = 1000  # of R / Δ: two registers take a coordinate for every Δ/4 of [-R, R]
_RENAMED = {
    "soft_unvisited": "own_reward",
    "soft_visited": "own_reward",
    "unvisited": "worst_visited",  # τ less the reward of the worst visited child, or 0
}


class Roles(NamedTuple):
    """Where a problem keeps what the shared heads need. A candidate counts as an edge."""

    is_edge: Linear
    is_state: Linear
    can_query: Linear  # 1 on every token that may come last
    edge_parent: Linear
    state_parent_key: Register
    edge_parent_key: Register


class RewardThreshold(Policy):
    """The heads and FFN parts that Problems II and III share."""

    causal = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reward_bound > MAX_REWARD_RANGE * self.reward_gap:
            raise InputError(
                f"a causal controller's reward bound is at most {MAX_REWARD_RANGE:,} times the "
                "gap; use sibling ranks as rewards"
            )

    @property
    @abstractmethod
    def roles(self) -> Roles: ...

    @cached_property
    def _grid(self) -> np.ndarray:
        """The grid's rewards g_i, in units of its step h = Δ/4. They cover [-R, R]."""
        reach = math.ceil(4 * self.reward_bound / self.reward_gap)
        return np.arange(-reach, reach + 2)

    @property
    def _penalty(self) -> float:
        """K, which a wrong source loses from its score.

        It is twice the span of the shifted rewards, which leaves slack for rounding errors.
        """
        return 4 * self.reward_shift

    @property
    def _threshold_tail(self) -> float:
        """The tail at which two heads in a row misplace the threshold by at most Δ/16."""
        return self.reward_gap / (16 * self._penalty)

    def _with_own_scratch(self, registers: dict[str, int]) -> dict[str, int]:
        """Return the paper's registers, with η and χ renamed, and then two for the grid."""
        renamed = {_RENAMED.get(name, name): width for name, width in registers.items()}
        return renamed | {"key": len(self._grid), "query": len(self._grid)}

    def _own_reward(self) -> Head:
        """Return the head that fetches the reward of a state's node.

        The edge into the current node scores 1, and every other token at most ε.
        """
        x = self.layout
        return Head(match(x.child, x.current), {x.own_reward: x.reward}, 1 - self.coherence)

    def _mark_states(self) -> Writes:
        """Return the FFN writes that keep a parent, as a key, and a reward on the states alone."""
        x = self.layout
        role = self.roles
        on_states = gates.switch_on(role.is_state, role.is_state + role.is_edge)
        return {
            role.state_parent_key: gates.gate_symbol(x.parent, on_states),
            x.own_reward: gates.gate(x.own_reward, on_states, self.reward_shift),
        }

    def _worst_visited(self) -> Head:
        """Return the head that fetches τ - r for the worst visited child of the current node.

        A state at a child of the current node scores τ - r ≥ Δ, an edge 0, and any other token
        less.
        """
        x = self.layout
        role = self.roles
        badness = self.reward_shift * role.is_state - x.own_reward
        return Head(
            score=self._if_below_current(role.state_parent_key, role.is_state, badness),
            writes={x.worst_visited: badness},
            margin=self.reward_gap / 2,  # the rewards that states have fetched are slightly off
        )

    def _spread_on_grid(self) -> Writes:
        """Return the FFN writes that spread rewards and thresholds over the grid.

        Then ⟨key, query⟩ is 1 if the edge's reward is at least the threshold, and 0 if it is Δ
        below.
        """
        x = self.layout
        role = self.roles
        step = self.reward_gap / 4  # h
        on_edges = gates.switch_on(role.is_edge, role.is_state + role.is_edge)
        offset = (1 / step) * x.reward - role.is_edge.mapped(self._grid[:, None])
        threshold = self.reward_shift * role.can_query - x.worst_visited
        ramp = role.can_query.mapped(self._grid[:, None] + 2.5) - (1 / step) * threshold
        return {
            role.edge_parent_key: gates.gate_symbol(role.edge_parent, on_edges),
            x.key: gates.clip(offset + role.is_edge, role.is_edge)
            - gates.clip(offset, role.is_edge),
            x.query: gates.clip(ramp, role.can_query),
        }

    def _pick(self, writes: dict[Register, Linear]) -> Head:
        """Return the head that reads the best unvisited child, and writes `writes` and the route.

        An unvisited child of the current node scores r + τ ≥ Δ, a state 0, and any other token
        less.
        """
        x = self.layout
        role = self.roles
        goodness = x.reward + self.reward_shift * role.is_edge
        return Head(
            score=self._if_below_current(role.edge_parent_key, role.is_edge, goodness)
            - match(self._penalty * x.key, x.query),
            writes=writes | {x.route: role.is_edge},
            margin=self.reward_gap,
        )

    def _if_below_current(self, parent: Linear, kind: Linear, score: Linear) -> sparse.csr_array:
        """Return `score` as a matrix that penalises the sources not below the current node.

        A source for which `kind` is 1 loses K or more, unless its `parent` is the current node.
        """
        weight = self._penalty / (1 - self.coherence)
        refund = match(weight * parent, self.layout.current)  # in full only for the right parent
        penalised = match(score - weight * kind, self.roles.can_query)
        return refund + penalised


class CausalGreedy(Greedy):
    """Greedy search under a causal mask, with the paper's weights unchanged.

    With one layer, only the last token's attention counts.
    """

    causal = True


class CausalDfs(RewardThreshold, Dfs):
    """DFS under a causal mask: three layers, of one head, one head and two."""

    max_solved_nodes = math.inf
    max_solved_siblings = 2 * MAX_REWARD_RANGE + 1

    def registers(self) -> dict[str, int]:
        return self._with_own_scratch(super().registers())

    @property
    def _names(self) -> Layout:
        return self.layout.also_named(
            parent_key="back",  # a state's parent after FFN 1, and an edge's after FFN 2
            node="current",
            best_child="child",  # this and the next: after the last layer
            grandparent="back",
        )

    @property
    def roles(self) -> Roles:
        x = self._names
        return Roles(
            is_edge=x.is_memory,
            is_state=x.is_state,
            can_query=x.is_state,
            edge_parent=x.parent,
            state_parent_key=x.parent_key,
            edge_parent_key=x.parent_key,
        )

    @property
    def tail(self) -> float:
        return self._threshold_tail

    def attention(self) -> list[dict[str, Head]]:
        x = self._names
        # The edge into the parent scores 1, and every other token at most ε.
        grandparent = Head(
            score=match(x.child, x.parent),
            writes={x.grandparent: x.parent_key},
            margin=1 - self.coherence,
        )
        return [
            {"own_reward": self._own_reward()},
            {"worst_visited": self._worst_visited()},
            {"pick": self._pick({x.best_child: x.child}), "grandparent": grandparent},
        ]

    def ffns(self) -> list[Writes]:
        x = self.layout
        inputs = gates.keep(x.parent, x.child, x.current, x.reward, x.is_memory, x.is_state)
        return [inputs, inputs | self._mark_states(), inputs | self._spread_on_grid(), self._move()]


class CausalImplicit(RewardThreshold, Implicit):
    """Problem III under a causal mask: three layers, of one head, one head and two.

    Its last FFN is the paper's formatter.
    """

    def registers(self) -> dict[str, int]:
        return self._with_own_scratch(super().registers())

    @property
    def _names(self) -> Layout:
        return self.layout.also_named(
            state_parent_key="back_parent",  # after FFN 1
            backtrack_key="back_parent",  # after FFN 2
        )

    @property
    def roles(self) -> Roles:
        x = self._names
        return Roles(
            is_edge=x.one - self.is_selected,
            is_state=self.is_selected,
            can_query=x.one,
            edge_parent=x.current,
            state_parent_key=x.state_parent_key,
            edge_parent_key=x.forward_key,
        )

    @property
    def tail(self) -> float:
        return min(super().tail, self._threshold_tail)

    def attention(self) -> list[dict[str, Head]]:
        x = self.layout
        pick = self._pick({x.forward_thought: x.thought, x.forward_child: x.child})
        return [
            {"own_reward": self._own_reward()},
            {"worst_visited": self._worst_visited()},
            {"pick": pick, "backtrack": self._backtrack()},
        ]

    def ffns(self) -> list[Writes]:
        x = self._names
        inputs = self._keep_inputs()
        flags = {x.exhausted: self._exhausted(), x.backtrack_key: self._if_selected(x.current)}
        spread = inputs | self._spread_on_grid() | flags
        return [
            inputs,
            inputs | self._mark_states(),
            spread,
            self._format(forward_holds_key=0 * x.one),
        ]
