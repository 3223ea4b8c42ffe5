"""The job of `./run verify`: the run's own seeds, judged against the reference's."""

import argparse
import sys
from pathlib import Path
from typing import Any

from innersearch.errors import exit_on_bad_input
from innersearch.experiments.catalogue import TABLES
from innersearch.pipeline.verdict import record_verdict
from innersearch.tables import noise_report
from innersearch.tables.across_seeds import ERROR_RATE, compare_across_seeds, rows_of
from innersearch.tables.noise_report import count
from innersearch.tables.seed_samples import Samples, read_samples

# For each table that is verified: the part of the paper that it shows, and what its rows are.
PARTS = {
    "sweep": ("Figure 1's left panel", "radii"),
    "learning": ("Figure 1's right panel", "sizes"),
    "separation": ("Appendix E", "points"),
}
FIGURE_1 = ("sweep", "learning")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("files", type=Path, nargs="+", help="older seeds may lie beside these")
    given = parser.parse_args()
    status, sentence = verify(given.reference, set(given.files))
    record_verdict(status, sentence)
    return status


def verify(reference_folder: Path, files: set[Path]) -> tuple[int, str]:
    """Compare each variant among the files with the reference, and print the findings.

    Return the worst exit status, and the last variant's closing sentence.
    """
    tables = {name: TABLES[name] for name in PARTS}
    reference = read_samples(reference_folder, tables)
    folders = {path.parent.parent for path in files if path.parent.name.startswith("seed-")}
    own = [read_samples(folder, tables, only=files) for folder in sorted(folders)]
    worst = 0
    for comparison in compare_across_seeds(reference, own, tables):
        status, judgement = _judged(comparison)
        worst = max(worst, status)
        sentence = f"{judgement}; {_scope(comparison, reference)}."
        print("\n".join([*noise_report.lines(comparison, ERROR_RATE), "", sentence]))
    return worst, sentence


def _rows_tested(comparison: dict[str, Any], table: str) -> int:
    cells = (cell for cell in comparison["cells"] if cell["kind"] != "fixed")
    return len({cell["row"] for cell in cells if cell["table"] == table})


def _judged(comparison: dict[str, Any]) -> tuple[int, str]:
    """Return the exit status, and the start of the sentence that a reviewer may quote."""
    if comparison["broken"]:
        return 1, "This run is not verified, because a table is broken"
    if comparison["more_seeds_needed"]:
        return 2, "This run is not verified, because there are too few seeds"
    if not all(_rows_tested(comparison, table) for table in FIGURE_1):
        return 2, "This run is not verified, because that takes both panels of Figure 1"
    theirs, own = min(comparison["seeds"].values())
    run = f"This run of {count(own, 'seed')}"
    against = f"the {theirs} reference seeds"
    values = f"{len(comparison['cells']):,} values"
    rate = f"at an overall false-alarm rate of {ERROR_RATE * 100:g}%"
    if differing := noise_report.differing_cells(comparison):
        names = ", ".join(dict.fromkeys(cell["column"] for cell in differing))
        return (
            1,
            f"{run} differs from {against} in {len(differing):,} of {values} ({names}), {rate}",
        )
    return (
        0,
        f"{run} agrees with {against}, within the noise between seeds, in all {values}, {rate}",
    )


def _scope(comparison: dict[str, Any], reference: Samples) -> str:
    """Return the end of that closing sentence, which says what was compared and what was not."""
    compared = []
    left_out = []
    for table, (part, rows) in PARTS.items():
        if tested := _rows_tested(comparison, table):
            stored = len(rows_of(reference.tables[table], TABLES[table]))
            compared.append(f"{part} at {tested} of the reference's {stored} {rows}")
        else:
            left_out.append(part)
    scope = f"it compared {', '.join(compared) or 'nothing'}"
    return f"{scope}, and not {' or '.join(left_out)}" if left_out else scope


if __name__ == "__main__":
    with exit_on_bad_input():
        sys.exit(main())
