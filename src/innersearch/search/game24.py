"""The Game of 24 as a front end: combine four numbers into 24 with + - * /."""

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from numbers import Integral
from typing import NamedTuple

import numpy as np

from innersearch.errors import InputError
from innersearch.search.front_ends import ImplicitTree, Proposal

TARGET, LARGEST = 24, 999
BRANCHING = 30  # six pairs, and five results of each
MAX_NODES = 1 + 30 + 30 * 15 + 30 * 15 * 5
OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}

# A thought holds each numerator and denominator in digits, which survive a little blur.
_PLACES = 100 ** np.arange(7, dtype=np.int64)
_THOUGHT_SHAPE = (4, 2, len(_PLACES))
THOUGHT_BOUND = 99 * float(np.prod(_THOUGHT_SHAPE)) ** 0.5

Numbers = tuple[Fraction, ...]


class Move(NamedTuple):
    left: Fraction
    sign: str
    right: Fraction
    remaining: Numbers


def to_thought(numbers: Numbers) -> np.ndarray:
    integers = np.array([number.as_integer_ratio() for number in numbers], dtype=np.int64)
    return (integers[..., None] // _PLACES % 100).ravel()


def from_thought(thought: np.ndarray) -> Numbers:
    digits = np.rint(thought[: np.prod(_THOUGHT_SHAPE)]).astype(np.int64).reshape(_THOUGHT_SHAPE)
    return tuple(Fraction(top, bottom) for top, bottom in (digits @ _PLACES).tolist() if bottom)


def promise(numbers: Numbers) -> tuple[bool, Fraction]:
    """The heuristic: whole numbers first, and then a sum near 24. It tries no further step."""
    return all(n.denominator == 1 for n in numbers), -abs(sum(numbers, Fraction()) - TARGET)


@lru_cache(maxsize=4096)
def moves(numbers: Numbers) -> list[Move]:
    """One for each distinct outcome, the most promising first. No solution needs a negative."""
    found: dict[Numbers, Move] = {}
    for i, j in combinations(range(len(numbers)), 2):
        small, large = sorted((numbers[i], numbers[j]))
        rest = [number for place, number in enumerate(numbers) if place not in (i, j)]
        operations = [(large, sign, small) for sign in OPERATIONS] + [(small, "/", large)]
        for left, sign, right in operations:
            if right or sign != "/":
                remaining = tuple(sorted([*rest, OPERATIONS[sign](left, right)]))
                found.setdefault(remaining, Move(left, sign, right, remaining))
    return sorted(found.values(), key=lambda move: promise(move.remaining), reverse=True)


def is_solvable(numbers: Numbers) -> bool:
    return numbers == (TARGET,) or any(is_solvable(move.remaining) for move in moves(numbers))


class Puzzle:
    """Proposals depend on the thought alone. This names the nodes and remembers their moves."""

    def __init__(self, numbers: Sequence[int]):
        if len(numbers) != 4 or not all(
            isinstance(n, Integral) and 0 <= n <= LARGEST for n in numbers
        ):
            raise InputError(
                f"a puzzle is four whole numbers from 0 to {LARGEST}, not {list(numbers)}"
            )
        self.numbers = tuple(sorted(Fraction(int(number)) for number in numbers))
        self.tree = ImplicitTree(self._propose, to_thought(self.numbers))
        self._nodes: dict[tuple[int, int], int] = {}
        self._origins: dict[int, tuple[int, Move]] = {}

    def _propose(self, thought: np.ndarray, node: int, phase: int) -> Proposal | None:
        """Worst first, so that the order of generation gives nothing away."""
        options = moves(from_thought(thought))
        if phase > len(options):
            return None
        child = self._nodes.setdefault((node, phase), len(self._nodes) + 2)
        self._origins[child] = node, options[-phase]
        return Proposal(to_thought(options[-phase].remaining), child, phase - (BRANCHING + 1) / 2)

    def expression(self, node: int) -> str:
        """The moves down to a node, replayed in exact fractions. They must come to 24."""
        path = []
        while node in self._origins:
            node, move = self._origins[node]
            path.append(move)
        values, texts = list(self.numbers), [str(number) for number in self.numbers]
        for left, sign, right, _ in reversed(path):
            operands = []
            for value in (left, right):
                operands.append(texts.pop(values.index(value)))
                values.remove(value)
            values.append(OPERATIONS[sign](left, right))
            texts.append(f"({operands[0]} {sign} {operands[1]})")
        if values != [TARGET]:
            raise ArithmeticError(f"{texts} does not come to {TARGET}")
        return texts[0][1:-1]
