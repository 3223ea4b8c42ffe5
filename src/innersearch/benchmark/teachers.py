"""The search that a row, or the options of a dataset, ask for."""

from collections.abc import Sequence
from functools import lru_cache

from innersearch.errors import InputError, require, require_booleans, shown
from innersearch.trees.search import Search, name_of, search_called
from innersearch.trees.specs import DFS, GREEDY, SEARCHES, SearchSpec, search_of


@lru_cache(maxsize=256)
def teacher_named(name: str) -> SearchSpec:
    """Return the teacher that a row or an option names."""
    rule = search_called(name)
    if teacher := SEARCHES.get(name_of(rule) if rule else name):
        return teacher
    if rule:
        return search_of(rule)
    raise InputError(
        f"there is no teacher {shown(name)}; there are {', '.join(SEARCHES)}, and searches such "
        "as 'dfs order=987 goals=9'"
    )


def teacher_for_options(
    name: str, order: Sequence[int] | None, goals: Sequence[int] | None, no_backtracking: bool
) -> SearchSpec:
    """Return the named teacher, with the order, the goals and the backtracking that are given."""
    require(name, str, "--teacher", "a name such as 'dfs'")
    require_booleans(no_backtracking=no_backtracking)
    named = teacher_named(name)
    if order is None and goals is None and not no_backtracking:
        return named
    if named not in (DFS, GREEDY):
        raise InputError(
            f"--order, --goals and --no-backtracking change dfs or greedy, and not {shown(name)}"
        )
    rule = Search(
        order=Search().order if order is None else order,
        goals=goals or (),
        backtracks=named is DFS and not no_backtracking,
    )
    return teacher_named(name_of(rule))
