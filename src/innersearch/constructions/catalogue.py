"""The policies that ship here, by their problem and their mask, and what their heads are for."""

from innersearch.constructions.best_first import BestFirst
from innersearch.constructions.causal import CausalDfs, CausalGreedy, CausalImplicit
from innersearch.constructions.dfs import Dfs
from innersearch.constructions.greedy import Greedy
from innersearch.constructions.implicit import Implicit
from innersearch.constructions.policy import Policy, TreePolicy
from innersearch.errors import InputError

UNMASKED: dict[str, type[Policy]] = {each.name: each for each in (Dfs, Greedy, BestFirst, Implicit)}
CAUSAL: dict[str, type[Policy]] = {
    each.name: each for each in (CausalDfs, CausalGreedy, CausalImplicit)
}
PURPOSES = {
    "select": "It finds the edge to the current node's best child.",
    "visited": "It lets an edge look for a step at its child, and so learn that it is used up.",
    "forward": "It finds the best unvisited child. On a return its answer is ignored.",
    "backtrack": "It finds a step at the parent, for a return. On a forward move it is ignored.",
    "route": "It checks whether an unvisited child is left, which decides the direction.",
    "own_reward": "It reads the current node's reward from the edge into it.",
    "worst_visited": "It finds the lowest reward among the current node's visited children.",
    "pick": "It finds the best child below that lowest reward, if there is one.",
    "grandparent": "It reads the parent's parent, which a return needs.",
    "child_visited": "It lets an edge look for a step at its child.",
    "parent_visited": "It lets an edge look for a step at its parent.",
    "best": "It finds the best edge from a visited node to an unvisited one.",
}


def tree_policy(name: str, *, causal: bool) -> type[TreePolicy]:
    explicit = [known for known, kind in UNMASKED.items() if issubclass(kind, TreePolicy)]
    if name not in explicit:
        raise InputError(f"the policy is one of {', '.join(explicit)}, not {name!r}")
    kind = (CAUSAL if causal else UNMASKED).get(name)
    if kind is None or not issubclass(kind, TreePolicy):
        raise InputError(f"there is no causal controller for {name}")
    return kind
