"""Every context in which a word of a good text stands, and the words that it can then read.

A good text is `<s>`, the triples of a tree, `<go>`, and the walk so far. A word's *context* is its
own kind, the kinds of the two words before it, and its level if it is a reward. The names of those
three words are its *slots*: its own, the one before, and the one before that. The slot of a word
without a name holds any fixed name, on which nothing then depends.
"""

from collections.abc import Iterator
from enum import Enum
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from innersearch.language.format import LEVELS
from innersearch.language.proving.bounds import COHERENCE


class Kind(Enum):
    """The kinds of word. Both `<top>` and `<go>` carry the name of the top."""

    START = "<s>"
    TOP = "<top>"
    NAME = "a name"
    REWARD = "a reward"
    GO = "<go>"


START, TOP, NAME, REWARD, GO = Kind
OWN, ONE_BACK, TWO_BACK = SLOTS = range(3)
FAR = 3  # in place of a distance: three words back, or more


class Context(NamedTuple):
    """A word with the two before it, which are None before the start of the text."""

    word: Kind
    one_back: Kind | None
    two_back: Kind | None
    level: int | None = None
    is_step: bool = False

    @property
    def is_root_edge(self) -> bool:
        return self.word == REWARD and self.two_back == TOP

    def can_follow(self, other: "Context") -> bool:
        """Return whether the word before this one may have the other context."""
        is_after_step = self.is_step and self.word != GO
        words_fit = (other.word, other.one_back) == (self.one_back, self.two_back)
        return words_fit and other.is_step == is_after_step


STARTS = [Context(START, None, None)]
PARENTS = [
    Context(parent, *before)
    for parent, before in product([TOP, NAME], [(START, None), (REWARD, NAME)])
]
CHILDREN = [
    Context(NAME, parent, before) for parent, before in product([TOP, NAME], [START, REWARD])
]
EDGES = [
    Context(REWARD, NAME, parent, level) for parent, level in product([TOP, NAME], range(LEVELS))
]
AT_GO = Context(GO, REWARD, NAME, is_step=True)
AT_ROOT = Context(NAME, GO, REWARD, is_step=True)
AT_SECOND_NODE = Context(NAME, NAME, GO, is_step=True)
AT_LATER_NODE = Context(NAME, NAME, NAME, is_step=True)
PROMPT = [*STARTS, *PARENTS, *CHILDREN, *EDGES]
STEPS = [AT_GO, AT_ROOT, AT_SECOND_NODE, AT_LATER_NODE]
CONTEXTS = [*PROMPT, *STEPS]

# The range of the inner product of two names
SAME = (1.0, 1.0)
DIFFERENT = (-COHERENCE, COHERENCE)
EITHER = (-COHERENCE, 1.0)
Known = dict[tuple[int, int], tuple[float, float]]  # by the reader's slot and the source's


class Source(NamedTuple):
    """A word that the text may hold, as seen from a word that reads it."""

    context: Context
    distance: int  # 0 for the reader itself
    products: np.ndarray  # [the reader's slot, the source's slot, least or most]

    @property
    def identity(self) -> object:
        """What marks this word out in a text, or None if a text may hold many like it."""
        if self.distance != FAR:
            return self.distance
        if self.context.word in (START, TOP, GO):
            return self.context.word
        return "the edge into the root" if self.context.is_root_edge else None


def rows_of(contexts: list[Context]) -> list[int]:
    """Return the places of these contexts among `CONTEXTS`."""
    return [CONTEXTS.index(context) for context in contexts]


@cache
def sources_of(reader: Context) -> list[Source]:
    """Return sources that cover every word up to a reader, whatever the text."""
    one_back = [each for each in CONTEXTS if reader.can_follow(each)]
    two_back = [each for each in CONTEXTS if any(later.can_follow(each) for later in one_back)]
    if START in (reader.word, reader.one_back, reader.two_back):
        far = []
    else:
        far = CONTEXTS if reader == AT_LATER_NODE else PROMPT
    sources = [Source(reader, 0, _products({(slot, slot): SAME for slot in SLOTS}))]
    for distance, contexts in enumerate([one_back, two_back, far], 1):
        for context in contexts:
            cases = _relations(reader, context)
            sources += [Source(context, distance, _products(known)) for known in cases]
    return sources


def witnesses_among(sources: list[Source], reader: Context) -> list[list[int]]:
    """Return some groups of the sources, by their places. A text holds a word of each group."""
    groups = [[source.distance == distance for source in sources] for distance in range(FAR)]
    sure_words = [START, TOP, GO] if reader.is_step else [START]
    groups += [[source.context.word == word for source in sources] for word in sure_words]
    if reader.is_step:
        groups.append([source.context.is_root_edge for source in sources])
    return [np.flatnonzero(group).tolist() for group in groups if any(group)]


def _relations(reader: Context, source: Context) -> Iterator[Known]:
    """Yield the cases for how the names of a reader and of an earlier word relate.

    An edge's child is its slot `ONE_BACK`, and its parent is its slot `TWO_BACK`.
    """
    if reader.word == source.word == REWARD:
        # No two edges have one child. Siblings differ in their level, and the root has none.
        if not (reader.is_root_edge and source.is_root_edge):
            yield {(ONE_BACK, ONE_BACK): DIFFERENT, (TWO_BACK, TWO_BACK): DIFFERENT}
        if reader.level != source.level and not (reader.is_root_edge or source.is_root_edge):
            yield {(ONE_BACK, ONE_BACK): DIFFERENT, (TWO_BACK, TWO_BACK): SAME}
    elif reader == AT_ROOT and source.is_root_edge:
        yield {(OWN, ONE_BACK): SAME}
    else:
        yield {}


def _products(known: Known) -> np.ndarray:
    return np.array([[known.get((own, other), EITHER) for other in SLOTS] for own in SLOTS])
