"""What the sweep and the training both say about their trees."""

from typing import Self

from pydantic import model_validator

from innersearch.experiments.section import Count, Section, UnderHalf, Whole
from innersearch.search.dictionaries import check_drawable
from innersearch.search.trees import complete_size


class CompleteTrees(Section):
    branching: Count
    levels: Whole
    dimension: Count
    epsilon: UnderHalf

    @property
    def nodes(self) -> int:
        return complete_size(self.branching, self.levels)

    @model_validator(mode="after")
    def _dictionary_fits(self) -> Self:
        check_drawable(self.nodes, self.dimension, self.epsilon)
        return self
