"""What a search policy is: a token format, and the weights for its bounds."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field

from innersearch.errors import InputError, require
from innersearch.tokens.explicit import TreeFormat
from innersearch.tokens.format import USUAL_COHERENCE, Instance, StepT, TokenFormat
from innersearch.transformer.gates import Hidden, feed_forward
from innersearch.transformer.heads import Head
from innersearch.transformer.registers import Register
from innersearch.transformer.weights import Transformer
from innersearch.trees.tree import Tree

Writes = dict[Register, Hidden]


@dataclass(frozen=True, kw_only=True)
class Policy(TokenFormat[Instance, StepT]):
    """A construction for given sizes and bounds. Its weights depend on nothing else."""

    # `field()` removes the defaults that a format has for these two.
    reward_bound: float = field()
    reward_gap: float = field()
    coherence: float = USUAL_COHERENCE
    score_radius: float | None = None  # Λ_B for every head; None derives exact temperatures

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_bounds()
        if self.score_radius is not None:
            self.require_positive("score_radius")

    @abstractmethod
    def attention(self) -> list[dict[str, Head]]:
        """Return the heads of each layer, by name."""

    @abstractmethod
    def ffns(self) -> list[Writes]:
        """Return what each FFN writes: one before the first layer, and one after each."""

    @property
    def tail(self) -> float:
        """The attention that a head may spend on wrong sources. The gates absorb 1/4."""
        return 1 / 8

    @property
    def reward_shift(self) -> float:
        """The shift τ = R + Δ. Added to a reward, it gives a number in [Δ, 2R + Δ]."""
        return self.reward_bound + self.reward_gap

    def temperature(self, head: Head) -> float:
        """Return the factor λ of a head's scores, from `score_radius` or else from the tail."""
        if self.score_radius is None:
            return head.temperature_for_tail(self.tail, self.max_tokens)
        return head.temperature_for_radius(self.score_radius)

    def named_heads(self) -> dict[str, Head]:
        """Return the heads of all layers, by name."""
        return {name: head for layer in self.attention() for name, head in layer.items()}

    def tails(self) -> dict[str, float]:
        """Return the most attention that each head spends on wrong sources, given its margin."""
        odds = {
            name: self.max_tokens * math.exp(-head.margin * self.temperature(head))
            for name, head in self.named_heads().items()
        }
        return {name: value / (1 + value) for name, value in odds.items()}

    def weights(self) -> Transformer:
        """Check the policy's heads and FFNs, and build their matrices."""
        attention = self.attention()
        writes = self.ffns()
        for part in (*attention, *writes):
            require(part, dict, "each item of the lists from attention and ffns", "a dictionary")
        if not attention or len(writes) != len(attention) + 1:
            raise InputError(
                f"a policy has one FFN more than layers of attention, and at least one layer; "
                f"this has {len(writes)} and {len(attention)}"
            )
        heads = {name: head for layer in attention for name, head in layer.items()}
        for name, head in heads.items():
            head.check(name)
        if len(heads) < sum(map(len, attention)):
            raise InputError("two layers have a head of the same name")
        layers = tuple(
            {name: head.weights(self.temperature(head)) for name, head in layer.items()}
            for layer in attention
        )
        return Transformer(self.layout, tuple(map(feed_forward, writes)), layers, self.causal)


class TreePolicy(TreeFormat[StepT], Policy[Tree, StepT]):
    """A policy for an explicit tree.

    Its layout has the registers `parent`, `child`, `reward` and `is_memory`.
    """
