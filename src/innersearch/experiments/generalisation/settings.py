from typing import Annotated

from pydantic import Field

from innersearch.experiments.section import Cost, Count, Grid, Positive, Section, Whole


class Generalisation(Section):
    """Training on small trees, and testing on others."""

    retired = (
        "steps",
        "ordinary_steps",
        "learning_rate",
        "layers",
        "heads",
        "score_noise",
        "large_trees",
    )

    max_children: Annotated[Whole, Field(ge=2, le=11)] = 8
    """The most children in the trees of 16 nodes that the tied model's shifts start from."""
    trees: Annotated[Whole, Field(ge=2, le=2000)] = 100
    """Test trees for each shift."""
    sizes: Grid[Annotated[Whole, Field(ge=2, le=2046)]] = [4, 8, 12, 16, 32, 64, 128, 256]
    """Nodes of the prompts on which the Llamas are compared."""
    prompts: Annotated[Whole, Field(ge=2, le=2000)] = 40
    """Test prompts of each size."""
    stock_steps: Annotated[Count, Field(le=10**6)] = 24_000
    """Batches of 32 prompts for the stock Llama. Each rate is first tried for a twelfth as many."""
    stock_rates: Grid[Annotated[Positive, Field(le=1)]] = [0.003, 0.01, 0.03]
    """Its peak rates, among which validation chooses."""

    def costs(self) -> dict[str, Cost]:
        steps = self.stock_steps * (1 + len(self.stock_rates) / 12)
        testing = self.prompts * sum(0.01 * nodes + 1e-5 * nodes**2 for nodes in self.sizes)
        return {
            "stock_llama": Cost(0.05 * steps, 1.5e9, "generalisation.stock_steps"),
            "llama_scores": Cost(testing, 2e9, "generalisation.sizes or prompts"),
        }
