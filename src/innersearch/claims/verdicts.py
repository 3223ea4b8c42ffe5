"""claims.csv: one row for each claim, over all seeds."""

from pathlib import Path

import pandas as pd

from innersearch.claims import constructions, learning, separation
from innersearch.claims.claim import Tables
from innersearch.pipeline.job import run_job
from innersearch.tables import read_named, write_table

*_THEOREMS_3, _TUNING = constructions.CLAIMS
*_THEOREMS_4_5, _LEFT, _RIGHT = learning.CLAIMS
CLAIMS = [*_THEOREMS_3, *_THEOREMS_4_5, _TUNING, *separation.CLAIMS, _LEFT, _RIGHT]


def verdicts(tables: Tables) -> pd.DataFrame:
    rows = []
    for claim in CLAIMS:
        verdict, measured = claim.judge(tables)
        rows.append((claim.name, claim.paper, measured, verdict, claim.criterion))
    return pd.DataFrame(rows, columns=["claim", "paper", "measured", "verdict", "criterion"])


def main(tables: list[Path], table: Path) -> None:
    write_table(table, verdicts(read_named(tables)))


if __name__ == "__main__":
    run_job(main)
