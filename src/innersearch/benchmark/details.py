"""The file of `score --details`, which has the verdict on each response."""

from pathlib import Path

import pandas as pd

from innersearch.benchmark.scores import GROUPS, Scored
from innersearch.plumbing.files import refuse_to_replace, write_whole

COLUMNS = ["exact", "steps_right", "mistake", "walk", *GROUPS, "file", "place", "id"]
OWN_FILE = rb'exact,steps_right,mistake,walk,|\{"exact":\w+,"steps_right":'


def require_place_for_details(path: Path) -> None:
    """Refuse a path that holds anything but earlier details."""
    refuse_to_replace(path, OWN_FILE, "the details of score")


def write_details(path: Path, scored: list[Scored]) -> None:
    """Write a row for each response, as CSV if the name ends in .csv, or else as JSON Lines."""
    table = pd.DataFrame(scored)[COLUMNS]
    if path.suffix.lower() == ".csv":
        write_whole(path, table.to_csv(index=False))
    else:
        write_whole(path, table.to_json(orient="records", lines=True))
