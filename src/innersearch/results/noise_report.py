"""A comparison across seeds, in words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

LISTED = 5  # differing rows of one column; the JSON has them all
VERDICTS = {
    "differ": "differ by more than the noise between seeds",
    "within noise": "agree within the noise between seeds",
    "cannot tell": "have too few seeds to tell",
}


def lines(comparison: dict[str, Any], error_rate: float) -> Iterator[str]:
    verdict = VERDICTS[comparison["verdict"]]
    kinds = {cell["kind"] for cell in comparison["cells"] if cell["differs"]}
    if kinds == {"fixed"}:
        verdict = "differ only in values that no seed affects"
    if comparison["verdict"] == "cannot tell" and _tested(comparison):
        tables = _count(len(comparison["more_seeds_needed"]), "table")
        verdict = f"have too few seeds to tell in {tables}, and otherwise agree within the noise"
    where = ", in the rows that both have" if comparison["not_compared"] else ""
    yield f"{comparison['first']} and {comparison['other']} {verdict}{where}."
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
        (key, rows[~rows["differs"]]) for key, rows in columns if (rows["kind"] != "fixed").all()
    ]
    if quiet:
        yield f"Within noise, with a {error_rate * 100:g}% chance of any false alarm:"
    for (table, column), rows in quiet:
        if len(rows):
            yield f"  {table} {column}, {_count(len(rows), 'row')}: {_could_have_seen(rows)}"
    for what in comparison["not_compared"]:
        yield f"Not compared: {what}."
    if shared := comparison["shared_seeds"]:
        yield f"Both sides hold seeds {shared}, so they agree more easily than independent runs."


def _tested(comparison: dict[str, Any]) -> bool:
    return any(cell["kind"] != "fixed" for cell in comparison["cells"])


def _count(number: int, noun: str) -> str:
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
    what = "a change of" if (rows["kind"] == "share").all() else "a factor of"
    usual, worst = rows["detectable"].median(), rows["detectable"].max()
    seen = f"it could have seen {what} {usual:.3g}"
    if f"{usual:.3g}" == f"{worst:.3g}":
        return seen
    return f"{seen} in a typical row, but the noisiest row needs {worst:.3g}"


def sentence(comparison: dict[str, Any], error_rate: float) -> str:
    """For a reviewer to quote."""
    cells = comparison["cells"]
    reference, own = min(comparison["seeds"].values())
    run = f"This run of {_count(own, 'seed')}"
    against = f"the {reference} reference seeds"
    if comparison["verdict"] == "cannot tell":
        return f"{run} cannot be judged against {against}, because there are too few."
    differing = [cell for cell in cells if cell["differs"]]
    rate = f"at an overall false-alarm rate of {error_rate * 100:g}%"
    if differing:
        names = ", ".join(dict.fromkeys(cell["column"] for cell in differing))
        count = f"{len(differing):,} of {len(cells):,} values"
        return f"{run} differs from {against} in {count} ({names}), {rate}."
    return (
        f"{run} agrees with {against}, within the noise between seeds, in all {len(cells):,} "
        f"values of Figure 1 and Appendix E that both hold, {rate}."
    )
