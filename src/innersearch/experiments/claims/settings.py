from typing import Annotated

from pydantic import Field

from innersearch.experiments.section import Cost, Count, Grid, Positive, Section, Whole
from innersearch.experiments.train.settings import Train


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

    def costs(self, train: Train, n_train: int) -> dict[str, Cost]:
        """The limits on single settings keep the other jobs of this stage within a day."""
        step = train.cost_of_a_step(min(n_train, 8), train.layers)
        walks = train.bytes_of_walks(n_train + train.test_trees)
        forward_pass = train.cost_of_a_step(1, train.layers).seconds / 5
        passes = (len(self.sizes) + len(train.sizes)) * train.test_trees * 2 * train.nodes
        scoring = train.cost_of_a_step(min(train.test_trees, 64), 0)
        return {
            "converge_model": Cost(
                self.training_steps * step.seconds + 1e-4 * n_train * train.nodes,
                step.bytes + walks,
                "claims.training_steps or sizes, or train.levels",
            ),
            "minimiser_row": Cost(
                0.02 * self.minimiser_steps * self.minimiser_sets, 7e8, "claims.minimiser_steps"
            ),
            "rollouts_table": Cost(
                passes * forward_pass, scoring.bytes + walks, "train.test_trees or levels"
            ),
        }
