"""What policies on a generated tree share: they refuse proposals that are out of their bounds."""

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from innersearch.errors import InputError, require
from innersearch.model.transformer import Transformer, deepened
from innersearch.problems.formats.generated import GeneratedFormat, Record
from innersearch.problems.policy import ROUNDING, Policy
from innersearch.search.dictionaries import Dictionary
from innersearch.search.front_ends import ImplicitTree, Proposal

MAX_FFN_DEPTH = 32
FLOAT32_SLACK = 1e-5  # admits a thought that float32 has carried


@dataclass(frozen=True, kw_only=True)
class GeneratingPolicy(GeneratedFormat, Policy[ImplicitTree, Record]):
    thought_bound: float  # Z: the largest norm of a thought
    ffn_depth: int = 2  # L_ffn. From ½ log₂(d + C) on, the norms meet Theorem 3.3's budget.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.branching, Integral, "branching", "an integer")
        self.require_positive("branching", "thought_bound")
        if not isinstance(self.ffn_depth, Integral) or not 2 <= self.ffn_depth <= MAX_FFN_DEPTH:
            raise InputError(
                f"ffn_depth must be an integer from 2 to {MAX_FFN_DEPTH}, not {self.ffn_depth!r}"
            )

    def weights(self) -> Transformer:
        model = super().weights()
        if self.ffn_depth == 2:
            return model
        return replace(model, ffns=tuple(deepened(ffn, self.ffn_depth) for ffn in model.ffns))

    def memory(self, instance: ImplicitTree, dictionary: Dictionary) -> np.ndarray:
        self.check_dictionary(dictionary, self.nodes)
        return super().memory(instance, dictionary)

    def _check_bounds(self, proposal: Proposal, where: str) -> None:
        if not abs(proposal.reward) <= self.reward_bound * (1 + ROUNDING):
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
            if abs(other.reward - proposal.reward) < self.reward_gap * (1 - ROUNDING):
                raise InputError(
                    f"below node {other.node}, siblings {other.child} and {proposal.node} have "
                    f"rewards {other.reward:g} and {proposal.reward:g}, "
                    f"closer than Δ = {self.reward_gap:g}"
                )
