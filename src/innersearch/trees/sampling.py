"""Random trees with real rewards in [-1, 1], and small changes that keep one in its class."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np

from innersearch.errors import InputError, require_booleans, require_count, shown
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.trees.codes import MAX_NODES
from innersearch.trees.shapes import mixed_trees
from innersearch.trees.tree import DUMMY, Tree, plain_number, sibling_ranks

MAX_DRAWN_NODES = 10**7
MAX_LEVELS = 128
SHARE_AT_THE_ENDS = 0.8
CHILDREN_LIMITS = [2, 4, 10, 10]  # a prompt's tree draws one of these


@dataclass(frozen=True)
class TreeClass:
    """The trees with at most so many children a node, whose rivals' rewards lie `gap` apart."""

    children: int
    gap: float
    siblings_only: bool = True  # otherwise any two nodes are rivals

    @property
    def most_rivals(self) -> float:
        """The most rewards that fit into [-1, 1] when they lie `gap` apart."""
        return math.floor(2 / self.gap + 1e-9) + 1 if self.gap else math.inf

    def admits_shape(self, parents: np.ndarray) -> bool:
        """Return whether some rewards would put a tree with these parents in the class."""
        widest = np.bincount(parents).max()
        rivals = widest if self.siblings_only else len(parents)
        return bool(widest <= self.children and rivals <= self.most_rivals)

    def typical(self, nodes: int, rng: np.random.Generator) -> Tree:
        """Draw a tree of a random shape, with uniform rewards."""
        return self.with_uniform_rewards(self._shape(nodes, rng), rng)

    def levelled(self, nodes: int, rng: np.random.Generator, levels: int) -> Tree:
        """Draw a tree whose rewards are whole numbers below `levels`, and differ among rivals."""
        shape = self._shape(nodes, rng)
        groups = self._groups(shape)
        orders = rng.random((nodes + 1, levels)).argsort(axis=1)  # one for each group
        rewards = orders[groups, sibling_ranks(groups, np.arange(nodes))]
        return Tree(shape.parents, rewards, shape.nodes)

    def extreme(self, nodes: int, rng: np.random.Generator) -> Tree:
        """Draw a tree with most rewards at an end of [-1, 1].

        A poor child then has to beat a rich node of another family.
        """
        rewards = rng.uniform(-1, 1, nodes)
        at_an_end = rng.random(nodes) < SHARE_AT_THE_ENDS
        wanted = np.where(at_an_end, np.sign(rewards), rewards)
        return self.kept_apart(self._shape(nodes, rng), wanted, rng)

    def crowded(self, nodes: int, rng: np.random.Generator) -> Tree:
        """Draw a tree in which siblings' rewards are about as close as they may be.

        A family's rewards often lie near an end of [-1, 1].
        """
        shape = self._shape(nodes, rng)
        centres = np.cos(np.pi * rng.random(nodes + 1))
        rewards = centres[shape.parents] + self.gap * rng.normal(size=nodes)
        return self.kept_apart(shape, rewards, rng)

    def with_uniform_rewards(self, shape: Tree, rng: np.random.Generator) -> Tree:
        """Return the shape with rewards drawn uniformly from all that the class admits."""
        draws = rng.random(len(shape))
        groups = self._groups(shape)
        group_sizes = np.bincount(groups)[groups]  # [edge]
        slack = 2 - self.gap * (group_sizes - 1)  # what the gaps leave of [-1, 1]
        rewards = slack * draws + self.gap * sibling_ranks(groups, draws) - 1
        return Tree(shape.parents, rewards.clip(-1, 1), shape.nodes)

    def kept_apart(self, shape: Tree, wanted: np.ndarray, rng: np.random.Generator) -> Tree:
        """Return the shape with rewards near the wanted ones, moved until the class admits them."""
        groups = self._groups(shape)
        rewards = np.empty(len(shape))
        order = np.lexsort((rng.random(len(shape)), wanted))  # ties fall at random
        for group in np.unique(groups):
            rivals = order[groups[order] == group]  # their edges, the lowest wanted reward first
            # Rewards lie a gap apart just if they never fall once these steps are taken off.
            steps = self.gap * np.arange(len(rivals))
            floors = np.maximum.accumulate(wanted[rivals] - steps).clip(-1, 1 - steps[-1])
            rewards[rivals] = floors + steps
        return Tree(shape.parents, rewards.round(12), shape.nodes)

    def _shape(self, nodes: int, rng: np.random.Generator) -> Tree:
        children = int(min(self.children, self.most_rivals))
        return mixed_trees(1, nodes, children, rng, first=int(rng.integers(3)))[0]

    def _groups(self, shape: Tree) -> np.ndarray:
        """Return a number for each edge, which is the same for edges whose rewards compete."""
        return shape.parents if self.siblings_only else np.zeros(len(shape), dtype=int)


def random_trees(
    count: int,
    nodes: int,
    *,
    children: int = 4,
    gap: float = 0.1,
    siblings_only: bool = True,
    levels: int | None = None,
    seed: int | np.random.Generator = 0,
) -> list[Tree]:
    """Draw `count` trees of `nodes` nodes, in a mix of deep, bushy and complete shapes.

    The nodes are named 1 to `nodes`, and the edges are in random order. A node has at most
    `children` children. Rewards are uniform in [-1, 1], except that siblings lie at least `gap`
    apart. Without `siblings_only` any two nodes do, as best-first search needs. With `levels`,
    rewards are instead the whole numbers below it, and no two rivals share one.
    """
    require_count(nodes, "nodes", most=MAX_NODES)
    nodes = int(nodes)
    require_count(count, f"the count of trees of {nodes:,} nodes", most=MAX_DRAWN_NODES // nodes)
    require_count(children, "children")
    require_gap(gap)
    require_booleans(siblings_only=siblings_only)
    count = int(count)
    children = int(children)
    gap = plain_number(gap)
    kind = TreeClass(min(children, nodes), gap, siblings_only)
    rivals = min(children, nodes - 1) if siblings_only else nodes
    if levels is not None:
        require_count(levels, "levels", most=MAX_LEVELS)
        kind = TreeClass(kind.children, 0, siblings_only)
        if rivals > levels:
            raise InputError(f"{rivals:,} rewards must differ, and there are only {levels} levels")
    if rivals > kind.most_rivals:
        raise InputError(
            f"the rewards of {rivals:,} {'siblings' if siblings_only else 'nodes'} cannot lie "
            f"{gap:g} apart in [-1, 1]; use a gap of at most 2/{rivals - 1}"
        )
    rng = seed if isinstance(seed, np.random.Generator) else seeded_stream(seed, "trees")
    draw = kind.typical if levels is None else partial(kind.levelled, levels=int(levels))
    return [draw(nodes, rng) for _ in progress(range(count), "trees")]


def prompt_tree(
    nodes: int,
    levels: int,
    rng: np.random.Generator,
    siblings_only: bool = True,
    children: int | None = None,
) -> Tree:
    """Draw a tree with whole rewards for a language model.

    A node has at most `children` children, and by default that is one of `CHILDREN_LIMITS`.
    """
    children = children or int(rng.choice(CHILDREN_LIMITS))
    return TreeClass(min(children, nodes), 0, siblings_only).levelled(nodes, rng, levels)


def roomy_gap(rivals: int) -> float:
    """Return a gap at which so many rewards fit into [-1, 1], with room to spare."""
    return 1.6 / rivals


def require_gap(gap: object) -> None:
    """Refuse a gap that is not a positive, finite number."""
    if isinstance(gap, bool) or not isinstance(gap, Real) or not 0 < float(gap) < math.inf:
        raise InputError(f"the gap must be a positive number, not {shown(gap)}")


def seeded_stream(seed: int, purpose: str) -> np.random.Generator:
    """Check a seed that a user gave, and return its random stream for that purpose."""
    require_count(seed, "the seed", least=0)
    return stream(seed, purpose)


def renamed(tree: Tree, names: int, rng: np.random.Generator) -> Tree:
    """Return the same tree with new names for its nodes, drawn from 1 to `names`."""
    new = np.zeros(tree.nodes.max() + 1, dtype=int)
    new[tree.nodes] = rng.choice(names, len(tree), replace=False) + 1
    return Tree(new[tree.parents], tree.rewards, new[tree.nodes])


def varied(tree: Tree, kind: TreeClass, names: int, rng: np.random.Generator) -> Tree:
    """Return a tree of the same size, with one to three changes to its shape, rewards or names.

    It stays in the class `kind`, and a new name is drawn from 1 to `names`.
    """
    for _ in range(rng.integers(1, 4)):
        edge = int(rng.integers(len(tree)))
        change = rng.integers(3)
        if change == 0:
            tree = _moved(tree, edge, kind, rng)
        elif change == 1:
            tree = _rewarded(tree, edge, kind, rng)
        else:
            tree = _swapped(tree, tree.nodes[edge], int(rng.integers(names)) + 1)
    return tree


def smaller(tree: Tree, kind: TreeClass, rng: np.random.Generator) -> Iterator[Tree]:
    """Yield each tree of the class that results from removing one node.

    The node's children pass to its parent. If it is the root, its best child becomes the root and
    adopts the others.
    """
    if len(tree) == 1:
        return
    for edge, node in enumerate(tree.nodes):
        parents = np.where(tree.parents == node, tree.parents[edge], tree.parents)
        if node == tree.root:
            heir = tree.children(tree.root)[0]
            parents[(tree.parents == node) & (tree.nodes != heir)] = heir
        kept = tree.nodes != node
        if kind.admits_shape(parents[kept]):
            shape = Tree(parents[kept], tree.rewards[kept], tree.nodes[kept])
            yield kind.kept_apart(shape, shape.rewards, rng)


def _moved(tree: Tree, edge: int, kind: TreeClass, rng: np.random.Generator) -> Tree:
    """Return the tree with that edge's subtree below a random parent, if the class has room."""
    below = [int(tree.nodes[edge])]
    for node in below:
        below.extend(tree.children(node))
    if tree.parents[edge] == DUMMY:
        return tree
    parents = tree.parents.copy()
    parents[edge] = rng.choice(np.setdiff1d(tree.nodes, below))
    if not kind.admits_shape(parents):
        return tree
    return kind.kept_apart(Tree(parents, tree.rewards, tree.nodes), tree.rewards, rng)


def _rewarded(tree: Tree, edge: int, kind: TreeClass, rng: np.random.Generator) -> Tree:
    """Return the tree with that edge's reward at an end of the range, by another, or anywhere."""
    rewards = tree.rewards.copy()
    rewards[edge] = rng.choice([-1, 1, rng.choice(rewards), round(rng.uniform(-1, 1), 2)])
    return kind.kept_apart(tree, rewards, rng)


def _swapped(tree: Tree, one: int, other: int) -> Tree:
    """Return the tree with two names exchanged. The other name need not be in use."""

    def swap(names: np.ndarray) -> np.ndarray:
        return np.where(names == one, other, np.where(names == other, one, names))

    return Tree(swap(tree.parents), tree.rewards, swap(tree.nodes))
