"""The one error that users are meant to see."""

import math
import reprlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from types import UnionType
from typing import Any, cast


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message names the cause."""


class _Shortener(reprlib.Repr):
    def repr_int(self, number: int, level: int) -> str:
        if number.bit_length() > 4096:  # Python may refuse to print it
            return (
                f"<an integer of {number.bit_length():,} bits, ending in {abs(number) % 10**6:06}>"
            )
        return super().repr_int(number, level)


def shown(value: object) -> str:
    """For a message: as Python writes it, but never very long."""
    shortener = _Shortener()
    shortener.maxstring = shortener.maxother = 100
    shortener.maxtuple = shortener.maxlist = 20
    return shortener.repr(value)


def require(value: object, kind: type | UnionType, argument: str, wanted: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{argument} must be {wanted}, not {shown(value)}")


def require_count(value: object, argument: str, least: int = 1, most: float = math.inf) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        span = f"of {least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{argument} must be a whole number {span}, not {shown(value)}")


def is_boolean(value: object) -> bool:
    """NumPy's and torch's count too."""
    is_one_item = hasattr(type(value), "item") and math.prod(getattr(value, "shape", [0])) == 1
    return isinstance(cast(Any, value).item() if is_one_item else value, bool)


def require_booleans(**arguments: object) -> None:
    for argument, value in arguments.items():
        if not is_boolean(value):
            raise InputError(f"{argument} must be True or False, not {shown(value)}")


def require_hashable(value: object, what: str) -> None:
    try:
        hash(value)
    except TypeError:
        raise InputError(
            f"{what}, {shown(value)}, cannot be hashed; use tuples or frozensets for its parts"
        ) from None


def explain(error: InputError | OSError) -> None:
    """One line on standard error. An `OSError` is the machine's: a full disk, say."""
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    print(f"innersearch: {message}", file=sys.stderr)


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        explain(error)
        sys.exit(2)
