"""`InputError`, the one error that users are meant to see, and the checks that raise it."""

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
            last_digits = abs(number) % 10**6
            return f"<an integer of {number.bit_length():,} bits, ending in {last_digits:06}>"
        return super().repr_int(number, level)


def shown(value: object) -> str:
    """Return a value's `repr` for use in a message, shortened if it is very long."""
    shortener = _Shortener()
    shortener.maxstring = shortener.maxother = 100
    shortener.maxtuple = shortener.maxlist = 20
    return shortener.repr(value)


def require(value: object, kind: type | UnionType, argument: str, wanted: str) -> None:
    """Refuse a value that is not of that type. `wanted` names the type in the message."""
    if not isinstance(value, kind):
        raise InputError(f"{argument} must be {wanted}, not {shown(value)}")


def require_count(value: object, argument: str, least: int = 1, most: float = math.inf) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        span = f"of {least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{argument} must be a whole number {span}, not {shown(value)}")


def is_boolean(value: object) -> bool:
    """Return whether a value is one boolean, be it Python's, NumPy's or torch's."""
    is_one_item = hasattr(type(value), "item") and math.prod(getattr(value, "shape", [0])) == 1
    return isinstance(cast(Any, value).item() if is_one_item else value, bool)


def require_booleans(**arguments: object) -> None:
    """Refuse any of the named arguments that is not True or False."""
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
    """Print the error as one line on standard error.

    An `OSError` is a fault of the machine, such as a full disk.
    """
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    print(f"innersearch: {message}", file=sys.stderr)


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """Turn an `InputError` or `OSError` into a one-line message and exit status 2."""
    try:
        yield
    except (InputError, OSError) as error:
        explain(error)
        sys.exit(2)
