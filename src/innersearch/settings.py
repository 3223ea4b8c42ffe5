"""The typed schema of config.yaml. It imports no torch, so that a dry run stays quick."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from innersearch.search.dictionaries import check_drawable


def _number(value: Any) -> Any:
    """Read the numbers that YAML 1.1 and `--config` leave as text, such as 1e3."""
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    if isinstance(value, str) and not value.strip().isdecimal():
        try:
            return float(value.replace("−", "-"))
        except ValueError:
            comma = "; write decimals with a point and no thousands separator" * ("," in value)
            raise ValueError(f"should be a number{comma}") from None
    return value


def _not_empty(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("needs at least one value")
    return sorted(set(values))


Item = TypeVar("Item")
Grid = Annotated[
    list[Item],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    AfterValidator(_not_empty),
]
Whole = Annotated[int, BeforeValidator(_number)]
Real = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)]
Count = Annotated[Whole, Field(ge=1)]
Positive = Annotated[Real, Field(gt=0)]
UnderHalf = Annotated[Real, Field(gt=0, lt=0.5)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, validate_default=True
    )


class CompleteTrees(Section):
    branching: Count
    levels: Whole
    dimension: Count
    epsilon: UnderHalf

    @property
    def nodes(self) -> int:
        return sum(self.branching**level for level in range(self.levels))

    @model_validator(mode="after")
    def _dictionary_fits(self) -> Self:
        check_drawable(self.nodes, self.dimension, self.epsilon)
        return self


class Sweep(CompleteTrees):
    """Figure 1, left: the constructed DFS controller as Λ_B varies."""

    branching: Annotated[Count, Field(le=1000)] = 4
    """Children of each inner node."""
    levels: Annotated[Whole, Field(ge=2, le=1000)] = 4
    """Levels of the tree, the root's included."""
    samples: Annotated[Count, Field(le=10_000)] = 30
    """Reward assignments."""
    gap: Annotated[Positive, Field(ge=1e-6, le=1e6)] = 1.0
    """Δ: siblings' rewards are a permutation of 0, Δ, 2Δ, …"""
    dimension: Annotated[Count, Field(ge=2, le=2048)] = 64
    """d: coordinates of an embedding."""
    epsilon: UnderHalf = 0.25
    """ε: the most that two embeddings may overlap."""
    lambda_b: Grid[Annotated[Positive, Field(le=1e6)]] = [
        *range(4, 21, 4),
        22,
        24,
        24.5,
        25,
        25.5,
        *range(26, 33, 2),
        36,
        *range(40, 61, 5),
    ]
    """Λ_B: the operator norms that the score matrices take."""


class Train(CompleteTrees):
    """Figure 1, right: a controller trained from random weights."""

    branching: Annotated[Whole, Field(ge=2, le=1000)] = 3
    """Children of each inner node."""
    levels: Annotated[Whole, Field(ge=2, le=1000)] = 4
    """Levels of the tree, the root's included."""
    sizes: Grid[Count] = [16, 32, 64, 128, 256, 512, 1024]
    """N: the numbers of training trees; one model for each."""
    dimension: Annotated[Count, Field(ge=2, le=256)] = 16
    """d: coordinates of an embedding."""
    epsilon: UnderHalf = 0.375
    """ε: the most that two embeddings may overlap."""
    test_trees: Annotated[Whole, Field(ge=2, le=4096)] = 64
    """Held-out trees, each scored on every step."""
    passes: Count = 1
    """Passes over all prefixes of the training trees."""
    batch_size: Annotated[Count, Field(le=1024)] = 32
    """Prefixes in a batch."""
    learning_rate: Annotated[Positive, Field(le=1)] = 0.005
    """The peak rate of both Muon and AdamW."""
    layers: Annotated[Count, Field(le=12)] = 2
    """Attention layers."""
    heads: Annotated[Count, Field(le=16)] = 2
    """Heads in a layer."""
    ffn_width: Annotated[Count, Field(le=4096)] = 128
    """Hidden units of an FFN."""

    @model_validator(mode="after")
    def _can_hold_out(self) -> Self:
        families = (self.nodes - 1) // self.branching
        if families * math.lgamma(self.branching + 1) < math.log(2 * self.test_trees) - 1e-9:
            raise ValueError(
                f"test_trees = {self.test_trees} is more than half of the reward assignments "
                "that such a tree has; lower it, or raise levels"
            )
        return self


class Separation(Section):
    """Appendix E: greedy search against DFS under ranking noise."""

    zetas: Grid[UnderHalf] = [0.1, 0.25, 0.4]
    """ζ̄: the chance of a wrong ranking near the leaves."""
    depths: Grid[Annotated[Whole, Field(ge=2)]] = [2**power for power in range(1, 11)]
    """H: edges from the root to a leaf."""
    trials: Annotated[Whole, Field(ge=2)] = 1000
    """Trees walked at each ζ̄ and depth."""


class Settings(Section):
    """Everything that a variant can override."""

    sweep: Sweep = Sweep()
    train: Train = Train()
    separation: Separation = Separation()


class Selection(Section):
    """What to run. A variant cannot override these."""

    use: Grid[str] = ["paper"]
    """The variant, or a list of them."""
    seeds: Grid[Annotated[Whole, Field(ge=0)]] = [0]
    """The seed, or a list of them."""


@dataclass(frozen=True)
class Plan:
    """The resolved settings of the variants in use, and the seeds to run them on."""

    variants: dict[str, Settings]
    seeds: list[int]
