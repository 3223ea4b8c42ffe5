from typing import Annotated

from pydantic import Field

from innersearch.experiments.section import Cost, Count, Grid, Positive, Real, Section, Whole

Steps = Annotated[Count, Field(le=10**6)]
Nodes = Annotated[Whole, Field(ge=5, le=2046)]


class Discovery(Section):
    """Training models of the paper's class as `learn` does, and testing them on larger trees."""

    greedy_steps: Steps = 6000
    """The most batches of 64 prefixes for Problem I, over all attempts."""
    dfs_steps: Steps = 20_000
    """The same for Problem II."""
    implicit_steps: Steps = 24_000
    """The same for Problem III."""
    best_first_steps: Steps = 20_000
    """The same for best-first search."""
    proved_steps: Steps = 40_000
    """The same for each model that is trained until it is proved, and for our other Llamas."""
    learning_rate: Annotated[Positive, Field(le=1)] = 0.005
    """The peak rate. The language model takes up to 4 times it."""
    weight_decay: Annotated[Real, Field(ge=0, le=1)] = 0.05
    """The decoupled decay of the layers' matrices."""
    score_noise: Annotated[Real, Field(ge=0, le=100)] = 1.0
    """The standard deviation of the noise on the attention scores in training."""
    greedy_sizes: Grid[Nodes] = [64, 256]
    """Nodes of Problem I's test trees, which have up to 4 children."""
    dfs_sizes: Grid[Nodes] = [64, 256, 1024]
    """The same for Problem II."""
    implicit_sizes: Grid[Nodes] = [12, 64]
    """The same for Problem III."""
    best_first_sizes: Grid[Annotated[Whole, Field(ge=5, le=1000)]] = [64]
    """The same for best-first search. Any two of n rewards lie 1.6 / n apart, or 0.1."""
    children: Grid[Annotated[Whole, Field(ge=5, le=256)]] = [30, 64]
    """C: the widest family in Problem II's wide trees, which have max(64, 2C) nodes."""
    trees: Annotated[Whole, Field(ge=2, le=2000)] = 100
    """Test trees for each row. DFS gets a twelfth from 1,024 nodes on.
    The worst-case rows of explicit trees get ten times as many."""

    def costs(self) -> dict[str, Cost]:
        sizes = [*self.dfs_sizes, *self.implicit_sizes, *self.best_first_sizes]
        sizes += [2 * each for each in self.children]
        longest = max(self.greedy_steps, self.dfs_steps, self.implicit_steps, self.best_first_steps)
        return {
            "discovered_model": Cost(0.05 * longest, 1e9, "the steps in discovery"),
            "proved_model": Cost(0.05 * self.proved_steps, 1e9, "discovery.proved_steps"),
            "proved_llama": Cost(0.05 * self.proved_steps, 1e9, "discovery.proved_steps"),
            "taught_llama": Cost(0.02 * self.proved_steps, 1e9, "discovery.proved_steps"),
            "rewarded_llama": Cost(0.02 * self.proved_steps, 1e9, "discovery.proved_steps"),
            "discovery_part": Cost(
                sum(self.trees * (5e-3 * n + 1e-5 * n**2) for n in sizes), 1e9, "discovery.trees"
            ),
        }
