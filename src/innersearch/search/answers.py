"""Checks on what a user's functions return to `explore`. Each message says what to write."""

import math
from collections.abc import AsyncIterable, Hashable, Iterable, Iterator
from decimal import Decimal
from inspect import isawaitable, iscoroutine, isroutine
from itertools import islice
from numbers import Rational
from typing import Any, SupportsFloat

import numpy as np

from innersearch.errors import InputError, require_hashable, shown

MOST_ITEMS_LOOKED_AT = 200  # in each container within a state


def _refuse_async(answer: Any, function: str, state: Hashable) -> None:
    if isawaitable(answer) or isinstance(answer, AsyncIterable):
        if iscoroutine(answer):
            answer.close()  # or Python would warn that it was never awaited
        raise InputError(
            f"{function}({shown(state)}) is asynchronous; write a plain def, which may call "
            "asyncio.run"
        )


def as_states(answer: Any, state: Hashable) -> Iterable[Any]:
    _refuse_async(answer, "expand", state)
    if isinstance(answer, str | bytes) or not isinstance(answer, Iterable):
        raise InputError(
            f"expand({shown(state)}) returned {shown(answer)}; it should return or yield the next "
            "states, or an empty list"
        )
    return answer


def as_number(score: Any, state: Hashable) -> Any:
    """Integers, fractions and decimals stay exact. A tensor of one number becomes a float."""
    _refuse_async(score, "score", state)
    if isinstance(score, Rational) or (isinstance(score, Decimal) and not score.is_nan()):
        return score
    is_number = isinstance(score, SupportsFloat) and not isinstance(score, str | bytes)
    try:
        if is_number and not math.isnan(number := float(score)):
            return number
    except (TypeError, ValueError, RuntimeError):  # an array of several numbers
        pass
    raise InputError(f"score({shown(state)}) is {shown(score)}, which is not a number")


def as_truth(answer: Any, state: Hashable) -> bool:
    """Anything may count as true or false, but for what is true only by accident."""
    _refuse_async(answer, "is_goal", state)
    if isinstance(answer, Iterator):
        advice = "a generator; is `all` or `any` missing?"
    elif isroutine(answer):
        advice = "a function; call it, with ()"
    elif isinstance(answer, tuple | list) and any(map(_is_false, answer)):
        advice = f"{shown(answer)}, which counts as true; return True or False alone"
    elif math.prod(getattr(answer, "shape", ())) != 1:
        advice = "an array; return its .all() or .any()"
    else:
        return bool(answer)
    raise InputError(f"is_goal({shown(state)}) returned {advice}")


def _is_false(part: Any) -> bool:
    return isinstance(part, bool | np.bool_) and not part


def require_state(state: Any, what: str) -> None:
    require_hashable(state, what)
    parts = islice(state, MOST_ITEMS_LOOKED_AT) if isinstance(state, tuple | frozenset) else []
    if any(hasattr(each, "__torch_function__") for each in (state, *parts)):
        raise InputError(
            f"{what} is or holds a tensor, which equals only itself, so no repeat would be "
            "noticed; use tuples, such as tuple(tensor.flatten().tolist())"
        )


def likeness(state: Hashable) -> object:
    """It changes if the state does. An object that is hashed by its identity is looked into."""
    if type(state).__hash__ is not object.__hash__:
        return hash(state)
    return _contents(getattr(state, "__dict__", None), depth=3)


def _contents(part: Any, depth: int) -> object:
    if isinstance(part, np.ndarray | bytearray):
        return hash(bytes(np.ascontiguousarray(part).data))
    if isinstance(part, dict | list | set | tuple) and depth:
        items = part.values() if isinstance(part, dict) else part
        return len(part), [_contents(x, depth - 1) for x in islice(items, MOST_ITEMS_LOOKED_AT)]
    return hash(part) if isinstance(part, int | float | str) else id(part)


def containers(state: Hashable) -> dict[int, object]:
    """The contents of the lists and arrays that are its attributes, by their ids."""
    parts = getattr(state, "__dict__", {}).values()
    return {id(x): _contents(x, depth=2) for x in parts if isinstance(x, list | set | np.ndarray)}


def changed_in_place(state: Hashable) -> InputError:
    return InputError(
        f"the state {shown(state)} was changed after it was stored; copy a state before you change "
        "it, as with copy.deepcopy, and yield the copy"
    )
