"""What a walk earns: each node's worth on its first visit, and a little for ending at the top."""

from collections.abc import Callable, Mapping
from numbers import Real

import numpy as np

from innersearch.errors import InputError, shown
from innersearch.trees.tree import DUMMY, Tree

Worth = Callable[[Tree], Mapping[int, float]]

# On all that is earned one move later. With a higher one it often pays to skip a poor node, by a
# rule that the model cannot see, and those moves then work against the others in training.
DISCOUNT = 0.2
FALL = 1.5  # of the usual worth, from one sibling to the next
ENDING_SHARE = 0.1  # of the tree's least worth
MOST_WORTH = 1e300  # so that a return cannot overflow


def usual_worth(tree: Tree) -> dict[int, float]:
    """Give each node its parent's worth, divided by `FALL` for each sibling of higher reward."""
    worths = {tree.root: 1.0}
    waiting = [tree.root]
    while waiting:
        parent = waiting.pop()
        for better_siblings, child in enumerate(tree.children(parent)):
            worths[child] = worths[parent] / FALL**better_siblings
            waiting.append(child)
    return worths


def earnings(worth: Worth, tree: Tree) -> np.ndarray:
    """Return what the first move to each node earns, by its number. The top's comes first.

    The tree's nodes are 1 to its size. The exceptions of a user's function pass through.
    """
    given = worth(tree)
    if not isinstance(given, Mapping):
        raise InputError(
            f"worth must return a dictionary from each node to a number, not {shown(given)}"
        )
    found = np.zeros(len(tree) + 1)
    for node in tree.nodes.tolist():
        if node not in given:
            raise InputError(f"worth gave no number for node {node}. The tree is {tree}")
        value = given[node]
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 < value <= MOST_WORTH:
            raise InputError(
                f"worth gave {shown(value)} for node {node}, and a worth must be a positive, "
                f"finite number. The tree is {tree}"
            )
        found[node] = value
    found[DUMMY] = ENDING_SHARE * found[1:].min()
    return found
