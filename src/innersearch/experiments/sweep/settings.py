from typing import Annotated

from pydantic import Field

from innersearch.experiments.section import Cost, Count, Grid, Positive, UnderHalf, Whole
from innersearch.experiments.trees.settings import CompleteTrees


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
        4, 8, 12, 16, 18, 20, 22, 24, 24.5, 25, 26, 28, 30, 31, 32, 36, 40, 45, 50, 55, 60,
    ]  # fmt: skip
    """Λ_B: the operator norms that the score matrices take."""

    from_the_paper = ("branching", "levels", "samples", "gap")

    def costs(self) -> dict[str, Cost]:
        walks = self.samples * len(self.lambda_b)
        width = 4 * self.dimension + 6
        seconds = walks * (1e-3 + 2e-7 * self.nodes * width + 6e-9 * self.nodes**2 * width)
        memory = 2e8 + 250 * self.nodes * width + 200 * walks
        return {
            "sweep_trees": self.cost_of_drawing(self.samples, "sweep.samples"),
            "sweep_table": Cost(
                seconds, memory, "sweep.levels, dimension, samples or the length of lambda_b"
            ),
        }
