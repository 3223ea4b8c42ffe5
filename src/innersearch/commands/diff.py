"""`innersearch diff`."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from innersearch.commands.plots import prepare_plot
from innersearch.errors import InputError
from innersearch.experiments.catalogue import TABLES
from innersearch.tables.comparison import compare, read_folders

LISTED = 5  # the most names in a line of text; the JSON has them all


def run(
    first: Path,
    others: list[Path],
    tolerance: float,
    across_seeds: bool,
    error_rate: float | None,
    as_json: bool,
    plot: Path | None,
) -> int:
    """Compare folders of results with the first, and return 1 if any differs."""
    if not 0 <= tolerance < math.inf:
        raise InputError(f"--tolerance must be finite and 0 or more, not {tolerance:g}")
    if plot:
        prepare_plot(plot, "innersearch diff")
    if across_seeds:
        if tolerance:
            raise InputError("--across-seeds takes its tolerance from the seeds; drop --tolerance")
        from innersearch.commands import diff_across_seeds  # SciPy is slow to import

        return diff_across_seeds.run(first, others, error_rate, as_json, plot)
    if error_rate is not None:
        raise InputError("--error-rate goes with --across-seeds")
    folders = read_folders([first, *others], TABLES)
    comparisons = [compare(folders[0], other, tolerance) for other in folders[1:]]
    if plot:
        from innersearch.tables.plots import overlay  # matplotlib is slow to import

        overlay(folders, TABLES, plot)
    agree = all(comparison["agree"] for comparison in comparisons)
    if as_json:
        print(json.dumps({"agree": agree, "tolerance": tolerance, "comparisons": comparisons}))
    else:
        print("\n\n".join("\n".join(_lines(comparison)) for comparison in comparisons))
    return 0 if agree else 1


def _lines(comparison: dict[str, Any]) -> Iterator[str]:
    """Yield the lines of the report on one comparison."""

    def one_sided(found: dict[str, Any], kind: str, indent: str) -> Iterator[str]:
        """Yield a line for each side that has tables, rows or columns which the other lacks."""
        for side in ("first", "other"):
            if names := found[f"{kind}_only_in_{side}"]:
                more = f", and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
                listed = ", ".join(names[:LISTED])
                yield f"{indent}{kind} only in {comparison[side]}: {listed}{more}"

    verdict = "agree" if comparison["agree"] else "differ"
    if comparison["broken"]:
        verdict = "are not both whole"
    yield f"{comparison['first']} and {comparison['other']} {verdict}"
    for fault in comparison["broken"]:
        yield f"  broken: {fault}"
    for name, (before, after) in comparison["settings"].items():
        yield f"  setting {name}: {before} -> {after}"
    yield from one_sided(comparison, "tables", "  ")
    for name, table in comparison["tables"].items():
        yield f"  {name}: {'agrees' if table['agree'] else 'differs'}"
        yield from one_sided(table, "rows", "    ")
        yield from one_sided(table, "columns", "    ")
        for column, change in table["columns"].items():
            if change["at"]:
                size = change["largest_change"]
                what = "a change" if size is None else f"largest change {size:.3g}"
                count = f"{change['changed_rows']} of {table['shared_rows']} rows differ"
                yield f"    {column}: {what} at {change['at']}; {count}"
