"""Problem II (Appendix B.2): reward-ordered depth-first search on an explicit tree."""

import math

from innersearch.constructions.policy import TreePolicy, Writes
from innersearch.tokens.explicit import DfsFormat, State
from innersearch.transformer import gates
from innersearch.transformer.heads import Head, match
from innersearch.transformer.registers import Layout

# Lemma B.6 leaves the width of its ramp open. A gate that is this many times as high as its value
# opens within 1/64 of the threshold 1/2. A wide ramp lets visited edges leak into the route.
RAMP_STEEPNESS = 16
RAMP_HALF_WIDTH = 1 / (4 * RAMP_STEEPNESS)


class Dfs(DfsFormat, TreePolicy[State]):
    """The construction for DFS: two layers, of one head and three, with p = 4d + 6."""

    @property
    def _names(self) -> Layout:
        """The registers, with a second name for each stage at which one changes its meaning."""
        return self.layout.also_named(
            node="child",  # after the overwrite: an unvisited edge's child, or a state's node
            weighted_parent="back",  # after the overwrite: the forward head's key
            best_child="current",  # after the second layer
            grandparent="back",  # after the second layer
        )

    def attention(self) -> list[dict[str, Head]]:
        x = self._names
        eps = self.coherence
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
            score=match(x.weighted_parent, x.node)
            - match(2 * eps * x.reward + 2 * x.is_state, x.is_state),
            writes={x.best_child: x.node},
            margin=(1 - 2 * eps) * self.reward_gap,
        )
        # Lemma B.8. A state at the current node's parent scores 1 - 2 eps, and everything else at
        # most -eps. All such states hold the same grandparent.
        backtrack = Head(
            score=match(x.node, x.parent)
            - match(2 * eps * x.is_state + 2 * x.is_memory, x.is_state),
            writes={x.grandparent: x.parent},
            margin=1 - 2 * eps,
        )
        # Lemma B.9. An unvisited child of the current node scores (1 - eps) / 2, any other
        # unvisited edge at most the negative of that, and a visited edge 0.
        route = Head(
            score=match(x.parent, x.node)
            - match((1 + eps) / 2 * x.unvisited + 2 * x.is_state, x.is_state),
            writes={x.route: x.unvisited},
            margin=(1 - eps) / 2,
        )
        return [{"visited": visited}, {"forward": forward, "backtrack": backtrack, "route": route}]

    def ffns(self) -> list[Writes]:
        identity = gates.keep(*self.layout.registers.values())
        return [identity, self._overwrite(), self._move()]

    def _overwrite(self) -> Writes:
        """Return the FFN of Lemma B.6, which follows the first layer.

        It blanks the visited edges, and weighs the other edges' parents by their rewards.
        """
        x = self._names
        one = x.is_memory + x.is_state
        # States leave the first layer with a soft signal too, which must not count.
        unvisited = gates.unless(gates.switch_on(x.soft_unvisited, one), x.is_state)
        shifted = x.reward + self.reward_shift * x.is_memory
        reward_height = RAMP_STEEPNESS * (self.reward_bound + self.reward_shift)
        symbol_height = RAMP_STEEPNESS / math.sqrt(self.dimension)
        return gates.keep(x.is_memory, x.is_state) | {
            x.parent: gates.gate(x.parent, unvisited, symbol_height)
            + gates.gate_symbol(x.parent, gates.switch_on(x.is_state, one)),
            x.node: gates.gate(x.child, unvisited, symbol_height) + gates.copy(x.current),
            x.weighted_parent: gates.scale_symbol(x.parent, shifted, unvisited, reward_height, one),
            x.reward: gates.gate(shifted, unvisited, reward_height),
            x.unvisited: gates.gate(one, unvisited, RAMP_STEEPNESS),
        }

    def _move(self) -> Writes:
        """Return the last FFN (Lemma B.10): to the best child if the route says so, else back."""
        x = self._names
        one = x.is_state
        forward = gates.switch_on(x.route, one)
        return gates.keep(x.is_state) | {
            x.parent: gates.round_symbol(x.node, forward, one)
            + gates.round_symbol(x.grandparent, -forward, one),
            x.current: gates.round_symbol(x.best_child, forward, one)
            + gates.round_symbol(x.parent, -forward, one),
        }
