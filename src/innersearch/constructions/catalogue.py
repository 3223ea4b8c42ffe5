"""The policies that ship here, by their problem and their mask."""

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


def tree_policy(name: str, *, causal: bool) -> type[TreePolicy]:
    """Return the policy of that name for explicit trees, or raise InputError if there is none."""
    explicit = [known for known, kind in UNMASKED.items() if issubclass(kind, TreePolicy)]
    if name not in explicit:
        raise InputError(f"the policy is one of {', '.join(explicit)}, not {name!r}")
    kind = (CAUSAL if causal else UNMASKED).get(name)
    if kind is None or not issubclass(kind, TreePolicy):
        raise InputError(f"there is no causal controller for {name}")
    return kind
