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
BLANK = ("--", LEVELS)  # any word that is no edge, whose key and value are zero
ENDS = ["pc", "cp", "ct", "cx", "px", "xp", "gc", "gx", "xg", "tx", "xx", BLANK[0]]
MOST_CERTAIN = 4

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
    far = _edges("xx")
    # The front layers give the root the level 0.
    yield Situation("start", "cc", "t", [("ct", 0)], _edges("tx") + far)
    for own_level in range(LEVELS):
        other_levels = [level for level in range(LEVELS) if level != own_level]
        for best, worse in _choices(below=LEVELS):
            move, wanted = ("down again", "t") if best else ("up from a leaf", "p")
            around = _edges("px", other_levels) + _edges("xp") + far
            yield Situation(move, "pc", wanted, [("pc", own_level), *best], worse + around)
        for left_level in range(LEVELS):
            visited = _edges("cx", range(left_level + 1, LEVELS))
            around = visited + _edges("px") + _edges("gx", other_levels) + _edges("xg") + far
            for best, worse in _choices(below=left_level):
                move, wanted = ("down to a sibling", "t") if best else ("up again", "g")
                certain = [("cp", left_level), ("gc", own_level), *best]
                yield Situation(move, "pc", wanted, certain, worse + around)


class Table(NamedTuple):
    """The situations as arrays. A blank has a level of its own, after the last."""

    own: Any  # [case, step's symbol, name]: 1 or 0, as are the next three
    wanted: Any  # [case, name]
    exists: Any  # [case, ends, level], possibly
    equal: Any  # [case, ends, step's symbol × edge's symbol]
    certain_ends: Any  # [case, source]: places in ENDS, padded with blanks
    certain_levels: Any


@cache
def table() -> Table:
    rows = []
    for case in situations():
        certain = (case.certain + [BLANK] * MOST_CERTAIN)[:MOST_CERTAIN]
        sources = {*certain, *case.possible}
        rows.append(
            Table(
                own=[[float(symbol == name) for name in NAMED] for symbol in case.own],
                wanted=[float(case.wanted == name) for name in NAMED],
                exists=[[float((e, n) in sources) for n in range(LEVELS + 1)] for e in ENDS],
                equal=[[float(a == b) for a, b in product(case.own, ends)] for ends in ENDS],
                certain_ends=[ENDS.index(ends) for ends, _ in certain],
                certain_levels=[level for _, level in certain],
            )
        )
    return Table(*map(np.array, zip(*rows, strict=True)))
