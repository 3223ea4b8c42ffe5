"""A comparison across seeds, in words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

LISTED = 5  # differing rows of one column; the JSON has them all
# The seeds of both sides together. With fewer, Student's test may miss even a doubled accuracy.
ENOUGH_SEEDS = 6
VERDICTS = {
    "differ": "differ by more than the noise between seeds",
    "within noise": "agree within the noise between seeds",
    "cannot tell": "have too few seeds to tell",
    "broken": "are not both whole",
}


def lines(comparison: dict[str, Any], error_rate: float) -> Iterator[str]:
    """Yield the lines of the report on one comparison from `compare_across_seeds`."""
    verdict = _verdict(comparison)
    is_partial = comparison["not_compared"] and not comparison["broken"]
    where = ", in the rows that both have" if is_partial else ""
    if shares_nothing(comparison):
        verdict = "share no row of a table"
        where = ""
    yield f"{comparison['first']} and {comparison['other']} {verdict}{where}."
    for fault in comparison["broken"]:
        yield f"  broken: {fault}"
    yield from _seeds_that_stand_out(comparison)
    for path in comparison["edited"]:
        yield f"Warning: {path} was changed after the workflow made it."
    cells = pd.DataFrame(comparison["cells"])
    columns = list(cells.groupby(["table", "column"], sort=False)) if len(cells) else []
    for (table, column), rows in columns:
        differing = rows[rows["differs"]]
        if "margins" in differing:
            differing = differing.sort_values("margins", key=abs, ascending=False, kind="stable")
        for cell in differing.head(LISTED).to_dict("records"):
            yield f"  {table} {column} at {cell['row']}: {_change(cell)}"
        if len(differing) > LISTED:
            yield f"  {table} {column}: {len(differing) - LISTED:,} more rows differ"
    for name, (before, after) in comparison["settings"].items():
        yield f"  setting {name}: {before} -> {after}"
    for table, more in comparison["more_seeds_needed"].items():
        first, other = comparison["seeds"][table]
        yield f"  {table}: the two sides have {first + other} seeds, and need {more} more"

    quiet = [
        (key, rows[~rows["differs"] & ~rows["standing_out"].map(bool)])
        for key, rows in columns
        if (rows["kind"] != "fixed").all()
    ]
    if quiet:
        yield f"Within noise, with a {error_rate * 100:g}% chance of any false alarm:"
    for (table, column), rows in quiet:
        if len(rows):
            yield f"  {table} {column}, {count(len(rows), 'row')}: {_could_have_seen(rows)}"
    for what in comparison["not_compared"]:
        yield f"Not compared: {what}."
    if shared := comparison["shared_seeds"]:
        yield f"Both sides hold seeds {shared}, so they agree more easily than independent runs."


def _verdict(comparison: dict[str, Any]) -> str:
    """Say how the two sides compare, without taking a weak test for a sign that they agree."""
    verdict = comparison["verdict"]
    lacking = comparison["more_seeds_needed"]
    tested = {cell["table"] for cell in comparison["cells"] if cell["kind"] != "fixed"}
    is_weak = any(sum(comparison["seeds"][table]) < ENOUGH_SEEDS for table in tested)
    kinds = {cell["kind"] for cell in differing_cells(comparison)}
    if verdict == "differ" and kinds == {"fixed"}:
        fixed = "differ in values that no seed affects"
        if lacking or is_weak:
            return f"{fixed}, and have too few seeds to tell whether the other values differ"
        return f"{fixed}, and otherwise agree within the noise between seeds" if tested else fixed
    if verdict == "cannot tell" and tested:
        tables = count(len(lacking), "table")
        return f"have too few seeds to tell in {tables}, and otherwise agree within the noise"
    if verdict == "within noise" and is_weak:
        return f"{VERDICTS[verdict]}, but have too few seeds to tell any but a large difference"
    return VERDICTS[verdict]


def differing_cells(comparison: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the cells whose means differ, or in which a seed stands out."""
    return [cell for cell in comparison["cells"] if cell["differs"] or cell["standing_out"]]


def shares_nothing(comparison: dict[str, Any]) -> bool:
    """Return whether the two sides have no row of any table in common."""
    return not any(comparison[key] for key in ("cells", "more_seeds_needed", "broken"))


def _seeds_that_stand_out(comparison: dict[str, Any]) -> Iterator[str]:
    cells = comparison["cells"]
    for seed in sorted({seed for cell in cells for seed in cell["standing_out"]}):
        cell, *others = (cell for cell in cells if seed in cell["standing_out"])
        yield (
            f"  {seed} stands out in {count(1 + len(others), 'value')}: {cell['table']} "
            f"{cell['column']} at {cell['row']} is {cell['standing_out'][seed]:.4g}, "
            f"where the two sides' means are {cell['first']:.4g} and {cell['other']:.4g}"
        )


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 seed" or "5 seeds"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _change(cell: dict[str, Any]) -> str:
    values = f"{cell['first']:.4g} -> {cell['other']:.4g}"
    if cell["kind"] == "fixed":
        return f"{values}, though it does not depend on the seed"
    if cell["kind"] == "share":
        return f"{values}, by {cell['change']:+.3f} ({cell['low']:+.3f} to {cell['high']:+.3f})"
    return (
        f"{values}, by a factor of {cell['change']:.3g} ({cell['low']:.3g} to {cell['high']:.3g})"
    )


def _could_have_seen(rows: pd.DataFrame) -> str:
    """Say how large a change the test would have detected in these rows."""
    what = "a change of" if (rows["kind"] == "share").all() else "a factor of"
    usual = rows["detectable"].median()
    worst = rows["detectable"].max()
    seen = f"it could have seen {what} {usual:.3g}"
    if f"{usual:.3g}" == f"{worst:.3g}":
        return seen
    return f"{seen} in a typical row, but the noisiest row needs {worst:.3g}"
