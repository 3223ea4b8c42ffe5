"""Drawing the rows of a dataset: prompts with their walks, in a test and a training split."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from innersearch.benchmark.judging import teacher_named
from innersearch.benchmark.prompts import LANGUAGE, digest_of, names_of
from innersearch.errors import InputError, require_count
from innersearch.language.format import LEVELS
from innersearch.language.words import MAX_NODES
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.trees.sampling import MAX_LEVELS, prompt_tree, renamed
from innersearch.trees.tree import Tree

SPLITS = ("test", "train")
LEAST_NAMES = 26
# These keep a file under the size that `score` reads.
MOST_ROWS = 2_000_000
MOST_NODES_IN_ALL = 30_000_000
# A split has about half of the trees of a size, and the last of those would take long to draw.
MOST_PERCENT_OF_TREES = 40
MOST_MISSES_IN_A_ROW = 1000

Row = dict[str, Any]


def split_of(tree: Tree) -> str:
    """Return the split that a tree belongs to, which depends on its named edges alone."""
    return SPLITS[digest_of(tree)[0] % len(SPLITS)]


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """The options of `innersearch dataset`. Those that cannot be met are refused at once."""

    sizes: Sequence[int]
    count: int  # of each size
    teacher: str = "dfs"
    split: str = "test"
    seed: int = 0
    names: int | None = None  # the nodes' names are drawn from the first so many

    def __post_init__(self) -> None:
        most_nodes = MAX_NODES if self._siblings_only else MAX_LEVELS
        for nodes in self.sizes:
            require_count(nodes, f"--nodes, for {self.teacher} search,", most=most_nodes)
        require_count(self.count, "--count")
        require_count(self.seed, "--seed", least=0)
        if self.names is not None:
            require_count(self.names, "--names", least=max(self.sizes), most=MAX_NODES)
        self._require_a_file_within_limits()
        for nodes in self.sizes:
            self._require_enough_trees(nodes)

    def __len__(self) -> int:
        return self.count * len(set(self.sizes))

    def rows(self) -> Iterator[Row]:
        """Yield every row. The sizes take turns, so that any first part holds them all."""
        teacher = teacher_named(self.teacher)
        sources = [self._distinct_trees(nodes) for nodes in sorted(set(self.sizes))]
        trees = (next(source) for _ in range(self.count) for source in sources)
        for tree in progress(trees, "rows", len(self)):
            yield {
                "prompt": LANGUAGE.prompt(tree),
                # A tool joins the prompt and the completion as they are, so it needs the space.
                "completion": " " + " ".join(names_of(teacher.walk(tree))),
                "nodes": len(tree),
                "teacher": self.teacher,
                "split": self.split,
            }

    @property
    def _siblings_only(self) -> bool:
        return not teacher_named(self.teacher).compares_all_nodes

    @property
    def _name_count(self) -> int:
        return max(LEAST_NAMES, *self.sizes) if self.names is None else self.names

    def _level_count(self, nodes: int) -> int:
        return LEVELS if self._siblings_only else max(LEVELS, nodes)

    def _distinct_trees(self, nodes: int) -> Iterator[Tree]:
        """Yield trees of one size that belong to the split, and none of them twice."""
        # With the count in the stream's name, a small file is not the start of a larger one.
        rng = stream(self.seed, "dataset", self.split, nodes, self.count)
        seen: set[bytes] = set()
        misses = 0
        while misses < MOST_MISSES_IN_A_ROW:
            shape = prompt_tree(nodes, self._level_count(nodes), rng, self._siblings_only)
            tree = renamed(shape, self._name_count, rng)
            digest = digest_of(tree)
            if split_of(tree) != self.split or digest in seen:
                misses += 1
            else:
                seen.add(digest)
                misses = 0
                yield tree
        raise self._too_few_trees(nodes, len(seen))

    def _require_a_file_within_limits(self) -> None:
        sizes = set(self.sizes)
        rows, nodes = self.count * len(sizes), self.count * sum(sizes)
        if rows > MOST_ROWS or nodes > MOST_NODES_IN_ALL:
            raise InputError(
                f"that would be {rows:,} rows with {nodes:,} nodes in all, and a dataset holds at "
                f"most {MOST_ROWS:,} rows and {MOST_NODES_IN_ALL:,} nodes; lower --count"
            )

    def _require_enough_trees(self, nodes: int) -> None:
        rooted_trees = math.comb(self._name_count, nodes) * nodes ** (nodes - 1)  # Cayley's formula
        levels = self._level_count(nodes)
        rewards = levels**nodes if self._siblings_only else math.perm(levels, nodes)
        most = rooted_trees * rewards * MOST_PERCENT_OF_TREES // 100
        if self.count > most:
            raise self._too_few_trees(nodes, most)

    def _too_few_trees(self, nodes: int, most: int) -> InputError:
        return InputError(
            f"with {self._name_count:,} names, a split gives at most {most:,} different trees of "
            f"size {nodes}; lower --count, or raise --names"
        )
