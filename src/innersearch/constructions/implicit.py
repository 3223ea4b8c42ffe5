"""Problem III (Appendix B.3): depth-first search on a tree that is generated on the way."""

import math
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np

from innersearch.constructions.policy import Policy, Writes
from innersearch.errors import InputError
from innersearch.tokens.generated import GeneratedFormat, Record
from innersearch.transformer import gates
from innersearch.transformer.gates import Hidden
from innersearch.transformer.heads import Head, match
from innersearch.transformer.registers import Layout, Linear
from innersearch.transformer.weights import Transformer, deepened
from innersearch.trees.front_ends import ImplicitTree

MAX_FFN_DEPTH = 32


@dataclass(frozen=True, kw_only=True)
class GeneratingPolicy(Policy[ImplicitTree, Record], GeneratedFormat):
    """A policy for a tree that is generated on the way. Its FFNs can be made deeper."""

    thought_bound: float = field()
    ffn_depth: int = 2  # L_ffn. From ½ log₂(d + C) on, the norms meet Theorem 3.3's budget.

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.ffn_depth, Integral) or not 2 <= self.ffn_depth <= MAX_FFN_DEPTH:
            raise InputError(
                f"ffn_depth must be an integer from 2 to {MAX_FFN_DEPTH}, not {self.ffn_depth!r}"
            )

    def weights(self) -> Transformer:
        model = super().weights()
        if self.ffn_depth == 2:
            return model
        return replace(model, ffns=tuple(deepened(ffn, self.ffn_depth) for ffn in model.ffns))


class Implicit(GeneratingPolicy):
    """The construction for Problem III: two layers, of one head and three; p = 12d + C + 9."""

    @property
    def _names(self) -> Layout:
        """The registers, with a second name for each stage at which one changes its meaning."""
        return self.layout.also_named(
            visited_key="forward_thought",  # after the first FFN
            shifted_reward="soft_visited",  # this and the next two: after the overwrite
            route_key="forward_child",
            backtrack_key="back_parent",
        )

    @property
    def tail(self) -> float:
        """The attention that a head may spend on wrong sources.

        No gate rounds a thought, so it is small enough to keep a whole walk's leaks under 2Z /
        10^6.
        """
        return 1e-6 / self.max_tokens

    @property
    def is_selected(self) -> Linear:
        """1 on the record of a selected node, and 0 on that of a candidate."""
        return self.layout.phase[0]

    def attention(self) -> list[dict[str, Head]]:
        x = self._names
        eps = self.coherence
        threshold = (1 + eps) / 2
        # Lemma B.13. For a candidate, a selected record of its child scores (1 - eps) / 2, any
        # other selected record at most the negative of that, and every candidate 0.
        visited = Head(
            score=match(x.visited_key, x.child) - match(threshold * self.is_selected, x.one),
            writes={x.soft_visited: self.is_selected},
            margin=(1 - eps) / 2,
        )
        # Lemma B.15. An unvisited candidate below the current node scores (r + tau)(1 - 2 eps),
        # and everything else at most 0.
        forward = Head(
            score=match(x.forward_key, x.current) - match(2 * eps * x.shifted_reward, x.one),
            writes={x.forward_thought: x.thought, x.forward_child: x.child},
            margin=(1 - 2 * eps) * self.reward_gap,
        )
        # An unvisited candidate below the current node scores (1 - eps) / 2, any other unvisited
        # candidate at most the negative of that, and every other token 0.
        route = Head(
            score=match(x.route_key, x.current) - match(threshold * x.unvisited, x.one),
            writes={x.route: x.unvisited},
            margin=(1 - eps) / 2,
        )
        last_layer = {"forward": forward, "backtrack": self._backtrack(), "route": route}
        return [{"visited": visited}, last_layer]

    def _backtrack(self) -> Head:
        """Return the head that fetches the thought and the parent of the current node's parent.

        A selected record of the parent scores (1 - ε) / 2, any other selected record at most the
        negative of that, and every candidate 0. All the parent's selected records hold the same
        values.
        """
        x = self._names
        eps = self.coherence
        return Head(
            score=match(x.backtrack_key, x.parent) - match((1 + eps) / 2 * self.is_selected, x.one),
            writes={x.back_thought: x.thought, x.back_parent: x.parent},
            margin=(1 - eps) / 2,
        )

    def ffns(self) -> list[Writes]:
        x = self._names
        prepare = self._keep_inputs() | {x.visited_key: self._if_selected(x.current)}
        return [prepare, self._overwrite(), self._format(forward_holds_key=x.unvisited)]

    def _overwrite(self) -> Writes:
        """Return the FFN of Lemma B.14, which writes the keys of the last layer's heads."""
        x = self._names
        unvisited = gates.unless(gates.switch_on(x.one - x.soft_visited, x.one), self.is_selected)
        shifted = x.reward + self.reward_shift * x.one
        largest = self.reward_bound + self.reward_shift
        return self._keep_inputs() | {
            x.exhausted: self._exhausted(),
            # The paper puts this in ρ. Taking it out again would cost the last FFN a factor of R.
            x.shifted_reward: gates.gate(shifted, unvisited, largest),
            x.unvisited: gates.gate(x.one, unvisited, 1),
            x.route_key: gates.gate_symbol(x.current, unvisited),
            x.forward_key: gates.scale_symbol(x.current, shifted, unvisited, largest, x.one),
            x.backtrack_key: self._if_selected(x.current),
        }

    def _format(self, forward_holds_key: Linear) -> Writes:
        """Return the last FFN (Lemma B.16): emit the proposal, or else select or backtrack.

        `forward_holds_key` is 1 on a token whose `forward_child` held its current node as a key.
        """
        x = self.layout
        z = self.thought_bound
        generate = gates.switch_on(x.one - x.exhausted, x.one)
        has_unvisited = gates.switch_on(x.route, x.one)
        forward = gates.unless(has_unvisited, x.one - x.exhausted)
        back = gates.unless(-has_unvisited, x.one - x.exhausted)
        moved = gates.gate(x.forward_thought, forward, z) + gates.gate(x.back_thought, back, z)
        next_phase = x.phase.mapped(np.eye(self.branching + 1, k=-1))
        first_phase = x.exhausted.mapped(np.eye(self.branching + 1, 1))
        return gates.keep(x.one) | {
            x.thought: gates.gate(x.proposed_thought, generate, z) + moved,
            x.source_thought: gates.gate(x.source_thought, generate, z) + moved,
            x.parent: gates.round_symbol(x.parent, generate, x.one)
            + gates.round_symbol(x.current, forward, x.one)
            + self._round_summary(x.back_parent, back, holds_key=self.is_selected),
            x.current: gates.round_symbol(x.current, generate, x.one)
            + self._round_summary(x.forward_child, forward, forward_holds_key)
            + gates.round_symbol(x.parent, back, x.one),
            x.child: gates.round_symbol(x.proposed_child, generate, x.one),
            x.reward: gates.gate(x.proposed_reward, generate, self.reward_bound),
            x.phase: gates.gate(next_phase, generate, 1) + gates.relu(first_phase),
            x.returning: gates.gate(x.one, back, 1),
        }

    def _round_summary(self, register: Linear, switch: Linear, holds_key: Linear) -> Hidden:
        """Round what a head wrote into a register to an embedding, where the switch is on.

        Attention is residual. Where `holds_key` is 1 the register already held the current node U
        as a key, so that is subtracted first.
        """
        x = self.layout
        with_key = gates.unless(switch, 2 * (x.one - holds_key))
        without_key = gates.unless(switch, 2 * holds_key)
        less_the_key = gates.round_symbol(register - x.current, with_key, x.one)
        as_it_is = gates.round_symbol(register, without_key, x.one)
        return less_the_key + as_it_is

    def _exhausted(self) -> Hidden:
        """Return a flag that is 1 for eos, on a return, or after C candidates.

        Every dictionary's eos is all positive, so a fixed vector detects it.
        """
        x = self.layout
        overlap = x.proposed_child.mapped(np.full(self.dimension, 1 / math.sqrt(self.dimension)))
        other_reasons = x.returning + x.phase[self.branching]
        return gates.clip(4 * overlap - 2.5 * x.one + 8 * other_reasons, x.one)

    def _if_selected(self, symbol: Linear) -> Hidden:
        """Return the symbol on a selected record, and 0 on a candidate."""
        return gates.gate_symbol(symbol, gates.switch_on(self.is_selected, self.layout.one))

    def _keep_inputs(self) -> Writes:
        """Return the writes that keep the visible blocks and the proposal.

        These registers come before all other scratch.
        """
        x = self.layout
        scratch_start = x.exhausted.place.start
        return gates.keep(*(r for r in x.registers.values() if r.place.start < scratch_start))
