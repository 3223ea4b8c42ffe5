"""What a language model's search layers see: a prompt's edges, and the words of its walk."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from innersearch.errors import InputError
from innersearch.tokens.explicit import TreeFormat
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.search import DIGITS, require_digits
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import DUMMY, Tree

LEVELS = len(DIGITS)  # the rewards are the whole numbers below this
DIMENSION = 64  # of a name's symbol
MOST_NODES = 2046  # with the top and a spare, 2,048 symbols, which overlap by at most 1/8
# [level, k]: 1 if the level is at least k, so that neighbours share most of their code.
LEVEL_CODE = np.tril(np.ones((LEVELS, LEVELS), dtype=np.float32))


class Word(NamedTuple):
    """A word of the walk. Both `<go>` and the end of the text stand for the root's parent."""

    node: int
    is_go: bool = False

    @property
    def visit(self) -> int | None:
        return None if self.node == DUMMY else self.node


@dataclass(frozen=True, kw_only=True)
class TextFormat(TreeFormat[Word]):
    """A token for each edge of the prompt, and one for each word of the walk."""

    search: SearchSpec
    reward_bound: float = LEVELS - 1
    reward_gap: float = 1

    causal = True
    writes_the_root = True

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.search.name

    @property
    def reads_values(self) -> bool:  # type: ignore[override]
        return self.search.reads_values

    def registers(self) -> dict[str, int]:
        d = self.dimension
        return {"parent": d, "child": d, "current": d, "reward": 1, "is_memory": 1}

    def memory(self, instance: Tree, dictionary: Dictionary) -> np.ndarray:
        tokens = super().memory(instance, dictionary)
        require_levels(instance)  # even unchecked, since no other reward has a word
        return tokens

    def teacher(self, instance: Tree) -> Iterator[Word]:
        yield Word(DUMMY, is_go=True)
        yield from map(Word, self.search.visits(instance))

    def encode(self, step: Word, dictionary: Dictionary) -> np.ndarray:
        return self.layout.tokens(current=dictionary[step.node])

    def decode(self, token: np.ndarray, dictionary: Dictionary) -> Word:
        """Return the nearest word. The dictionary's last symbol has none."""
        return Word(int(np.argmax(dictionary.vectors[:-1] @ self.layout.current.read(token))))

    def stops(self, instance: Tree, step: Word) -> bool:
        return step == Word(DUMMY)

    def symbols(self, step: Word) -> dict[str, int]:
        return {"current": step.node}

    def stop_symbols(self) -> dict[str, int]:
        return {"current": DUMMY}

    def check_tree(self, tree: Tree) -> None:
        require_levels(tree)
        if not tree.reward_gap:
            raise InputError("two siblings' rewards differ by 0, and a prompt needs different ones")
        super().check_tree(tree)


def require_levels(tree: Tree) -> None:
    """Refuse a tree with a reward that has no word."""
    require_digits(tree, "a language model")
