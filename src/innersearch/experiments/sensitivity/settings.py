from typing import Annotated, Any, Literal

from pydantic import Field

from innersearch.experiments.section import Count, Grid, Section


class Sensitivity(Section):
    """Figure 1's training, for each combination of these. Its other settings come from `train`."""

    optimisers: Grid[Literal["muon", "adamw"]] = ["adamw", "muon"]
    """The values of `train.optimiser`."""
    passes: Grid[Count] = [1, 4]
    """The values of `train.passes`."""
    layers: Grid[Annotated[Count, Field(le=12)]] = [1, 2]
    """The values of `train.layers`."""
    dimensions: Grid[Annotated[Count, Field(ge=2, le=256)]] = [16, 32]
    """The values of `train.dimension`."""
    sizes: Grid[Count] = [16, 32, 64, 128, 256]
    """N: the numbers of training trees, in every combination."""

    def axes(self) -> dict[str, list[Any]]:
        """Return the grid's axes, by the `section.name` of the setting that each varies."""
        return {
            "train.optimiser": self.optimisers,
            "train.passes": self.passes,
            "train.layers": self.layers,
            "train.dimension": self.dimensions,
            "train.sizes": [self.sizes],
        }
