"""Drawing the rows of a dataset: prompts with their walks, in a test and a training split."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from innersearch.benchmark.instruction import NO_VERSION, VERSION, question, tagged
from innersearch.benchmark.prompts import LANGUAGE, SPLITS, digest_of, names_of, split_of
from innersearch.benchmark.task_trees import level_count, passing_rewards, task_tree
from innersearch.errors import InputError, require_count, shown
from innersearch.language.format import LEVELS
from innersearch.language.words import MAX_NODES
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.trees.sampling import CHILDREN_LIMITS, MAX_LEVELS, renamed
from innersearch.trees.specs import DFS, SearchSpec
from innersearch.trees.tree import Tree

LEAST_NAMES = 26
# These keep a file under the size that `score` reads.
MOST_ROWS = 2_000_000
MOST_NODES_IN_ALL = 30_000_000
CHAT_SHARE = 5  # with the instruction in each row, both limits are this many times lower
# A split has about half of the trees of a size, and the last of those would take long to draw.
MOST_PERCENT_OF_TREES = 40
MOST_MISSES_IN_A_ROW = 1000
WITHOUT_GOAL = 10  # one in so many trees

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """The options of `innersearch dataset`. Those that cannot be met are refused at once."""

    sizes: Sequence[int]
    count: int  # of each size
    teacher: SearchSpec = DFS
    children: int | None = None  # the most that a node has; by default it varies between trees
    split: str = "test"
    seed: int = 0
    names: int | None = None  # the nodes' names are drawn from the first so many
    chat: bool = False

    def __post_init__(self) -> None:
        if not self.sizes:
            raise InputError("--nodes must give at least one size")
        most_nodes = MAX_LEVELS if self.teacher.compares_all_nodes else MAX_NODES
        for nodes in self.sizes:
            require_count(nodes, f"--nodes, for {self.teacher.name} search,", most=most_nodes)
        require_count(self.count, "--count")
        require_count(self.seed, "--seed", least=0)
        if self.children is not None:
            require_count(self.children, "--children", most=LEVELS)
        if self.names is not None:
            require_count(self.names, "--names", least=max(self.sizes), most=MAX_NODES)
        if self.split not in SPLITS:
            raise InputError(f"--split must be test or train, not {shown(self.split)}")
        if self.teacher.rule:
            passing_rewards(self.teacher.rule)  # it refuses a search without any
        self._require_a_file_within_limits()
        for nodes in self.sizes:
            self._require_enough_trees(nodes)

    def __len__(self) -> int:
        return self.count * len(set(self.sizes))

    def rows(self) -> Iterator[Row]:
        """Yield every row. The sizes take turns, so that any first part holds them all."""
        sources = [self._distinct_trees(nodes) for nodes in sorted(set(self.sizes))]
        trees = (next(source) for _ in range(self.count) for source in sources)
        return map(self._row_of, progress(trees, "rows", len(self)))

    def _row_of(self, tree: Tree) -> Row:
        prompt = LANGUAGE.prompt(tree)
        walk = names_of(self.teacher.walk(tree))
        row: Row = {
            "prompt": prompt,
            # A tool joins the prompt and the completion as they are, so it needs the space.
            "completion": " " + " ".join(walk),
            "nodes": len(tree),
            "depth": _depth_of(tree),
            "children": max(len(tree.children(node)) for node in tree.nodes.tolist()),
            "teacher": self.teacher.name,
            "split": self.split,
            "instruction_version": VERSION if self.chat else NO_VERSION,
        }
        if self.chat:
            row["messages"] = [{"role": "user", "content": question(prompt, self.teacher)}]
            if self.split == "train":
                row["messages"].append({"role": "assistant", "content": tagged(walk)})
        return row

    def _name_count(self, nodes: int) -> int:
        return max(LEAST_NAMES, nodes) if self.names is None else self.names

    def _distinct_trees(self, nodes: int) -> Iterator[Tree]:
        """Yield trees of one size that belong to the split, and none of them twice."""
        # With the count in the stream's name, a small file is not the start of a larger one.
        rng = stream(self.seed, "dataset", self.split, nodes, self.count)
        seen: set[bytes] = set()
        misses = 0
        while misses < MOST_MISSES_IN_A_ROW:
            children = self.children or int(rng.choice(CHILDREN_LIMITS))
            has_goal = (len(seen) + 1) % WITHOUT_GOAL != 0
            shape = task_tree(self.teacher, nodes, children, has_goal, rng)
            tree = renamed(shape, self._name_count(nodes), rng)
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
        share, kind = (CHAT_SHARE, "chat dataset") if self.chat else (1, "dataset")
        most_rows, most_nodes = MOST_ROWS // share, MOST_NODES_IN_ALL // share
        if rows > most_rows or nodes > most_nodes:
            raise InputError(
                f"that would be {rows:,} rows with {nodes:,} nodes in all, and a {kind} holds at "
                f"most {most_rows:,} rows and {most_nodes:,} nodes; lower --count"
            )

    def _require_enough_trees(self, nodes: int) -> None:
        """Refuse a count that no search allows. Goals and skipped rewards leave fewer trees."""
        name_sets = math.comb(self._name_count(nodes), nodes)
        rooted_trees = name_sets * nodes ** (nodes - 1)  # Cayley's formula
        levels = level_count(self.teacher, nodes)
        rewards = math.perm(levels, nodes) if self.teacher.compares_all_nodes else levels**nodes
        most = rooted_trees * rewards * MOST_PERCENT_OF_TREES // 100
        if self.count > most:
            raise self._too_few_trees(nodes, most)

    def _too_few_trees(self, nodes: int, most: int) -> InputError:
        return InputError(
            f"with {self._name_count(nodes):,} names, a split gives at most {most:,} different "
            f"trees of size {nodes}; lower --count, or raise --names"
        )


def _depth_of(tree: Tree) -> int:
    """Return the number of edges from the root to the deepest node."""
    depth, level = 0, tree.children(tree.root)
    while level:
        depth += 1
        level = [child for node in level for child in tree.children(node)]
    return depth
