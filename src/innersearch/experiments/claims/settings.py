from typing import Annotated

from pydantic import Field

from innersearch.experiments.section import Cost, Count, Grid, Positive, Section, Whole


class Claims(Section):
    """The experiments behind the verdicts."""

    retired = ("sizes", "training_steps")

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
    minimiser_sizes: Grid[Annotated[Count, Field(le=100_000)]] = [1, 8, 64, 512]
    """N: the numbers of training trees for the models of the paper's class."""
    minimiser_sets: Annotated[Count, Field(le=100)] = 5
    """Training sets for each N and each problem; one model for each."""
    minimiser_steps: Annotated[Count, Field(le=10**6)] = 1500
    """Their optimiser steps. A model that does not fit its trees starts anew, at most twice."""
    minimiser_trees: Annotated[Whole, Field(ge=2, le=10_000)] = 200
    """The most trees for their risk and their walks. The population has 125."""
    noisy_depths: Grid[Annotated[Whole, Field(ge=2, le=256)]] = [2, 4, 8, 16, 32, 64]
    """H: the depths at which Transformers walk Appendix E's trees."""
    noisy_trees: Annotated[Whole, Field(ge=2, le=1000)] = 100
    """How many of the simulation's trees they walk for each depth and ζ̄."""

    def costs(self) -> dict[str, Cost]:
        """Estimate the cost of training the minimisers.

        The limits on single settings keep the other jobs of this stage within a day.
        """
        seconds = 0.02 * self.minimiser_steps * self.minimiser_sets
        return {"minimiser_row": Cost(seconds, 7e8, "claims.minimiser_steps")}
