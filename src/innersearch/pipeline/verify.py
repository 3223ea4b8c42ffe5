"""The end of `./run verify`: the run's own seeds, judged against the reference's."""

from pathlib import Path

from innersearch.experiments.catalogue import TABLES
from innersearch.results import noise_report
from innersearch.results.across_seeds import ERROR_RATE, compare_across_seeds
from innersearch.results.seed_samples import read_samples


def verify(reference: Path, variants: list[str], files: set[Path]) -> int:
    """`files` are what this run rests on; older seeds may lie beside them. Returns the status."""
    own = [read_samples(Path("results", variant), TABLES, only=files) for variant in variants]
    names = {name: TABLES[name] for samples in own for name in samples.tables}
    comparisons = compare_across_seeds(read_samples(reference, names), own, TABLES)
    for comparison in comparisons:
        print("\n".join(noise_report.lines(comparison, ERROR_RATE)))
        print(f"\n{noise_report.sentence(comparison, ERROR_RATE)}", flush=True)
    verdicts = {comparison["verdict"] for comparison in comparisons}
    if "differ" in verdicts:
        return 1
    return 2 if "cannot tell" in verdicts else 0
