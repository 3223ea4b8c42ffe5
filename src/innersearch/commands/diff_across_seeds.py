"""`innersearch diff --across-seeds`."""

import json
from pathlib import Path

from innersearch.errors import InputError
from innersearch.experiments.catalogue import TABLES
from innersearch.tables import noise_report
from innersearch.tables.across_seeds import ERROR_RATE, compare_across_seeds
from innersearch.tables.seed_samples import read_samples


def run(
    first: Path, others: list[Path], error_rate: float | None, as_json: bool, plot: Path | None
) -> int:
    """Compare variants against the noise between seeds. Return 1 if any differs or is broken."""
    rate = ERROR_RATE if error_rate is None else error_rate
    if not 0 < rate < 1:
        raise InputError(f"--error-rate must lie between 0 and 1, as 0.01 does, not {rate:g}")
    base, *rest = (read_samples(path, TABLES) for path in (first, *others))
    comparisons = compare_across_seeds(base, rest, TABLES, rate)
    for each in comparisons:
        if noise_report.shares_nothing(each):
            raise InputError(f"{each['first']} and {each['other']} share no row of a table")
    verdicts = {comparison["verdict"] for comparison in comparisons}
    if as_json:
        agree = verdicts == {"within noise"}
        print(json.dumps({"agree": agree, "error_rate": rate, "comparisons": comparisons}))
    else:
        print("\n\n".join("\n".join(noise_report.lines(each, rate)) for each in comparisons))
    if plot and "broken" not in verdicts:
        from innersearch.tables.plots import plot_changes  # matplotlib is slow to import

        plot_changes(comparisons, plot)
    if verdicts & {"differ", "broken"}:
        return 1
    if "cannot tell" in verdicts:
        more = max(n for each in comparisons for n in each["more_seeds_needed"].values())
        raise InputError(f"there are too few seeds to tell; it needs {more} more, on either side")
    return 0
