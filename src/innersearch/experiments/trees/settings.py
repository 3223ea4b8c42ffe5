"""What the sweep and the training both say about their trees."""

from typing import Self

from pydantic import model_validator

from innersearch.experiments.section import Cost, Count, Section, UnderHalf, Whole
from innersearch.trees.dictionaries import check_drawable
from innersearch.trees.tree import complete_size

MAX_NODES = 21_845


class CompleteTrees(Section):
    """The settings of a complete tree and of its dictionary."""

    branching: Count
    levels: Whole
    dimension: Count
    epsilon: UnderHalf

    @property
    def nodes(self) -> int:
        return complete_size(self.branching, self.levels)

    @model_validator(mode="after")
    def _dictionary_fits(self) -> Self:
        if self.nodes > MAX_NODES:
            raise ValueError(
                f"the number of nodes, from branching and levels, may be up to {MAX_NODES:,}"
            )
        check_drawable(self.nodes, self.dimension, self.epsilon)
        return self

    def cost_of_drawing(self, trees: int, grows_with: str) -> Cost:
        """Estimate the cost of drawing and writing so many trees."""
        return Cost(
            trees * (3e-4 + 4e-6 * self.nodes), trees * (8e3 + 500 * self.nodes), grows_with
        )
