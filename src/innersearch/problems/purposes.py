"""What each construction's heads are for, as the walk page and the model card tell it."""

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
