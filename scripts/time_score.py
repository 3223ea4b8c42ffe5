"""Time `innersearch score` beside an earlier commit's, on the same rows and in the same run."""

import argparse
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from earlier_commit import ROOT, checked_out

from innersearch.benchmark.datasets import Dataset

SIZES = [4, 8, 16, 32]


def write_answers(path: Path, count: int) -> None:
    """Write rows with different trees. Every other response lacks its last step."""
    with path.open("w") as file:
        for index, row in enumerate(Dataset(sizes=SIZES, count=count // len(SIZES)).rows()):
            walk = row["completion"].split()
            response = " ".join(walk[:-1] if index // len(SIZES) % 2 else walk)
            print(json.dumps(row | {"response": response}), file=file)


def seconds_to_score(source: Path, path: Path) -> tuple[float, list[float]]:
    """Return the processor time of the command from that source, and its shares of exact walks."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "innersearch", "score", str(path), "--json"]
    table = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(source)})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, [row["exact"] for row in json.loads(table)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="the baseline, such as 951beb8")
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    with checked_out(options.commit) as checkout, TemporaryDirectory() as scratch:
        answers = Path(scratch, "answers.jsonl")
        write_answers(answers, options.rows)
        earlier, earlier_scores = seconds_to_score(checkout / "src", answers)
        now, scores = seconds_to_score(ROOT / "src", answers)
    if scores != earlier_scores:
        sys.exit(f"The scores differ: {scores}, where {options.commit} gives {earlier_scores}.")
    print(f"{now:.1f} s, against {earlier:.1f} s for {options.commit}: {now / earlier:.2f}")


if __name__ == "__main__":
    main()
