"""The kinds of token in a search. The prover and `explain` both speak of these."""

STATE, EDGE = "state", "edge"
# An edge is visited once a state has its child. So it is visited just if its node has a state.
VISITED, UNVISITED = "visited edge", "unvisited edge"

# The query's node is v, its parent p, and p's parent g. The symbols x and y are any but p and v.
# A source's parent and node. A node has one parent, so a tree leaves no other way to share p or v.
RELATIONS = {"own": "pv", "child": "vy", "parent": "gp", "sibling": "py", "other": "xy"}
