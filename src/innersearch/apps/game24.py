"""The Game of 24, searched with `explore`: combine four numbers into 24 with + - * /."""

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from numbers import Integral
from pathlib import Path
from typing import NamedTuple, cast

from innersearch.apps.explore import USUAL_MAX_NODES, controller, search_states
from innersearch.apps.states import States
from innersearch.apps.walk_page import Wording, check_place
from innersearch.errors import InputError
from innersearch.tokens.generated import GeneratedFormat

TARGET = 24
LARGEST = 999  # of a puzzle's numbers
OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
FURTHEST = 2 * LARGEST**4  # no sum lies further from the target
KEY = (
    "A name gives the last operation, and after the colon the numbers that remain. Whole numbers "
    "are tried before fractions, and among those the sum that lies nearest to 24."
)

Numbers = tuple[Fraction, ...]


class Move(NamedTuple):
    """One operation on two numbers, and the numbers that remain, its result among them."""

    left: Fraction
    sign: str
    right: Fraction
    remaining: Numbers


class Position(NamedTuple):
    """The numbers that remain, and the moves that led to them.

    The history keeps two ways to the same numbers apart, so that the search runs on a tree.
    """

    numbers: Numbers
    history: tuple[Move, ...] = ()

    @property
    def is_whole(self) -> bool:
        return all(number.denominator == 1 for number in self.numbers)


def start(numbers: Sequence[int]) -> Position:
    """Return a puzzle's first position, after checking its numbers."""
    if len(numbers) != 4 or not all(isinstance(n, Integral) and 0 <= n <= LARGEST for n in numbers):
        raise InputError(f"a puzzle is four whole numbers from 0 to {LARGEST}, not {list(numbers)}")
    return Position(tuple(sorted(Fraction(int(number)) for number in numbers)))


def expand(position: Position) -> list[Position]:
    """Return the positions that one move leads to."""
    return [Position(move.remaining, (*position.history, move)) for move in moves(position.numbers)]


def promise(position: Position) -> Fraction:
    """Return a position's score: whole numbers come first, and then a sum near 24.

    This heuristic looks no move ahead.
    """
    penalty = 0 if position.is_whole else FURTHEST
    distance = abs(sum(position.numbers, Fraction()) - TARGET)
    return -penalty - distance


@lru_cache(maxsize=4096)
def moves(numbers: Numbers) -> list[Move]:
    """Return one move for each distinct set of remaining numbers.

    None gives a negative number, since no solution needs one.
    """
    found: dict[Numbers, Move] = {}
    for i, j in combinations(range(len(numbers)), 2):
        small, large = sorted((numbers[i], numbers[j]))
        rest = [number for place, number in enumerate(numbers) if place not in (i, j)]
        operations = [(large, sign, small) for sign in OPERATIONS] + [(small, "/", large)]
        for left, sign, right in operations:
            if right or sign != "/":
                remaining = tuple(sorted([*rest, OPERATIONS[sign](left, right)]))
                found.setdefault(remaining, Move(left, sign, right, remaining))
    return list(found.values())


def is_solvable(numbers: Numbers) -> bool:
    """Return whether some moves turn the numbers into 24, by trying them all."""
    return numbers == (TARGET,) or any(is_solvable(move.remaining) for move in moves(numbers))


def expression(numbers: Numbers, history: Sequence[Move]) -> str:
    """Return the moves as one expression, after checking in exact fractions that it is 24."""
    values = list(numbers)
    texts = [str(number) for number in numbers]
    for left, sign, right, _ in history:
        operands = []
        for value in (left, right):
            operands.append(texts.pop(values.index(value)))
            values.remove(value)
        values.append(OPERATIONS[sign](left, right))
        texts.append(f"({operands[0]} {sign} {operands[1]})")
    if values != [TARGET]:
        raise ArithmeticError(f"{texts} does not come to {TARGET}")
    return texts[0][1:-1]  # without the outermost parentheses


class Answer(NamedTuple):
    """The result of a search for 24. The expression is None if it found none."""

    expression: str | None
    visits: int  # the root and the returns included
    matches_teacher: bool


def play(numbers: Sequence[int], greedy: bool = False, html: Path | None = None) -> Answer:
    """Search a puzzle with the controller, and write the search's page to `html` if given.

    With `greedy`, the same walk ends at its first leaf.
    """

    def ends(position: Position) -> bool:
        return position.numbers == (TARGET,) or (greedy and len(position.numbers) == 1)

    def answer(position: Position) -> str:
        return f"{expression(root.numbers, position.history)} = {TARGET}"

    def failure(position: Position) -> str:
        (last,) = position.numbers
        return (
            "" if last == TARGET else f"Greedy search has failed: it ends at {last}, not {TARGET}."
        )

    root = start(numbers)
    page = check_place(html)
    model = controller()
    wording = Wording(f"24 from {_name(root)}", KEY, _name, _promise_in_words, answer, failure)
    states = States(root, expand, promise, cast(GeneratedFormat, model.format))
    search = search_states(model, states, ends, USUAL_MAX_NODES, page, wording)
    last = search.walk[-1]
    is_solved = search.matches_teacher and last.numbers == (TARGET,)
    text = expression(root.numbers, last.history) if is_solved else None
    return Answer(text, len(search.walk), search.matches_teacher)


def _promise_in_words(position: Position) -> str:
    return f"sum {sum(position.numbers)}" + ("" if position.is_whole else ", with a fraction")


def _name(position: Position) -> str:
    """Return a position's last move and the numbers that remain, such as `4 * 5: 6 10 20`."""
    numbers = " ".join(map(str, position.numbers))
    if not position.history:
        return numbers
    left, sign, right, _ = position.history[-1]
    first, second = (each if each.denominator == 1 else f"({each})" for each in (left, right))
    return f"{first} {sign} {second}: {numbers}"
