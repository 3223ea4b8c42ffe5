"""Rooted trees with rewards, held as the paper's memory: one edge into each node."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from innersearch.errors import InputError, require, shown

DUMMY = 0  # the root's parent
MOST_NODES_SHOWN = 32


class Tree:
    """An immutable rooted tree with a reward on each node.

    Edge i leads from `parents[i]` to `nodes[i]`, whose reward is `rewards[i]`. Nodes are distinct
    positive integers, by default 1 to S, and the root's parent is 0. The order of the edges is the
    order of the controller's memory.
    """

    parents: np.ndarray
    rewards: np.ndarray
    nodes: np.ndarray

    def __init__(self, parents: ArrayLike, rewards: ArrayLike, nodes: ArrayLike | None = None):
        try:
            arrays = {
                "parents": np.array(parents),
                "rewards": np.array(without_gradient(rewards), dtype=float),
                "nodes": np.arange(1, np.size(parents) + 1) if nodes is None else np.array(nodes),
            }
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(
                f"a tree's parents, rewards and nodes are lists of numbers: {error}"
            ) from None
        for name, array in arrays.items():
            wide = array.astype(int) if array.dtype.kind in "iu" else array
            wide.flags.writeable = False  # the order of the children is cached
            vars(self)[name] = wide
        self._check()

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a tree cannot be edited; make a new Tree with those {name}")

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, ...]]:
        return type(self), (self.parents, self.rewards, self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        """Return the call that builds the tree, or a summary if the tree is large."""
        if len(self) > MOST_NODES_SHOWN:
            return f"<Tree of {len(self):,} nodes, with root {self.root}>"
        parents = self.parents.tolist()
        rewards = self.rewards.tolist()
        nodes = self.nodes.tolist()
        return f"Tree({parents=}, {rewards=}, {nodes=})"

    @property
    def root(self) -> int:
        return self.children(DUMMY)[0]

    def parent(self, node: int) -> int:
        return self._parent_of[node]

    def reward(self, node: int) -> float:
        return self._reward_of[node]

    def children(self, node: int) -> list[int]:
        """Return a node's children, the best reward first.

        The list is new each time, so a user's teacher may sort it or pop from it.
        """
        return list(self._children_of.get(node, ()))

    @property
    def reward_bound(self) -> float:
        """R: the largest magnitude of a reward."""
        return float(np.abs(self.rewards).max())

    @cached_property
    def reward_gap(self) -> float:
        """Δ: the smallest difference between siblings' rewards; infinite if there are none."""
        reward = self._reward_of
        pairs = (pair for siblings in self._children_of.values() for pair in pairwise(siblings))
        return min((reward[better] - reward[worse] for better, worse in pairs), default=math.inf)

    @cached_property
    def _parent_of(self) -> dict[int, int]:
        return dict(zip(self.nodes.tolist(), self.parents.tolist(), strict=True))

    @cached_property
    def _reward_of(self) -> dict[int, float]:
        return dict(zip(self.nodes.tolist(), self.rewards.tolist(), strict=True))

    @cached_property
    def _children_of(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        for node in self.nodes[np.argsort(-self.rewards, kind="stable")].tolist():
            children.setdefault(self.parent(node), []).append(node)
        return children

    def _check(self) -> None:
        if not self.nodes.shape == self.parents.shape == self.rewards.shape == (self.nodes.size,):
            raise InputError("a tree needs one parent and one reward for each node")
        if not len(self):
            raise InputError("a tree needs at least one node")
        if self.nodes.dtype.kind not in "iu" or self.parents.dtype.kind not in "iu":
            raise InputError("nodes and parents must be integers")
        if self.nodes.min() <= DUMMY or len(self._parent_of) < len(self):
            raise InputError("nodes must be positive and distinct")
        if (unusable := self.nodes[~np.isfinite(self.rewards)]).size:
            raise InputError(f"the reward of node {unusable[0]} is not a finite number")
        if (roots := len(self.children(DUMMY))) != 1:
            raise InputError(f"a tree has one root, whose parent is {DUMMY}; this has {roots}")
        reached = [self.root]
        for node in reached:
            reached.extend(self.children(node))
        if stranded := self._parent_of.keys() - set(reached):
            raise InputError(f"node {min(stranded)} cannot be reached from the root")


def without_gradient(values: Any) -> Any:
    """Return a tensor, or a list with tensors in it, as Python numbers, and the rest as it is.

    NumPy refuses to convert a tensor that requires a gradient.
    """
    if isinstance(values, list | tuple):
        return [each.tolist() if hasattr(each, "detach") else each for each in values]
    return values.tolist() if hasattr(values, "detach") else values


def identity(tree: Tree) -> bytes:
    """Return a key that is equal for trees with the same edges in the same order."""
    rewards = tree.rewards + 0.0  # turns -0.0 into 0.0
    return b"".join(each.tobytes() for each in (tree.parents, tree.nodes, rewards))


def plain_number(value: Any) -> Any:
    """Return a NumPy number as the Python number that prints alike: float32's 0.1 becomes 0.1."""
    if isinstance(value, np.floating):
        return float(str(value))
    return int(value) if isinstance(value, np.integer) else value


def listed_trees(trees: Iterable[Tree], function: str) -> list[Tree]:
    """Check the trees that a user gave to the function of that name, and return them as a list."""
    if isinstance(trees, Tree | str) or not isinstance(trees, Iterable):
        raise InputError(f"{function} takes a list of trees, not {shown(trees)}")
    listed = list(trees)
    if not listed:
        raise InputError(f"there are no trees to {function} on")
    for index, tree in enumerate(listed):
        require(tree, Tree, f"tree {index}", "a Tree")
    return listed


def complete_size(branching: int, levels: int) -> int:
    """Return the number of nodes in a complete tree."""
    return sum(branching**level for level in range(levels))


def complete_parents(size: int, branching: int) -> np.ndarray:
    """Return the parents of the first `size` nodes of a complete tree, numbered level by level."""
    return np.r_[DUMMY, np.arange(size - 1) // branching + 1]


def complete_tree(branching: int, levels: int, rng: np.random.Generator, gap: float = 1) -> Tree:
    """Draw one of section 6's trees: each family's rewards are a permutation of 0, Δ, 2Δ, …"""
    size = complete_size(branching, levels)
    return _with_random_ranks(complete_parents(size, branching), rng, gap)


def random_tree(
    size: int, rng: np.random.Generator, max_children: int | None = None, depth_bias: float = 0.3
) -> Tree:
    """Draw a tree whose rewards are sibling ranks, with its names and its memory shuffled.

    Each node hangs below the newest one with probability `depth_bias`, and otherwise below any node
    that has room. So 1 gives a chain and 0 a bush.
    """
    parents = [DUMMY]
    child_counts = [0] * (size + 1)
    has_room = [1]  # the nodes that may get another child, the newest last
    for node in range(2, size + 1):
        place = -1 if rng.random() < depth_bias else int(rng.integers(len(has_room)))
        parents.append(has_room[place])
        child_counts[parents[-1]] += 1
        if child_counts[parents[-1]] == max_children:
            has_room.pop(place)
        has_room.append(node)
    return shuffled(_with_random_ranks(np.array(parents), rng, gap=1), rng)


def irregular_tree(
    max_nodes: int, rng: np.random.Generator, max_children: int | None = None
) -> Tree:
    """Draw a tree of any size from 2 up and any shape, chains and stars included.

    Its rewards are real. Siblings are at least 1 apart, and no reward exceeds `max_nodes` in
    magnitude.
    """
    size = int(rng.integers(2, max_nodes + 1))
    shape = rng.random()
    if shape < 0.1:  # a complete tree, or a star if the children have no limit
        parents = complete_parents(size, max_children or size)
        tree = shuffled(_with_random_ranks(parents, rng, gap=1), rng)
    else:
        is_chain = shape < 0.2
        tree = random_tree(size, rng, max_children, depth_bias=1 if is_chain else rng.random())
    # A reward is the level of the node's rank plus the offset of its family.
    ranks = tree.rewards
    levels = np.cumsum(rng.uniform(1, 2, size=int(ranks.max()) + 1)) - 1
    offsets = rng.uniform(-max_nodes, max_nodes - levels[-1], size=size + 1)
    return Tree(tree.parents, levels[ranks.astype(int)] + offsets[tree.parents], tree.nodes)


def shuffled(tree: Tree, rng: np.random.Generator) -> Tree:
    """Return the same tree with its node names permuted and its edges in a random order."""
    name = np.zeros(tree.nodes.max() + 1, dtype=int)
    name[tree.nodes] = rng.permutation(tree.nodes)
    return reordered(Tree(name[tree.parents], tree.rewards, name[tree.nodes]), rng)


def reordered(tree: Tree, rng: np.random.Generator) -> Tree:
    """Return the same tree with its edges in a random order."""
    order = rng.permutation(len(tree))
    return Tree(tree.parents[order], tree.rewards[order], tree.nodes[order])


def _with_random_ranks(parents: np.ndarray, rng: np.random.Generator, gap: float) -> Tree:
    return Tree(parents, gap * sibling_ranks(parents, rng.random(len(parents))))


def sibling_ranks(parents: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return, for each edge, how many of its siblings come before it when sorted by key."""
    order = np.lexsort((keys, parents))
    sorted_parents = parents[order]
    family_starts = np.searchsorted(sorted_parents, sorted_parents)
    ranks = np.empty(len(parents), dtype=int)
    ranks[order] = np.arange(len(parents)) - family_starts
    return ranks
