"""The trees that a language model is trained on, and their walks as batches of text."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from innersearch.errors import InputError
from innersearch.language.format import LEVELS, TextFormat
from innersearch.language.network import Text, forward
from innersearch.training.rounds import FIND
from innersearch.training.trajectories import LOGIT_SCALE, UNSCORED
from innersearch.training.trees import DIMENSION, TreeDrawer, TreeSource, users_tree
from innersearch.trees.codes import CAPACITY, CodeDictionary
from innersearch.trees.rare_stops import with_rare_stops
from innersearch.trees.sampling import prompt_tree, renamed
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import DUMMY, Tree

TREES_IN_POOL = 400
SPARE_NAMES = 4  # among the candidates for a word, these belong to no node of the tree


@dataclass(frozen=True)
class PromptTrees(TreeDrawer):
    """The trees that a prompt can hold: ours, or those of a user's function."""

    search: SearchSpec
    users_trees: TreeSource | None = None

    def draw(self, nodes: int, rng: np.random.Generator, *, hard: bool) -> Tree:
        if not self.users_trees:
            tree = prompt_tree(nodes, LEVELS, rng)
            return with_rare_stops(tree, self.search.rule, rng) if self.search.rule else tree
        nodes = max(nodes, FIND.sizes[0])  # a user's function need not know smaller trees
        tree = users_tree(self.users_trees, nodes, rng)
        try:
            self.tokens(int(tree.nodes.max()), DIMENSION).check_tree(tree)
        except InputError as error:
            raise InputError(f"trees({nodes}, rng): {error}. The tree is {tree}") from None
        return renamed(tree, nodes, rng)

    def tokens(self, nodes: int, dimension: int) -> TextFormat:
        return TextFormat(search=self.search, nodes=nodes, dimension=dimension)


def words_of(search: SearchSpec, tree: Tree) -> list[int]:
    """Return the teacher's text as nodes. Step i holds words i and i + 1, and writes word i + 2.

    Both nodes of `<go>` are the top, and so is the end.
    """
    words = [DUMMY, DUMMY, *search.walk(tree), DUMMY]
    following: dict[tuple[int, int], int] = {}
    for previous, current, wanted in zip(words, words[1:], words[2:], strict=False):
        if (earlier := following.setdefault((previous, current), wanted)) != wanted:
            raise InputError(
                "a language model sees only the tree and its last two nodes, and the teacher "
                f"needs more: in the walk {words[2:-1]}, the nodes {previous} and {current} are "
                f"followed once by {earlier} and once by {wanted or 'the end'}. The tree is {tree}"
            )
    return words


class TextPool:
    """Trees of one size, with their walks. Each batch gives them new names."""

    def __init__(self, source: PromptTrees, nodes: int, rng: np.random.Generator):
        trees = [source.draw(nodes, rng, hard=True) for _ in range(TREES_IN_POOL)]
        walks = [torch.tensor(words_of(source.search, tree)) for tree in trees]
        self._words = pad_sequence(walks, batch_first=True, padding_value=UNSCORED)  # [tree, word]
        ends = [np.column_stack([tree.parents, tree.nodes]) for tree in trees]
        self._ends = torch.tensor(np.array(ends))  # [tree, edge, parent or child]
        self._levels = torch.tensor(np.array([tree.rewards for tree in trees])).long()

    def losses(self, weights: dict[str, Tensor], rows: Tensor, noise: float) -> Tensor:
        """Return the cross-entropy of the next node for each of those trees, as a mean by step."""
        device = weights["gate"].device
        words = self._words[rows]
        symbols = random_symbols(len(rows), self._levels.shape[1])
        tree = torch.arange(len(rows))[:, None, None]
        steps = torch.stack([words[:, :-2], words[:, 1:-1]], dim=-1).clamp(min=0)
        text = Text(
            edges=symbols[tree, self._ends[rows]].to(device),
            levels=self._levels[rows].to(device),
            steps=symbols[tree, steps].to(device),
            top=symbols[:, DUMMY].to(device),
            # With one blank, a head cannot count on their number, which sharpening would outweigh.
            blanks=torch.ones(steps.shape[1], device=device),
        )
        logits = LOGIT_SCALE * symbols.to(device) @ forward(weights, text, noise).mT
        wanted = words[:, 2:].to(device)
        losses = cross_entropy(logits, wanted, ignore_index=UNSCORED, reduction="none")
        return losses.sum(dim=1) / (wanted != UNSCORED).sum(dim=1)


def random_symbols(trees: int, nodes: int) -> Tensor:
    """Draw [tree, name, d]: different symbols for each tree's top, its nodes and some spares."""
    chosen = torch.rand(trees, len(_symbols())).topk(1 + nodes + SPARE_NAMES).indices
    return _symbols()[chosen]


@cache
def _symbols() -> Tensor:
    """Return all the symbols of the dimension in which we train."""
    code = CodeDictionary(CAPACITY[DIMENSION] - 2, DIMENSION)
    return torch.tensor(code.vectors, dtype=torch.float32)
