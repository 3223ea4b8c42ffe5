"""What a search policy is: a token format, with bounds and the weights for them."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

from innersearch.errors import InputError, require
from innersearch.model.gates import Hidden, feed_forward
from innersearch.model.heads import Head
from innersearch.model.registers import Register
from innersearch.model.transformer import Transformer
from innersearch.problems.formats.format import Instance, StepT, TokenFormat
from innersearch.search.dictionaries import Dictionary

ROUNDING = 1e-9  # 0.3 - 0.2 is a little under 0.1, and should still count as that gap
MAX_REWARD_RANGE = 1e12  # of R / Δ
FLOAT32_REWARD_RANGE = 1e4


Writes = dict[Register, Hidden]


@dataclass(frozen=True, kw_only=True)
class Policy(TokenFormat[Instance, StepT]):
    """A construction for given sizes and bounds. Its weights depend on nothing else."""

    reward_bound: float  # R
    reward_gap: float  # Δ
    coherence: float = 0.25  # ε
    score_radius: float | None = None  # Λ_B for every head; None derives exact temperatures

    causal: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not all(isinstance(size, Integral) for size in (self.nodes, self.dimension)):
            raise InputError("nodes and dimension must be integers")
        self.require_positive("nodes", "dimension", "reward_gap")
        if self.score_radius is not None:
            self.require_positive("score_radius")
        for name in ("reward_bound", "coherence"):
            require(getattr(self, name), Real, name, "a number")
        if not 0 <= self.reward_bound < math.inf:
            raise InputError(f"reward_bound must be finite and 0 or more, not {self.reward_bound}")
        if not 0 < self.coherence < 0.5:
            raise InputError(f"coherence must lie between 0 and 1/2, not {self.coherence}")
        if self.reward_bound > MAX_REWARD_RANGE * self.reward_gap:
            raise InputError(
                f"the reward bound is more than {MAX_REWARD_RANGE:g} times the gap, "
                "which float64 cannot resolve; use sibling ranks as rewards"
            )
        if not 1e-100 < self.reward_gap <= self.reward_shift < 1e100:
            raise InputError("the gap and the reward bound must lie between 1e-100 and 1e100")

    def require_positive(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            require(value, Real, name, "a number")
            if not 0 < value < math.inf:
                raise InputError(f"{name} must be positive and finite, not {value}")

    @abstractmethod
    def attention(self) -> list[dict[str, Head]]:
        """The heads of each layer, by name."""

    @abstractmethod
    def ffns(self) -> list[Writes]:
        """What each FFN writes: one before the first layer, and one after each."""

    @property
    def tail(self) -> float:
        """The attention that a head may spend on wrong sources. The gates absorb 1/4."""
        return 1 / 8

    @property
    def reward_shift(self) -> float:
        """τ: added to a reward, it gives a number in [Δ, 2R + Δ]."""
        return self.reward_bound + self.reward_gap

    @property
    def suits_float32(self) -> bool:
        """Whether the rewards lie in the range where float32 is exact; see docs/performance.md."""
        in_range = self.reward_bound <= FLOAT32_REWARD_RANGE * self.reward_gap
        return in_range and 1e-12 <= self.reward_gap <= 1e12

    def temperature(self, head: Head) -> float:
        if self.score_radius is None:
            return head.temperature_for_tail(self.tail, self.max_tokens)
        return head.temperature_for_radius(self.score_radius)

    def named_heads(self) -> dict[str, Head]:
        return {name: head for layer in self.attention() for name, head in layer.items()}

    def tails(self) -> dict[str, float]:
        """By each head's margin, the most attention that it spends on wrong sources."""
        odds = {
            name: self.max_tokens * math.exp(-head.margin * self.temperature(head))
            for name, head in self.named_heads().items()
        }
        return {name: value / (1 + value) for name, value in odds.items()}

    def weights(self) -> Transformer:
        attention, writes = self.attention(), self.ffns()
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

    def check_dictionary(self, dictionary: Dictionary, largest_node: int) -> None:
        if dictionary.dimension != self.dimension:
            raise InputError(f"the dictionary has d = {dictionary.dimension}, not {self.dimension}")
        if dictionary.coherence > self.coherence:
            raise InputError(
                f"the dictionary has coherence {dictionary.coherence:g}, above {self.coherence:g}"
            )
        if largest_node > dictionary.nodes:
            raise InputError(f"node {largest_node} is past the dictionary's {dictionary.nodes}")
