"""`find_failure`: breed trees towards a model's worst case, and shrink what breaks it."""

import sys
from dataclasses import dataclass, field

import numpy as np

from innersearch.errors import InputError, require_count
from innersearch.evaluation.evaluate import evaluate, judge_of
from innersearch.models.searcher import Searcher, TreeLimits, as_searcher
from innersearch.plumbing.progress import progress
from innersearch.training.trees import TreeSource, require_source, users_tree
from innersearch.trees.rare_stops import with_rare_stops
from innersearch.trees.sampling import (
    TreeClass,
    renamed,
    require_gap,
    seeded_stream,
    smaller,
    varied,
)
from innersearch.trees.search import DIGITS, Search
from innersearch.trees.teachers import Teacher
from innersearch.trees.tree import Tree, identity, plain_number, reordered

MAX_NODES = 256
GENERATIONS = 24
COSTLY_GENERATIONS = 4
# The trees of one generation
PARENTS = 8
CHILDREN = 32
NEW_TREES = 32
LETTERS = 26  # a searcher that sets no limit on names gets at least this many
LEAST_USERS_NODES = 3  # as in `learn`


def find_failure(
    controller: Searcher | Teacher,
    *,
    teacher: str | Teacher | None = None,
    trees: TreeSource | None = None,
    nodes: int = 12,
    gap: float = 0.1,
    seed: int = 0,
) -> Tree | None:
    """Return the smallest tree found on which a searcher is not exact, or None if none turns up.

    None does not prove the searcher right. The searcher and `teacher` are as in `evaluate`. The
    trees have at most `nodes` nodes and rewards in [-1, 1], and rewards that compete lie `gap`
    apart. They also keep within a controller's own bounds. A language model gets whole rewards
    instead, and so does any searcher whose teacher is a `Search`. `trees` is a function that draws
    one tree, as in `learn`. If it is given, only its trees are tried.
    """
    searcher = as_searcher(controller, "find_failure")
    search = judge_of(searcher, teacher)
    require_source(trees)
    require_count(nodes, "nodes", most=MAX_NODES)
    require_gap(gap)
    nodes = int(nodes)
    gap = plain_number(gap)
    limits = searcher.tree_limits()
    if search and search.needs_digits:
        limits = limits._replace(levels=len(DIGITS))
    compares_all_nodes = limits.compares_all_nodes or bool(search and search.compares_all_nodes)
    space = Space(
        kind=_tree_class(limits, nodes, gap, siblings_only=not compares_all_nodes),
        scale=limits.reward_bound,
        has_levels=limits.levels is not None,
        names=limits.names or max(nodes, LETTERS),
        users_trees=trees,
        rng=seeded_stream(seed, "failures"),
        search=search.rule if search else limits.search,
    )
    failures = FailureSearch(searcher, teacher, space)

    most_nodes = min(nodes, space.names)
    if compares_all_nodes and not trees:  # only so many rewards can all lie apart
        most_nodes = int(min(most_nodes, space.kind.most_rivals))
    try:
        found = failures.smallest(most_nodes)
    finally:
        if searcher.is_black_box:
            print(f"find_failure made {len(failures.fails):,} calls.", file=sys.stderr)
    if found is None:
        return None
    tree = space.as_given(found)
    if account := searcher.account_of_failure(tree):
        print(account, file=sys.stderr)
    return tree


def _tree_class(limits: TreeLimits, nodes: int, gap: float, siblings_only: bool) -> TreeClass:
    """Return the class of trees, with rewards in [-1, 1], that stands for the searcher's own."""
    if limits.levels:
        return TreeClass(limits.levels, 2 / (limits.levels - 1), siblings_only)
    if gap < limits.reward_gap:
        raise InputError(f"the controller takes no gap under Δ = {limits.reward_gap:g}")
    scaled_gap = gap / limits.reward_bound if limits.reward_bound else np.inf
    return TreeClass(limits.children or nodes, scaled_gap, siblings_only)


@dataclass(frozen=True)
class Space:
    """The trees that `find_failure` may try, and the ways to draw, vary and shrink them.

    Trees from a user's function are never changed, since a change could take them out of the user's
    class.
    """

    kind: TreeClass
    scale: float  # the factor from rewards in [-1, 1] to the searcher's own
    has_levels: bool  # whether the searcher takes whole rewards instead
    names: int  # nodes are named from 1 to this
    users_trees: TreeSource | None
    rng: np.random.Generator
    search: Search | None = None  # the teacher, if it may have goals or skip rewards

    @property
    def least_nodes(self) -> int:
        return LEAST_USERS_NODES if self.users_trees else 1

    def as_given(self, tree: Tree) -> Tree:
        """Return the tree as the searcher gets it, with its rewards scaled or made whole."""
        if self.users_trees:
            return tree
        if self.has_levels:
            levels = ((tree.rewards + 1) / self.kind.gap).round(6)  # so that two halves round alike
            return Tree(tree.parents, np.floor(levels + 0.5), tree.nodes)
        return Tree(tree.parents, self.scale * tree.rewards, tree.nodes)

    def smaller(self, tree: Tree) -> list[Tree]:
        """Return the trees that result from removing one node."""
        return [] if self.users_trees else list(smaller(tree, self.kind, self.rng))

    def variations(self, parents: list[Tree]) -> list[Tree]:
        """Return `CHILDREN` trees, each a small random change of one of the parents."""
        if not parents or self.users_trees:
            return []
        chosen = self.rng.integers(len(parents), size=CHILDREN)
        trees = [varied(parents[index], self.kind, self.names, self.rng) for index in chosen]
        # In Problem III, the order of the edges is that of the candidates.
        return [reordered(tree, self.rng) for tree in trees]

    def new_trees(self, most: int) -> list[Tree]:
        """Draw `NEW_TREES` trees of at most `most` nodes.

        They have only two sizes, since trees of one size are judged together.
        """
        kind = self.kind
        rng = self.rng
        least = min(self.least_nodes, most)
        random_size = int(rng.integers(least - 1, most)) + 1
        sizes = [most, random_size]
        if source := self.users_trees:
            return [users_tree(source, int(rng.choice(sizes)), rng) for _ in range(NEW_TREES)]
        draws = [kind.extreme, kind.extreme, kind.crowded, kind.typical]
        trees = []
        for _ in range(NEW_TREES):
            draw = draws[rng.integers(len(draws))]
            trees.append(draw(rng.choice(sizes), rng))
        return [renamed(self._with_rare_stops(tree), self.names, rng) for tree in trees]

    def _with_rare_stops(self, tree: Tree) -> Tree:
        """Return a tree in which goals and skipped rewards seldom cut the walk short."""
        if not (self.search and self.has_levels):
            return tree
        levels = with_rare_stops(self.as_given(tree), self.search, self.rng).rewards
        return Tree(tree.parents, levels * self.kind.gap - 1, tree.nodes)


@dataclass(frozen=True)
class FailureSearch:
    """An evolutionary search for trees on which a searcher differs from its teacher."""

    searcher: Searcher
    teacher: str | Teacher | None
    space: Space
    fails: dict[bytes, bool] = field(default_factory=dict)  # so that no tree is asked twice

    def smallest(self, most_nodes: int) -> Tree | None:
        """Find a failure, shrink it, and look again for a smaller one until none turns up."""
        found = None
        # Once a failure is known, its shrunken kin are the best place to look for a smaller one.
        while most_nodes and (failure := self.search(most_nodes, found)):
            found = self.shrunk(failure)
            most_nodes = len(found) - 1 if len(found) > self.space.least_nodes else 0
        return found

    def search(self, most: int, known: Tree | None) -> Tree | None:
        """Return a failing tree of at most `most` nodes, or None if no generation has one.

        Each generation has new trees, and variations of those that came closest to failing. The
        first parents are the `known` failure with one node removed.
        """
        space = self.space
        parents = space.smaller(known) if known else []
        generations = COSTLY_GENERATIONS if self.searcher.calls_may_cost_money else GENERATIONS
        for _ in progress(range(generations), f"failures of at most {most} nodes"):
            trees = [*parents, *space.variations(parents), *space.new_trees(most)]
            leads = self._leads(trees)
            clear = self.searcher.clear_lead
            # A lead of NaN is not above `clear`, so such a tree is a suspect too.
            suspects = [tree for tree, lead in zip(trees, leads, strict=True) if not lead > clear]
            if failure := self._first_failure(sorted(suspects, key=len)):
                return failure
            closest = np.argsort(leads, kind="stable")[:PARENTS]
            parents = [trees[index] for index in closest if not np.isnan(leads[index])]
        return None

    def shrunk(self, tree: Tree) -> Tree:
        """Remove one node after another from a failing tree, for as long as it still fails."""
        while failure := self._first_failure(self.space.smaller(tree)):
            tree = failure
        return tree

    def _leads(self, trees: list[Tree]) -> np.ndarray:
        """Return each tree's least lead of the right symbol, or NaN where only a walk can tell.

        Leads hold only for the searcher's own teacher. A user's tree gets none either, since
        `evaluate` must check that it fits.
        """
        if self.teacher or self.space.users_trees:
            return np.full(len(trees), np.nan)
        return self.searcher.leads([self.space.as_given(tree) for tree in trees])

    def _first_failure(self, trees: list[Tree]) -> Tree | None:
        """Return the first of the trees on which the searcher is not exact, if there is one."""
        for tree in progress(trees, "trees"):
            given = self.space.as_given(tree)
            if (key := identity(given)) not in self.fails:
                self.fails[key] = evaluate(self.searcher, [given], teacher=self.teacher).exact < 1
            if self.fails[key]:
                return tree
        return None
