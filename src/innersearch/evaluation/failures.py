"""`find_failure`: breed trees towards a model's worst case, and shrink what breaks it."""

import sys
from dataclasses import dataclass, field

import numpy as np

from innersearch.benchmark.prompts import prompt_of
from innersearch.benchmark.text_model import TextModel
from innersearch.controller.walker import Walker
from innersearch.errors import InputError, require_count
from innersearch.evaluation.evaluate import clear_margin, evaluate, judge_of, margins
from innersearch.plumbing.progress import progress
from innersearch.tokens.text import LEVELS, TextFormat
from innersearch.training.trees import TreeSource, require_source, users_tree
from innersearch.trees.sampling import (
    TreeClass,
    renamed,
    require_gap,
    seeded_stream,
    smaller,
    varied,
)
from innersearch.trees.teachers import Teacher
from innersearch.trees.tree import Tree, identity, plain_number, reordered

MAX_NODES = 256
GENERATIONS, PARENTS, CHILDREN, NEW_TREES = 24, 8, 32, 32
GENERATIONS_IN_TEXT = 4  # since each call may cost money
LETTERS = 26
LEAST_USERS_NODES = 3  # as in `learn`


def find_failure(
    controller: Walker | Teacher,
    *,
    teacher: str | Teacher | None = None,
    trees: TreeSource | None = None,
    nodes: int = 12,
    gap: float = 0.1,
    seed: int = 0,
) -> Tree | None:
    """The smallest tree that it finds on which a searcher is not exact, or None, which is no proof.

    The searcher and `teacher` are as in `evaluate`. The trees have at most `nodes` nodes and
    rewards in [-1, 1], and rewards that compete lie `gap` apart. They also keep within a
    controller's own bounds. A language model gets whole rewards instead. With `trees`, which is as
    in `learn`, only what that draws is tried.
    """
    problem = judge_of(controller, teacher, "find_failure")
    require_source(trees)
    require_count(nodes, "nodes", most=MAX_NODES)
    require_gap(gap)
    nodes, gap = int(nodes), plain_number(gap)
    siblings_only = problem.siblings_only if problem else True
    tokens = controller.format if isinstance(controller, Walker) else None
    is_in_words = isinstance(controller, TextModel) or isinstance(tokens, TextFormat)
    names, scale = tokens.nodes if tokens else max(nodes, LETTERS), 1.0
    if is_in_words:
        kind = TreeClass(LEVELS, 2 / (LEVELS - 1), siblings_only)
    elif tokens:
        if gap < tokens.reward_gap:
            raise InputError(f"the controller takes no gap under Δ = {tokens.reward_gap:g}")
        scale = min(tokens.reward_bound, 1)
        siblings_only &= not tokens.compares_all_nodes
        children = getattr(tokens, "branching", nodes)
        kind = TreeClass(children, gap / scale if scale else np.inf, siblings_only)
    else:
        kind = TreeClass(nodes, gap, siblings_only)
    space = Space(kind, scale, is_in_words, names, trees, seeded_stream(seed, "failures"))
    failures = FailureSearch(controller, teacher, space)

    most, found = min(nodes, names, nodes if siblings_only or trees else kind.most_rivals), None
    try:
        # Once a failure is known, its shrunken kin are the best place to look for a smaller one.
        while most and (failure := failures.search(int(most), found)):
            found = failures.shrunk(failure)
            most = len(found) - 1 if len(found) > space.least_nodes else 0
    finally:
        if not tokens:
            print(f"find_failure made {len(failures.fails):,} calls.", file=sys.stderr)
    if found and isinstance(controller, TextModel):
        prompt = prompt_of(space.as_given(found))
        print(f"To {prompt} the response is {controller.responses[prompt]!r}.", file=sys.stderr)
    return found and space.as_given(found)


@dataclass(frozen=True)
class Space:
    """The trees that are tried. A user's could leave their class, so those are never changed."""

    kind: TreeClass
    scale: float  # of the rewards
    is_in_words: bool
    names: int
    users_trees: TreeSource | None
    rng: np.random.Generator

    @property
    def least_nodes(self) -> int:
        return LEAST_USERS_NODES if self.users_trees else 1

    def as_given(self, tree: Tree) -> Tree:
        if self.users_trees:
            return tree
        if self.is_in_words:
            levels = ((tree.rewards + 1) / self.kind.gap).round(6)  # so that two halves round alike
            return Tree(tree.parents, np.floor(levels + 0.5), tree.nodes)
        return Tree(tree.parents, self.scale * tree.rewards, tree.nodes)

    def smaller(self, tree: Tree) -> list[Tree]:
        return [] if self.users_trees else list(smaller(tree, self.kind, self.rng))

    def variations(self, parents: list[Tree]) -> list[Tree]:
        if not parents or self.users_trees:
            return []
        chosen = self.rng.integers(len(parents), size=CHILDREN)
        trees = [varied(parents[index], self.kind, self.names, self.rng) for index in chosen]
        # In Problem III, the order of the edges is that of the candidates.
        return [reordered(tree, self.rng) for tree in trees]

    def new_trees(self, most: int) -> list[Tree]:
        """Of few sizes, since trees of one size are judged together."""
        kind, rng = self.kind, self.rng
        sizes = [most, int(rng.integers(min(self.least_nodes, most) - 1, most)) + 1]
        if source := self.users_trees:
            return [users_tree(source, int(rng.choice(sizes)), rng) for _ in range(NEW_TREES)]
        draws = [kind.extreme, kind.extreme, kind.crowded, kind.typical]
        trees = [draws[rng.integers(len(draws))](rng.choice(sizes), rng) for _ in range(NEW_TREES)]
        return [renamed(tree, self.names, rng) for tree in trees]


@dataclass(frozen=True)
class FailureSearch:
    searcher: Walker | Teacher
    teacher: str | Teacher | None
    space: Space
    fails: dict[bytes, bool] = field(default_factory=dict)  # so that no tree is asked twice

    def search(self, most: int, known: Tree | None) -> Tree | None:
        """Each generation has new trees, and variations of those that came closest to failing."""
        space = self.space
        parents = space.smaller(known) if known else []
        generations = GENERATIONS_IN_TEXT if isinstance(self.searcher, TextModel) else GENERATIONS
        for _ in progress(range(generations), f"failures of at most {most} nodes"):
            trees = [*parents, *space.variations(parents), *space.new_trees(most)]
            leads, clear = self._leads(trees), clear_margin(self.searcher)
            suspects = [tree for tree, lead in zip(trees, leads, strict=True) if not lead > clear]
            if failure := self._first_failure(sorted(suspects, key=len)):
                return failure
            closest = np.argsort(leads, kind="stable")[:PARENTS]
            parents = [trees[index] for index in closest if not np.isnan(leads[index])]
        return None

    def shrunk(self, tree: Tree) -> Tree:
        while failure := self._first_failure(self.space.smaller(tree)):
            tree = failure
        return tree

    def _leads(self, trees: list[Tree]) -> np.ndarray:
        """NaN where only a walk can tell. A user's tree must also be checked for its fit."""
        if self.teacher or self.space.users_trees or not isinstance(self.searcher, Walker):
            return np.full(len(trees), np.nan)
        return margins(self.searcher, [self.space.as_given(tree) for tree in trees])

    def _first_failure(self, trees: list[Tree]) -> Tree | None:
        for tree in progress(trees, "trees"):
            given = self.space.as_given(tree)
            if (key := identity(given)) not in self.fails:
                self.fails[key] = evaluate(self.searcher, [given], teacher=self.teacher).exact < 1
            if self.fails[key]:
                return tree
        return None
