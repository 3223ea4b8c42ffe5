"""`find_failure`: breed trees towards a model's worst case, and shrink what breaks it."""

from dataclasses import dataclass

import numpy as np

from innersearch.controller.walker import Walker
from innersearch.errors import InputError, require, require_count
from innersearch.evaluation.evaluate import CLEAR_MARGIN, evaluate, margins
from innersearch.plumbing.progress import progress
from innersearch.tokens.explicit import TreeFormat
from innersearch.tokens.text import LEVELS, TextFormat
from innersearch.trees.sampling import (
    TreeClass,
    renamed,
    require_gap,
    seeded_stream,
    smaller,
    varied,
)
from innersearch.trees.tree import Tree, plain_number

MAX_NODES = 256
GENERATIONS, PARENTS, CHILDREN, NEW_TREES = 24, 8, 32, 32


def find_failure(
    controller: Walker, *, nodes: int = 12, gap: float = 0.1, seed: int = 0
) -> Tree | None:
    """The smallest tree that it finds on which the controller is not exact, or None.

    Its trees have at most `nodes` nodes and rewards in [-1, 1], and rewards that compete lie
    `gap` apart. They also keep within the controller's own bounds. A language model gets whole
    rewards instead. None is no proof.
    """
    require(controller, Walker, "the controller", "one from learn or Controller")
    require_count(nodes, "nodes", most=MAX_NODES)
    require_gap(gap)
    tokens, nodes, gap = controller.format, int(nodes), plain_number(gap)
    if gap < tokens.reward_gap and not isinstance(tokens, TextFormat):
        raise InputError(f"the controller takes no gap under Δ = {tokens.reward_gap:g}")
    scale = min(tokens.reward_bound, 1)
    siblings_only = not (isinstance(tokens, TreeFormat) and tokens.compares_all_nodes)
    children = getattr(tokens, "branching", nodes)
    kind = TreeClass(children, gap / scale if scale else np.inf, siblings_only)
    if isinstance(tokens, TextFormat):
        kind = TreeClass(LEVELS, gap=2 / (LEVELS - 1))
    failures = FailureSearch(controller, kind, scale, seeded_stream(seed, "failures"))

    most, found = min(nodes, tokens.nodes, nodes if siblings_only else int(kind.most_rivals)), None
    # Once a failure is known, its shrunken kin are the best place to look for a smaller one.
    while most and (failure := failures.search(most, found)):
        found = failures.shrunk(failure)
        most = len(found) - 1
    return found and failures.as_given(found)


@dataclass(frozen=True)
class FailureSearch:
    controller: Walker
    kind: TreeClass
    scale: float  # of the rewards
    rng: np.random.Generator

    def search(self, most: int, known: Tree | None) -> Tree | None:
        """Each generation has new trees, and variations of those that came closest to failing."""
        parents = list(smaller(known, self.kind, self.rng)) if known else []
        for _ in progress(range(GENERATIONS), f"failures of at most {most} nodes"):
            trees = [*parents, *self._variations(parents), *self._new_trees(most)]
            leads = margins(self.controller, [self.as_given(tree) for tree in trees])
            suspects = [
                tree for tree, lead in zip(trees, leads, strict=True) if not lead > CLEAR_MARGIN
            ]
            if failure := self._first_failure(sorted(suspects, key=len)):
                return failure
            closest = np.argsort(leads, kind="stable")[:PARENTS]
            parents = [trees[index] for index in closest if not np.isnan(leads[index])]
        return None

    def shrunk(self, tree: Tree) -> Tree:
        while failure := self._first_failure(list(smaller(tree, self.kind, self.rng))):
            tree = failure
        return tree

    def as_given(self, tree: Tree) -> Tree:
        if isinstance(self.controller.format, TextFormat):
            levels = ((tree.rewards + 1) / self.kind.gap).round(6)  # so that two halves round alike
            return Tree(tree.parents, np.floor(levels + 0.5), tree.nodes)
        return Tree(tree.parents, self.scale * tree.rewards, tree.nodes)

    def _first_failure(self, trees: list[Tree]) -> Tree | None:
        failing = (
            tree for tree in trees if evaluate(self.controller, [self.as_given(tree)]).failures
        )
        return next(failing, None)

    def _variations(self, parents: list[Tree]) -> list[Tree]:
        if not parents:
            return []
        chosen = self.rng.integers(len(parents), size=CHILDREN)
        return [varied(parents[index], self.kind, self._names, self.rng) for index in chosen]

    def _new_trees(self, most: int) -> list[Tree]:
        """Of few sizes, since trees of one size are judged together."""
        kind, rng = self.kind, self.rng
        sizes = [most, int(rng.integers(most)) + 1]
        draws = [kind.extreme, kind.extreme, kind.crowded, kind.typical]
        trees = [draws[rng.integers(len(draws))](rng.choice(sizes), rng) for _ in range(NEW_TREES)]
        return [renamed(tree, self._names, rng) for tree in trees]

    @property
    def _names(self) -> int:
        return min(self.controller.dictionary.nodes, self.controller.format.nodes)
