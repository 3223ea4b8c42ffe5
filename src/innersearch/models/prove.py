"""`prove`."""

from innersearch.errors import require
from innersearch.models.model import Model
from innersearch.proving.proof import Proof
from innersearch.trees.sampling import require_gap


def prove(controller: Model, *, nodes: int | None = None, gap: float = 0.1) -> Proof:
    """Try to prove from the weights that the controller walks every tree as its teacher does.

    The trees have at most `nodes` nodes, by default as many as the controller takes. Their rewards
    keep within its bound, and siblings lie `gap` apart. A proof that does not hold shows nothing.
    A language model takes whole rewards, so `gap` plays no part there.
    """
    require(controller, Model, "the controller", "one from learn or Controller.load")
    require_gap(gap)
    return controller.proof(nodes, float(gap))
