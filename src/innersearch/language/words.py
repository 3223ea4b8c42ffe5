"""The model's language: `<top> a 0, a b 3, a c 5, b d 1 <go>` leads to `a c a b d b a`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice, product
from string import ascii_lowercase

from innersearch.errors import InputError
from innersearch.trees.sampling import MAX_LEVELS
from innersearch.trees.specs import DFS, SearchSpec
from innersearch.trees.tree import Tree

TOP = "<top>"  # the root's parent
GO = "<go>"  # the end of the prompt
ERROR = "<error>"  # the answer to a bad prompt
UNKNOWN = "<unk>"
START = "<s>"
END = "</s>"
SPECIAL = (UNKNOWN, START, END)
# llama-cli wraps a prompt in these two texts if the file has no chat template. Adding a template
# would make llama-completion start a chat too, so the model reads them as `<s>` and `<go>`.
CHAT_TOKENS = {"<|im_start|>user\n": START, f" {GO}<|im_end|>\n<|im_start|>assistant\n": GO}

MAX_NODES = 8190
# The most levels at which each precision is exact, from the highest precision to the lowest.
# The scores grow with the levels, so a lower precision allows fewer.
EXACT_UP_TO = {"float32": MAX_LEVELS, "float16": 48, "bfloat16": 16}


@dataclass(frozen=True)
class Language:
    """The words of a model that has so many names for nodes and so many levels of reward."""

    nodes: int  # the number of names
    levels: int  # the rewards are 0 to one less than this

    def __post_init__(self) -> None:
        for flag, size, most in (
            ("--nodes", self.nodes, MAX_NODES),
            ("--levels", self.levels, MAX_LEVELS),
        ):
            if not 1 <= size <= most:
                raise InputError(
                    f"{flag} must lie between 1 and {most:,}, where the model is known to be "
                    f"exact, not {size:,}"
                )

    @classmethod
    def with_context(cls, context: int, levels: int) -> "Language":
        """Return the language whose longest text has `context` tokens."""
        return cls((context - 2) // 5, levels)

    @cached_property
    def names(self) -> list[str]:
        """The nodes' names: a to z, aa to zz, and so on. Node i has the name at index i - 1."""
        return list(islice(_all_names(), self.nodes))

    @property
    def rewards(self) -> dict[str, int]:
        """The level of each word for a reward, such as `3` and `3,`.

        The comma is part of the word, so that a triple is always three tokens.
        """
        return {f"{level}{end}": level for level in range(self.levels) for end in ("", ",")}

    @property
    def context(self) -> int:
        """The most tokens in a text: the start, the triples, `<go>`, a whole walk and the end."""
        return 1 + 3 * self.nodes + 1 + (2 * self.nodes - 1) + 1

    @property
    def precisions(self) -> list[str]:
        """The precisions in which the constructed model is exact, from highest to lowest."""
        return [name for name, most in EXACT_UP_TO.items() if self.levels <= most]

    def prompt(self, tree: Tree) -> str:
        """Return the prompt for a tree whose rewards are levels."""
        words = [TOP, *self.names]
        edges = zip(tree.parents, tree.nodes, tree.rewards, strict=True)
        triples = (
            f"{words[parent]} {words[child]} {reward:.0f}" for parent, child, reward in edges
        )
        return f"{', '.join(triples)} {GO}"

    def answer(self, tree: Tree, search: SearchSpec = DFS) -> list[str]:
        """Return the right answer's words: the search's walk, and then the end token."""
        return [*(self.names[node - 1] for node in search.visits(tree)), END]


def _all_names() -> Iterator[str]:
    for length in count(1):
        yield from map("".join, product(ascii_lowercase, repeat=length))
