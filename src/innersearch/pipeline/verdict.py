"""Carries the verdict of `verify` from its job to the end of the run.

Snakemake's own lines would follow the job's sentence, and it has one status for all failures.
"""

import atexit
import json
import os
import sys
from pathlib import Path

from innersearch.pipeline.ownership import RUN_VARIABLE, STATE


def _file() -> Path:
    return STATE / f"verdict-{os.environ[RUN_VARIABLE]}.json"


def record_verdict(status: int, sentence: str) -> None:
    """Store the exit status and the closing sentence of `verify` for this run."""
    _file().write_text(json.dumps([status, sentence]))


def end_with_the_verdict(least_status: int) -> None:
    """If this run has recorded a verdict, exit with its status and print its sentence last.

    The status is at least `least_status`.
    """
    if _file().exists():
        status, sentence = json.loads(_file().read_text())
        _file().unlink()
        atexit.register(print, f"\n{sentence}", flush=True)
        sys.exit(max(status, least_status))
