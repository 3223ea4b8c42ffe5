from typing import Annotated

from pydantic import Field

from innersearch.experiments.section import Cost, Count, Grid, Positive, Real, Section, Whole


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

    def costs(self) -> dict[str, Cost]:
        heads = self.layers * self.heads
        trees = {nodes: self.trees if nodes < 1024 else self.large_trees for nodes in self.sizes}
        testing = sum(2 * trees[n] * (3e-4 * n + 1.5e-7 * heads * n**2) for n in self.sizes)
        return {
            "general_model": Cost(self.steps * (0.02 + 3e-3 * heads), 6e8, "generalisation.steps"),
            "ordinary_model": Cost(
                self.ordinary_steps * 0.05, 6e8, "generalisation.ordinary_steps"
            ),
            "shifts_table": Cost(
                testing,
                1e9 + 2e3 * sum(n * trees[n] for n in self.sizes),
                "generalisation.sizes or trees",
            ),
        }
