"""Problem I (Appendix B.1): greedy search on an explicit tree."""

import math

from innersearch.constructions.policy import TreePolicy, Writes
from innersearch.tokens.explicit import GreedyFormat, Position
from innersearch.transformer import gates
from innersearch.transformer.heads import Head, match


class Greedy(GreedyFormat, TreePolicy[Position]):
    """The construction for greedy search: one layer of one head, with p = 4d + 2."""

    def attention(self) -> list[dict[str, Head]]:
        x = self.layout
        eps = self.coherence
        # Lemma B.2. A child of the current node scores (r + tau)(1 - 2 eps), and everything else
        # at most 0.
        select = Head(
            score=match(x.weighted_parent, x.child) - match(2 * eps * x.reward, x.is_memory),
            writes={x.best_child: x.child},
            margin=(1 - 2 * eps) * self.reward_gap,
        )
        return [{"select": select}]

    def ffns(self) -> list[Writes]:
        x = self.layout
        one = x.is_memory
        # Lemma B.1. A state has no indicator, but each coordinate of its node has magnitude 1/√d.
        signs = math.sqrt(self.dimension) * x.child
        is_state = (1 / self.dimension) * (gates.relu(signs - one) + gates.relu(-signs - one))
        shifted = x.reward + self.reward_shift * one
        largest = self.reward_bound + self.reward_shift
        prepare = gates.keep(x.parent, x.child) | {
            x.reward: gates.copy(shifted),
            x.is_memory: gates.copy(one) + is_state,
            x.weighted_parent: gates.scale_symbol(x.parent, shifted, 2 * one, largest, one),
        }
        # Lemma B.3. The best child, rounded to its embedding, becomes the next state's node.
        move = {x.child: gates.round_symbol(x.best_child, 2 * one, one)}
        return [prepare, move]
