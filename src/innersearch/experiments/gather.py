"""Stack the tables of several jobs into one."""

from pathlib import Path

import pandas as pd

from innersearch.pipeline.job import run_job
from innersearch.tables import write_table


def main(parts: list[Path], table: Path) -> None:
    write_table(table, pd.concat(map(pd.read_csv, parts)))


if __name__ == "__main__":
    run_job(main)
