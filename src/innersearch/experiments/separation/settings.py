from typing import Annotated

from pydantic import Field

from innersearch.experiments.section import Grid, Section, UnderHalf, Whole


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
