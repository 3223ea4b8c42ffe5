"""The base of a policy on an explicit tree."""

from innersearch.problems.formats.edges import TreeFormat
from innersearch.problems.formats.format import StepT
from innersearch.problems.policy import Policy
from innersearch.search.trees import Tree


class TreePolicy(TreeFormat[StepT], Policy[Tree, StepT]):
    """Its layout has the registers `parent`, `child`, `reward` and `is_memory`."""
