"""The one error that users are meant to see."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message names the cause."""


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
