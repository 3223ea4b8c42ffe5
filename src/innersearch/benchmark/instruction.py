"""The benchmark's one instruction in English, made from the description of a search.

Scores can be compared only under the same instruction. So raise `VERSION` with any change to its
words or its examples.
"""

from functools import lru_cache
from itertools import count

from innersearch.benchmark.prompts import LANGUAGE, names_of, split_of, tree_in
from innersearch.benchmark.task_trees import passing_rewards
from innersearch.trees.search import Search, skipped_rewards
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import DUMMY, Tree

VERSION = 1
NO_VERSION = 0  # of a row that is not asked with this instruction

TREES = (
    "The tree is a list of triples in any order, with commas between them and <go> at the end. "
    'The triple "a b 3" says that the node a has the child b, and that the reward of b is 3. '
    "The triple that starts with <top> gives the root and its reward. <top> itself is no node."
)
WALKS = "The walk lists the nodes that the search is at, from the root to the node where it ends."
RETURNS = "A return is a step too: each time the search returns to a node, write that node again."
REQUEST = (
    "End your reply with the walk of this tree in answer tags, as in the examples. "
    "Put only names into the tags, with spaces between them."
)

# The examples of a search that is no `Search`. No two nodes share a reward.
PLAIN_EXAMPLES = [
    "k d 2, <top> k 4, k t 7 <go>",
    "s f 1, h t 5, <top> h 6, t m 9, h s 8, s b 7, f w 3 <go>",
]
# The examples of a `Search`, as edges from a parent to a child with the part that its reward
# plays. A parent comes before its children. A search that lacks a part goes without that subtree.
OUTLINES = [
    [(0, 11, "middle"), (11, 4, "late"), (11, 20, "early")],
    [
        (0, 8, "late"),
        (8, 19, "early"),
        (8, 20, "middle"),
        (8, 3, "skipped"),
        (19, 6, "late"),
        (19, 2, "middle"),
        (20, 13, "early"),
        (3, 23, "early"),
    ],
    [
        (0, 16, "early"),
        (16, 5, "middle"),
        (16, 24, "late"),
        (16, 7, "early"),
        (5, 18, "goal"),
        (18, 10, "middle"),
    ],
]
GOAL_WITHOUT_RETURNS = [(0, 16, "early"), (16, 5, "middle"), (5, 18, "goal"), (18, 10, "middle")]

Outline = list[tuple[int, int, str]]


def question(prompt: str, teacher: SearchSpec) -> str:
    """Return the user's message that asks for the teacher's walk of a prompt's tree."""
    return f"{_instruction(teacher)}\n\nNow search this tree:\n{prompt}\n\n{REQUEST}"


def tagged(names: list[str]) -> str:
    """Return a walk as the instruction asks for it."""
    return f"<answer>{' '.join(names)}</answer>"


def examples_for(teacher: SearchSpec) -> list[Tree]:
    """Return the trees of the worked examples, which all belong to the training split."""
    if (search := teacher.rule) is None:
        trees = [tree_in(prompt) for prompt in PLAIN_EXAMPLES]
    else:
        small, large, with_goal = OUTLINES
        outlines = [small, large]
        if search.goals:
            outlines.append(with_goal if search.backtracks else GOAL_WITHOUT_RETURNS)
        trees = [_filled_in(outline, search) for outline in outlines]
    return [_in_training_split(tree) for tree in trees]


@lru_cache(maxsize=256)
def _instruction(teacher: SearchSpec) -> str:
    """Return all that comes before the tree to search."""
    has_returns = teacher.rule is not None and teacher.rule.backtracks
    paragraphs = [
        "Run a search on a tree, and write down its walk.",
        TREES,
        teacher.description,
        f"{WALKS} {RETURNS}" if has_returns else WALKS,
    ]
    for tree in examples_for(teacher):
        walk = names_of(teacher.walk(tree))
        paragraphs.append(f"Example:\n{LANGUAGE.prompt(tree)}\n{tagged(walk)}")
    return "\n\n".join(paragraphs)


def _filled_in(outline: Outline, search: Search) -> Tree:
    """Return the outline as a tree, with the search's own reward for each part."""
    passing = passing_rewards(search)
    reward_of = {
        "early": passing[len(passing) // 5],
        "middle": passing[len(passing) // 2],
        "late": passing[-1],
    }
    if skipped := skipped_rewards(search):
        reward_of["skipped"] = skipped[-1]
    if search.goals:
        reward_of["goal"] = search.goals[0]

    edges: dict[int, tuple[int, int]] = {}  # each node's parent and reward
    for parent, node, part in outline:
        has_parent = parent == DUMMY or parent in edges
        # A search with few rewards has the same one for several parts, and siblings must differ.
        if has_parent and part in reward_of and (parent, reward_of[part]) not in edges.values():
            edges[node] = (parent, reward_of[part])
    nodes = sorted(edges)  # so that the order of the triples says nothing about the walk
    return Tree([edges[node][0] for node in nodes], [edges[node][1] for node in nodes], nodes)


def _in_training_split(tree: Tree) -> Tree:
    """Return the tree with its root renamed, if that is needed to make it no test tree."""
    unused = (name for name in count(1) if name not in tree.nodes)
    candidate = tree
    while split_of(candidate) != "train":
        name = next(unused)
        parents = [name if parent == tree.root else parent for parent in tree.parents]
        nodes = [name if node == tree.root else node for node in tree.nodes]
        candidate = Tree(parents, tree.rewards, nodes)
    return candidate
