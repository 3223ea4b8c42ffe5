from typing import Annotated

from pydantic import Field

from innersearch.experiments.section import Cost, Grid, Section, UnderHalf, Whole


class Separation(Section):
    """Appendix E: greedy search against DFS under ranking noise."""

    zetas: Grid[UnderHalf] = [0.1, 0.25, 0.4]
    """ζ̄: the chance of a wrong ranking near the leaves."""
    depths: Grid[Annotated[Whole, Field(ge=2, le=16_384)]] = [2**power for power in range(1, 11)]
    """H: edges from the root to a leaf."""
    trials: Annotated[Whole, Field(ge=2, le=10**7)] = 1000
    """Trees walked at each ζ̄ and depth."""

    def costs(self) -> dict[str, Cost]:
        one_of_each_depth = sum(4e-5 + 3e-6 * depth + 1e-9 * depth**2 for depth in self.depths)
        seconds = self.trials * len(self.zetas) * one_of_each_depth
        grows_with = "separation.trials or depths"
        return {"separation_table": Cost(seconds, 2e8 + 150 * self.trials, grows_with)}
