"""The searches that the project knows, each described once and apart from any tokens."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from innersearch.errors import InputError, shown
from innersearch.trees.sampling import random_trees
from innersearch.trees.search import Search, name_of, needs_only_ranks, search_called
from innersearch.trees.teachers import (
    Teacher,
    best_first_walk,
    checked_walk,
    dfs_walk,
    example_walks,
    greedy_walk,
    require_same_teacher,
)
from innersearch.trees.tree import Tree

CUSTOM = "custom"  # the name of every search that is a user's function


@dataclass(frozen=True)
class SearchSpec:
    """All that training, judging and the benchmark need to know about a search."""

    name: str
    visits: Callable[[Tree], Iterable[int]]  # the nodes of its walk, from the root on
    compares_all_nodes: bool = False  # so it may jump; otherwise only siblings compete
    reads_values: bool = False  # of the rewards; otherwise only their order counts
    rule: Search | None = None  # the same search as data, from which a proof can be derived
    needs_digits: bool = False  # whether it walks only trees whose rewards are 0 to 9
    examples: str = ""  # of a user's function: some walks, by which a file recognises it
    in_english: str = ""  # of a search that has no rule

    @property
    def description(self) -> str:
        """The search in English, as the benchmark's instruction gives it."""
        return str(self.rule) if self.rule else self.in_english

    @property
    def is_users_function(self) -> bool:
        return self.name == CUSTOM

    def walk(self, tree: Tree) -> list[int]:
        """Return the nodes that the search visits, with its returns."""
        return list(self.visits(tree))

    def require_no_tie(self, tree: Tree) -> None:
        """Refuse a tree on which two walks are equally right. A user's function decides ties."""
        if not self.is_users_function and least_gap(tree, self.compares_all_nodes) == 0:
            rivals = "nodes'" if self.compares_all_nodes else "siblings'"
            raise InputError(
                f"two {rivals} rewards differ by 0, so {self.name} search has no one right order"
            )

    def with_examples(self, trees: list[Tree]) -> Self:
        """Return the same search, with its walks on these trees as its examples."""
        return replace(self, examples=example_walks(self.visits, trees))

    def examples_to_store(self) -> str:
        """Return the examples for a file. A model from an early release's file has none yet."""
        if self.is_users_function and not self.examples and self.visits is not _unknown_function:
            return example_walks(self.visits, random_trees(24, nodes=12))
        return self.examples


GREEDY = SearchSpec(
    "greedy", lambda tree: greedy_walk(tree.root, tree.children), rule=Search(backtracks=False)
)
DFS = SearchSpec("dfs", lambda tree: dfs_walk(tree.root, tree.children), rule=Search())
BEST_FIRST = SearchSpec(
    "best-first",
    lambda tree: best_first_walk(tree.root, tree.children, tree.reward),
    compares_all_nodes=True,
    in_english=(
        "The search starts at the root. In each step it looks at all unvisited nodes whose parent "
        "it has visited, wherever they are in the tree, and jumps to the one with the highest "
        "reward. It never goes to a node twice, and it ends when it has visited every node."
    ),
)
# The searches of a tree that is listed in full. A new one needs only an entry here.
SEARCHES = {search.name: search for search in [GREEDY, DFS, BEST_FIRST]}
# Problem III is DFS on a tree that is generated along the way.
IMPLICIT = replace(DFS, name="implicit", rule=None)


def least_gap(tree: Tree, compares_all_nodes: bool) -> float:
    """Return the least difference between two rewards that compete. The root's never does."""
    if not compares_all_nodes:
        return tree.reward_gap
    rewards = np.sort(tree.rewards[tree.nodes != tree.root])
    return float(np.diff(rewards).min(initial=np.inf))


def search_named(name: str) -> SearchSpec:
    """Return one of our searches, or the `Search` that a file names."""
    known = SEARCHES | {IMPLICIT.name: IMPLICIT}
    if name in known:
        return known[name]
    if rule := search_called(name):
        return search_of(rule)
    raise InputError(f"there is no problem {shown(name)}; there are {', '.join(known)}")


def search_of(teacher: str | Teacher) -> SearchSpec:
    """Return the search that a user gave as a teacher: a name, a `Search` or a function."""
    if type(teacher) is Search:  # a subclass may walk in another way than its data says
        reads_values = not needs_only_ranks(teacher)
        return SearchSpec(
            name_of(teacher), teacher, reads_values=reads_values, rule=teacher, needs_digits=True
        )
    if isinstance(teacher, str):
        return search_named(teacher)
    if not callable(teacher) or isinstance(teacher, type):
        raise InputError(
            'the teacher must be a name such as "dfs", a Search, or a function from a Tree to the '
            f"nodes of its walk, not {shown(teacher)}"
        )
    return SearchSpec(CUSTOM, partial(checked_walk, teacher), reads_values=True)


def stored_search(name: str, function: Teacher | None, examples: str) -> SearchSpec:
    """Return the search that a file names. No file holds code, so a function is given again."""
    if name != CUSTOM:
        return search_named(name)
    if function is None:
        return SearchSpec(CUSTOM, _unknown_function, reads_values=True, examples=examples)
    require_same_teacher(function, examples)
    return replace(search_of(function), examples=examples)


def _unknown_function(tree: Tree) -> Iterable[int]:
    """Stand in for a user's function, where weights are only passed on."""
    raise InputError(
        "this model learned from a function, which no file holds; "
        "open it in Python with Controller.load(path, teacher=function)"
    )
