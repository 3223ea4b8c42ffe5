"""The typed schema of config.yaml. It imports no torch, so that a dry run stays quick."""

import math
import re
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from innersearch.search.dictionaries import check_drawable
from innersearch.search.trees import complete_size


def _number(value: Any) -> Any:
    """Read the numbers that YAML 1.1 and `--config` leave as text, such as 1e3."""
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    if isinstance(value, str) and not value.strip().isdecimal():
        try:
            return float(value.replace("−", "-"))
        except ValueError:
            comma = "; write a list as [0, 1], and decimals with a point" * ("," in value)
            raise ValueError(f"should be a number{comma}") from None
    return value


def _not_empty(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("needs at least one value")
    if len(values) > 1000:
        raise ValueError("holds more than the limit of 1,000 values")
    return sorted(set(values))


def _device(name: str) -> str:
    if not re.fullmatch(r"cpu|(cuda|mps|xpu)(:\d+)?", name):
        raise ValueError("should be cpu, cuda, cuda:N, mps or xpu")
    return name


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

    def costs(self) -> dict[str, tuple[int, float]]:
        """What grows with several settings at once: by its formula, the amount and the limit."""
        return {}

    @model_validator(mode="after")
    def _affordable(self) -> Self:
        for formula, (amount, limit) in self.costs().items():
            if amount > limit:
                raise ValueError(f"{formula} is above the limit of {limit:g}")
        return self


class CompleteTrees(Section):
    branching: Count
    levels: Whole
    dimension: Count
    epsilon: UnderHalf

    @property
    def nodes(self) -> int:
        return complete_size(self.branching, self.levels)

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
        4, 8, 12, 16, 20, 22, 24, 24.5, 25, 25.5, 26, 28, 30, 32, 36, 40, 45, 50, 55, 60,
    ]  # fmt: skip
    """Λ_B: the operator norms that the score matrices take."""

    def costs(self) -> dict[str, tuple[int, float]]:
        work = self.nodes**2 * self.dimension * self.samples * len(self.lambda_b)
        return {
            "the number of nodes, from branching and levels,": (self.nodes, 1400),
            "nodes² × dimension × samples × the length of lambda_b": (work, 1e12),
        }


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
    device: Annotated[str, AfterValidator(_device)] = "cpu"
    """Where every model is trained: cpu, cuda, cuda:N, mps or xpu."""

    def costs(self) -> dict[str, tuple[int, float]]:
        trees, heads = max(*self.sizes, self.test_trees), self.layers * self.heads
        step = self.nodes**2 * heads * max(self.batch_size, 64)
        work = self.passes * trees * self.nodes**3 * heads * self.dimension
        return {
            "the number of nodes, from branching and levels,": (self.nodes, 400),
            "sizes × nodes × dimension": (trees * self.nodes * self.dimension, 2e7),
            "nodes² × layers × heads × batch_size (64 at least)": (step, 5e7),
            "passes × sizes × nodes³ × layers × heads × dimension": (work, 2e12),
        }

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
    depths: Grid[Annotated[Whole, Field(ge=2, le=16_384)]] = [2**power for power in range(1, 11)]
    """H: edges from the root to a leaf."""
    trials: Annotated[Whole, Field(ge=2, le=10**7)] = 1000
    """Trees walked at each ζ̄ and depth."""

    def costs(self) -> dict[str, tuple[int, float]]:
        work = self.trials * len(self.zetas) * sum(self.depths)
        return {"trials × the length of zetas × the sum of depths": (work, 1e10)}


class Claims(Section):
    """The experiments behind the verdicts. Training takes its trees and its model from `train`."""

    trees: Annotated[Count, Field(le=100_000)] = 1000
    """Irregular trees walked by each of Problems I and II."""
    generated_trees: Annotated[Count, Field(le=100_000)] = 200
    """Generated trees walked by Problem III."""
    max_nodes: Annotated[Whole, Field(ge=4, le=150)] = 40
    """S: the most nodes of such a tree."""
    decades: Annotated[Whole, Field(ge=1, le=5)] = 4
    """The audit multiplies each bound by up to 10, and d by up to 4, to this power."""
    lambda_b: Grid[Annotated[Positive, Field(le=1e6)]] = [10, 15, 20, 25, 30, 40, 50, 60, 70, 80]
    """Λ_B: the radii at which the error on thoughts is measured."""
    tuning_steps: Annotated[Count, Field(le=10**7)] = 100_000
    """Gradient steps on each head's temperature."""
    dictionary_trials: Annotated[Count, Field(le=100_000)] = 200
    """Draws at each point of Lemma A.1's table."""
    sizes: Grid[Count] = [2**power for power in range(11)]
    """N: the numbers of training trees; one converged model for each."""
    training_steps: Annotated[Count, Field(le=10**6)] = 2000
    """Optimiser steps of a converged model."""


class Benchmarks(Section):
    """The sizes of the 4-ary trees that each evaluator is timed on."""

    dense: Grid[Annotated[Whole, Field(ge=2, le=1365)]] = [21, 43, 85, 171]
    """The literal evaluation of all prefixes. Its time at 85 nodes is the unit."""
    prefixes: Grid[Annotated[Whole, Field(ge=2, le=21_845)]] = [21, 85, 171, 341]
    """The engine on all prefixes of the paper's DFS controller."""
    closed_loop: Grid[Annotated[Whole, Field(ge=2, le=21_845)]] = [85, 341, 1365, 5461]
    """The engine on that controller in closed loop."""
    causal: Grid[Annotated[Whole, Field(ge=2, le=65_534)]] = [85, 341, 1365, 5461, 21_845]
    """The causal DFS controller in closed loop."""
    radius: Grid[Annotated[Whole, Field(ge=2, le=5461)]] = [5, 21, 85, 341, 1365]
    """The search for the smallest exact Λ_B."""


class Game24(Section):
    """Greedy search against DFS on the Game of 24."""

    puzzles: Annotated[Count, Field(le=1362)] = 100
    """How many of the solvable hands of four cards are drawn."""


class Generalisation(Section):
    """Training on small trees, and testing on others."""

    max_children: Annotated[Whole, Field(ge=2, le=11)] = 8
    """The most children in a training tree, which has at most 16 nodes."""
    steps: Annotated[Count, Field(le=10**6)] = 8000
    """Batches of 16 trees for the general controller."""
    ordinary_steps: Annotated[Count, Field(le=10**6)] = 8000
    """Batches for the ordinary Transformer. Each takes longer than the general controller's."""
    learning_rate: Annotated[Positive, Field(le=1)] = 0.01
    """The peak rate for both models."""
    layers: Annotated[Count, Field(le=8)] = 3
    """Layers of the general controller."""
    heads: Annotated[Count, Field(le=8)] = 3
    """Heads in each of them."""
    score_noise: Annotated[Real, Field(ge=0, le=100)] = 1.0
    """The standard deviation of the noise on its attention scores in training."""
    sizes: Grid[Annotated[Whole, Field(ge=2, le=2046)]] = [32, 64, 256, 1024]
    """Nodes of the larger test trees."""
    trees: Annotated[Whole, Field(ge=2, le=2000)] = 100
    """Test trees for each shift and size."""
    large_trees: Annotated[Whole, Field(ge=2, le=2000)] = 32
    """The same, from 1,024 nodes on."""


class Settings(Section):
    """Everything that a variant can override."""

    sweep: Sweep = Sweep()
    train: Train = Train()
    separation: Separation = Separation()
    claims: Claims = Claims()
    benchmarks: Benchmarks = Benchmarks()
    game24: Game24 = Game24()
    generalisation: Generalisation = Generalisation()

    def costs(self) -> dict[str, tuple[int, float]]:
        size = max(self.claims.sizes) * self.train.nodes * self.train.dimension
        return {"claims.sizes × train's nodes × train.dimension": (size, 2e7)}


class Selection(Section):
    """What to run. A variant cannot override these."""

    use: Grid[str] = ["paper"]
    """The variant, or a list of them."""
    seeds: Grid[Annotated[Whole, Field(ge=0, le=10**18)]] = [0]
    """The seed, or a list of them."""


@dataclass(frozen=True)
class Plan:
    """The resolved settings of the variants in use, and the seeds to run them on."""

    variants: dict[str, Settings]
    seeds: list[int]
