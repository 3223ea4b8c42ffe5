"""The kinds of token in a search, and how two tokens' nodes can be related.

The prover and `explain` both use these. Each token belongs to a node: an edge to its child, and a
state to its current node. A *query* is the token that attends, and a *source* one that it may read.
"""

from typing import NamedTuple

STATE = "state"
EDGE = "edge"
# An edge is visited once a state has its child. So it is visited just if its node has a state.
VISITED = "visited edge"
UNVISITED = "unvisited edge"


class Symbol(NamedTuple):
    """The embedding of a node, named by that node's place as seen from the query's node."""

    letter: str  # its name in formulas
    meaning: str


NODE = Symbol("v", "the node")
PARENT = Symbol("p", "the parent")  # the root's parent is the dummy, a symbol like any other
GRANDPARENT = Symbol("g", "the grandparent")
# Each of these two stands for any symbol but NODE and PARENT.
OTHER_PARENT = Symbol("x", "another parent")
OTHER_NODE = Symbol("y", "another node")


class Relation(NamedTuple):
    """The two symbols of a source: that of its node's parent, and that of its node."""

    parent: Symbol
    node: Symbol


# What the source's node is to the query's node. A node has only one parent, so a tree leaves no
# other way for a source to have NODE or PARENT among its symbols.
RELATIONS = {
    "own": Relation(parent=PARENT, node=NODE),
    "child": Relation(parent=NODE, node=OTHER_NODE),
    "parent": Relation(parent=GRANDPARENT, node=PARENT),
    "sibling": Relation(parent=PARENT, node=OTHER_NODE),
    "other": Relation(parent=OTHER_PARENT, node=OTHER_NODE),
}
