"""The trees of the benchmark, on which a backtracking walk grows with the size.

With random rewards, a goal or a skipped reward would end most walks within a few steps. So a tree
is drawn in three parts: the nodes that the search enters, those that it skips, and one goal.
"""

from collections import defaultdict

import numpy as np

from innersearch.errors import InputError
from innersearch.language.format import LEVELS
from innersearch.trees.sampling import prompt_tree
from innersearch.trees.search import DIGITS, Search, skipped_rewards, visits
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import Tree, reordered


def level_count(teacher: SearchSpec, nodes: int) -> int:
    """Return how many different rewards the teacher's trees of that size draw from."""
    return max(LEVELS, nodes) if teacher.compares_all_nodes else LEVELS


def passing_rewards(search: Search) -> list[int]:
    """Return the rewards that a search enters and goes on from, in its order."""
    if passing := [reward for reward in search.order if reward not in search.goals]:
        return passing
    raise InputError(
        "every reward of the order is a goal, so no walk has more than two nodes; put another "
        "reward into the order"
    )


def task_tree(
    teacher: SearchSpec, nodes: int, children: int, has_goal: bool, rng: np.random.Generator
) -> Tree:
    """Draw a tree for the teacher, in which a node has at most `children` children."""
    if (search := teacher.rule) is None:
        levels = level_count(teacher, nodes)
        return prompt_tree(nodes, levels, rng, not teacher.compares_all_nodes, children)
    passing = np.array(passing_rewards(search))
    cut_off = int(rng.integers(nodes // 2 + 1)) if skipped_rewards(search) else 0
    entered = prompt_tree(nodes - cut_off, len(passing), rng, children=min(children, len(passing)))
    tree = Tree(entered.parents, passing[entered.rewards.astype(int)], entered.nodes)
    if cut_off:
        tree = _with_skipped_nodes(tree, cut_off, search, children, rng)
    return _with_a_goal(tree, search, rng) if search.goals and has_goal else tree


def _with_skipped_nodes(
    tree: Tree, count: int, search: Search, children: int, rng: np.random.Generator
) -> Tree:
    """Add `count` nodes that have a skipped reward, or lie below one. None of them is a goal."""
    parents = tree.parents.tolist()
    rewards = tree.rewards.astype(int).tolist()
    families: dict[int, set[int]] = defaultdict(set)  # the rewards of each node's children
    for parent, reward in zip(parents, rewards, strict=True):
        families[parent].add(reward)
    skipped = set(skipped_rewards(search))
    no_goals = set(DIGITS) - set(search.goals)

    while len(parents) < len(tree) + count:
        parent = int(rng.integers(len(parents))) + 1
        allowed = skipped if parent <= len(tree) else no_goals
        free = sorted(allowed - families[parent])
        if free and len(families[parent]) < children:  # a leaf always has room
            parents.append(parent)
            rewards.append(free[rng.integers(len(free))])
            families[parent].add(rewards[-1])
    nodes = [*tree.nodes.tolist(), *range(len(tree) + 1, len(parents) + 1)]
    return reordered(Tree(parents, rewards, nodes), rng)


def _with_a_goal(tree: Tree, search: Search, rng: np.random.Generator) -> Tree:
    """Give a goal's reward to a random node at which the walk will then end."""
    goal = search.goals[rng.integers(len(search.goals))]
    walk = list(visits(search, tree))
    if search.backtracks:
        places = sorted(set(walk))
    else:
        places = [tree.root]
        for parent in walk:
            places += _children_entered_as_goal(tree, parent, search, goal)
    place = places[rng.integers(len(places))]
    return Tree(tree.parents, np.where(tree.nodes == place, goal, tree.rewards), tree.nodes)


def _children_entered_as_goal(tree: Tree, parent: int, search: Search, goal: int) -> list[int]:
    """Return the children that would come first among their siblings, if they were the goal."""
    earlier = search.order[: search.order.index(goal)]
    entered = [child for child in tree.children(parent) if tree.reward(child) in search.order]
    before_goal = {child for child in entered if tree.reward(child) in earlier}
    return [child for child in entered if before_goal <= {child}]
