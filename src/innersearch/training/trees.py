"""The trees that a model is trained and validated on. They come from one source."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from innersearch.errors import InputError, shown
from innersearch.plumbing.randomness import stream
from innersearch.tokens.format import TokenFormat
from innersearch.tokens.problems import Problem
from innersearch.training.trajectories import Trajectories
from innersearch.trees.codes import scrambled_code
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.sampling import TreeClass, random_trees, renamed, roomy_gap, varied
from innersearch.trees.tree import Tree

DIMENSION = 16  # its symbols overlap by up to 1/4, twice as much as those of a run
EASY_GAP = 0.2
EXAMPLES = 24
EXAMPLE_NODES = 12
TreeSource = Callable[[int, np.random.Generator], Tree]


class TreeDrawer(ABC):
    """A source of training trees, with the tokens in which a model sees them."""

    @abstractmethod
    def draw(self, nodes: int, rng: np.random.Generator, *, hard: bool) -> Tree:
        """Draw one tree of that size."""

    @abstractmethod
    def tokens(self, nodes: int, dimension: int) -> TokenFormat:
        """Return the token format for trees of that size."""

    def walks(
        self, trees: list[Tree], dictionaries: list[Dictionary], rng: np.random.Generator
    ) -> Trajectories:
        """Return the teacher's walks on these trees, which are of one size."""
        tokens = self.tokens(len(trees[0]), dictionaries[0].dimension)
        instances = [tokens.instance_for(tree, rng) for tree in trees]
        return Trajectories(tokens, instances, dictionaries, stop=bool(tokens.stop_symbols()))

    def sample(
        self, count: int, nodes: int, rng: np.random.Generator, *, hard: bool, d: int = DIMENSION
    ) -> Trajectories:
        """Draw trees, each with a new dictionary of dimension d, and return the teacher's walks."""
        trees = [self.draw(nodes, rng, hard=hard) for _ in range(count)]
        return self.walks(trees, [scrambled_code(nodes, d, rng) for _ in trees], rng)

    def examples(self) -> list[Tree]:
        """Return the fixed trees whose walks a file stores, in order to recognise its teacher."""
        rng = stream(0, "examples")
        return [self.draw(EXAMPLE_NODES, rng, hard=bool(index % 2)) for index in range(EXAMPLES)]


@dataclass(frozen=True)
class TrainingTrees(TreeDrawer):
    """The trees for a model of the paper's class: ours, or those of a user's function."""

    problem: Problem
    users_trees: TreeSource | None = None

    def draw(self, nodes: int, rng: np.random.Generator, *, hard: bool) -> Tree:
        """Draw one tree of that size, from the user's function if there is one.

        Our hard trees have smaller gaps, and often rewards at the ends or close together.
        """
        if self.users_trees:
            tree = users_tree(self.users_trees, nodes, rng)
            return renamed(_checked(tree, self.problem), nodes, rng)
        if not hard:
            return self._class(nodes, EASY_GAP).typical(nodes, rng)
        kind = self._hard_class(nodes, rng)
        draws = [kind.typical, kind.extreme, kind.crowded]
        draw = draws[rng.integers(len(draws))]
        return draw(nodes, rng)

    def vary(self, tree: Tree, rng: np.random.Generator) -> Tree:
        """Return the tree with a few random changes to its shape, rewards or names.

        A user's tree could leave its class, so only its names change.
        """
        if self.users_trees:
            return renamed(tree, len(tree), rng)
        return varied(tree, self._class(len(tree), self.problem.least_gap), len(tree), rng)

    def tokens(self, nodes: int, dimension: int) -> TokenFormat:
        return self.problem.tokens(nodes, dimension)

    def _hard_class(self, nodes: int, rng: np.random.Generator) -> TreeClass:
        """Return a class whose gap is log-uniform between the problem's least and `EASY_GAP`."""
        exponent = rng.uniform(math.log(self.problem.least_gap), math.log(EASY_GAP))
        return self._class(nodes, math.exp(exponent))

    def _class(self, nodes: int, gap: float) -> TreeClass:
        problem = self.problem
        if not problem.siblings_only:
            gap = min(gap, roomy_gap(nodes))
        return TreeClass(problem.max_children, gap, problem.siblings_only)


def require_source(trees: object) -> None:
    """Refuse a `trees` argument that is neither None nor a function that can draw one tree."""
    if trees is random_trees or not (trees is None or callable(trees)):
        raise InputError(
            "trees must be a function that draws one tree, such as "
            "lambda nodes, rng: random_trees(1, nodes, seed=rng)[0]"
        )


def users_tree(source: TreeSource, nodes: int, rng: np.random.Generator) -> Tree:
    """Call a user's function for a tree of that size, and check that it gives one."""
    call = f"trees({nodes}, rng)"
    tree = source(nodes, rng)
    if not isinstance(tree, Tree):
        raise InputError(f"{call} must return one Tree, not {shown(tree)}")
    if len(tree) != nodes:
        raise InputError(f"{call} must return a tree of {nodes} nodes, not of {len(tree):,}")
    return tree


def _checked(tree: Tree, problem: Problem) -> Tree:
    """Return a user's tree, unless its rewards are out of range or leave the search a tie."""
    call = f"trees({len(tree)}, rng)"
    if tree.reward_bound > 1:
        raise InputError(
            f"{call} gave a reward outside [-1, 1]; scale the rewards. The tree is {tree}"
        )
    if not tree.reward_gap and not problem.search.is_users_function:
        raise InputError(
            f"{call} gave siblings of equal reward, which no model can order. The tree is {tree}"
        )
    return tree
