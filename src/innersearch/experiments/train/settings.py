import math
import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from innersearch.experiments.section import Count, Grid, Positive, UnderHalf, Whole
from innersearch.experiments.trees.settings import CompleteTrees


def _device(name: str) -> str:
    if not re.fullmatch(r"cpu|(cuda|mps|xpu)(:\d+)?", name):
        raise ValueError("should be cpu, cuda, cuda:N, mps or xpu")
    return name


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
