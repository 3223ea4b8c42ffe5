"""What the problems on an explicit tree share: the memory lists the edges."""

import numpy as np

from innersearch.errors import require
from innersearch.problems.formats.format import StepT, TokenFormat
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import Tree


class TreeFormat(TokenFormat[Tree, StepT]):
    """Its layout has the registers `parent`, `child`, `reward` and `is_memory`."""

    def memory(self, instance: Tree, dictionary: Dictionary) -> np.ndarray:
        require(instance, Tree, "the instance", "a Tree")
        return self.layout.tokens(
            len(instance),
            parent=dictionary[instance.parents],
            child=dictionary[instance.nodes],
            reward=instance.rewards,
            is_memory=1,
        )
