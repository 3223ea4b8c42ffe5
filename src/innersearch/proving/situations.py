"""Every situation in which a language model takes a step of DFS, by the edges that it can read.

The step's previous node is p, and its current one c. The teacher enters t, if it goes down. After
a return, g is the parent of c. Any other symbol is x, and the top is a symbol like any other.
An edge is named by its parent and its child.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from innersearch.tokens.text import LEVELS

NAMED = "pcgt"
WANTED = {"t": "the best child that is left", "p": "the previous node", "g": "the parent"}
BLANK = ("--", LEVELS)  # any word that is no edge, whose key and value are zero
ENDS = ["pc", "cp", "ct", "cx", "px", "xp", "gc", "gx", "xg", "tx", "xx", BLANK[0]]
RIVALS = 4
# The step's symbols, and the ends of a source that must exist.
RIVAL_KINDS = [*product(["cc", "pc"], ["ct", BLANK[0]]), *product(["pc"], ["pc", "cp", "xp", "gc"])]
# The inner products in a score. The digits stand for strangers.
PRODUCTS = ["same", "pc", *(own + other for own in "pc" for other in "gt1234")]

Source = tuple[str, int]  # its ends and its level


class Situation(NamedTuple):
    move: str
    own: str  # the step's two symbols
    wanted: str
    certain: list[Source]
    possible: list[Source]  # beside those


def _edges(ends: str, levels: Iterable[int] = range(LEVELS)) -> list[Source]:
    return [(ends, level) for level in levels]


def _choices(below: int) -> Iterator[tuple[list[Source], list[Source]]]:
    """The certain and the possible edges to the children of c whose level is under `below`."""
    yield [], []
    for level in range(below):
        yield [("ct", level)], _edges("cx", range(level)) + _edges("tx")


def situations() -> Iterator[Situation]:
    for root_level in range(LEVELS):
        yield Situation("start", "cc", "t", [("ct", root_level)], _edges("tx") + _edges("xx"))
        yield from _descents([("pc", root_level)], [])  # from the top, which has no other child
    for own_level, previous_level in product(range(LEVELS), repeat=2):
        others = [level for level in range(LEVELS) if level != own_level]
        yield from _descents([("pc", own_level), ("xp", previous_level)], _edges("px", others))
        visited = _edges("cx", range(previous_level + 1, LEVELS))
        around = visited + _edges("px") + _edges("gx", others) + _edges("xg") + _edges("xx")
        for best, worse in _choices(below=previous_level):
            move, wanted = ("down to a sibling", "t") if best else ("up again", "g")
            certain = [("cp", previous_level), ("gc", own_level), *best]
            yield Situation(move, "pc", wanted, certain, worse + around)


def _descents(above: list[Source], siblings: list[Source]) -> Iterator[Situation]:
    for best, worse in _choices(below=LEVELS):
        move, wanted = ("down again", "t") if best else ("up from a leaf", "p")
        yield Situation(move, "pc", wanted, above + best, worse + siblings + _edges("xx"))


class Table(NamedTuple):
    """The situations as arrays. A blank has a level of its own, after the last.

    A rival is a source that must exist. Blanks, which always do, fill the spare places.
    """

    own: Any  # [case, step's symbol, name]: 1 or 0, as are the next two
    wanted: Any  # [case, name]
    exists: Any  # [case, ends, level], possibly
    rival_levels: Any  # [case, rival]
    rival_kinds: Any  # [case, rival]: places in RIVAL_KINDS


@cache
def table() -> Table:
    rows = []
    for case in situations():
        rivals = (case.certain + [BLANK] * RIVALS)[:RIVALS]
        sources = {*rivals, *case.possible}
        rows.append(
            Table(
                own=[[float(symbol == name) for name in NAMED] for symbol in case.own],
                wanted=[float(case.wanted == name) for name in NAMED],
                exists=[[float((e, n) in sources) for n in range(LEVELS + 1)] for e in ENDS],
                rival_levels=[level for _, level in rivals],
                rival_kinds=[RIVAL_KINDS.index((case.own, ends)) for ends, _ in rivals],
            )
        )
    return Table(*map(np.array, zip(*rows, strict=True)))


@cache
def leads() -> np.ndarray:
    """[kind of rival, ends, term, product]: the rival's terms less those of a source."""
    return np.array(
        [
            [_terms(own, rival, "12") - _terms(own, ends, "34") for ends in ENDS]
            for own, rival in RIVAL_KINDS
        ]
    )


def _terms(own: str, ends: str, strangers: str) -> np.ndarray:
    """[term, product]. A score has a term for each of the step's symbols with each of the edge's.

    Two sources may share an inner product, but they are not known to share a stranger.
    """
    found = np.zeros((4, len(PRODUCTS)))
    if ends != BLANK[0]:
        symbols = [digit if end == "x" else end for end, digit in zip(ends, strangers, strict=True)]
        for term, (a, b) in enumerate(product(own, symbols)):
            name = "same" if a == b else a + b if a + b in PRODUCTS else b + a
            found[term, PRODUCTS.index(name)] = 1
    return found
