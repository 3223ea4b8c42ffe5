"""The entry point of a workflow job: `python -m MODULE SETTINGS FILES`, each argument JSON."""

import inspect
import json
import sys
from collections.abc import Callable

from pydantic import validate_call

from innersearch.errors import InputError


def run_job(main: Callable[..., None]) -> None:
    """Call `main` with the job's settings, wildcards and files as keyword arguments."""
    job, files = map(json.loads, sys.argv[1:])
    settings = {name.rpartition(".")[2]: value for name, value in job["settings"].items()}
    wanted = inspect.signature(main).parameters
    wildcards = {name: value for name, value in job["wildcards"].items() if name in wanted}
    try:
        validate_call(main)(**settings, **wildcards, **files)
    except InputError as error:
        print(f"innersearch: {error}", file=sys.stderr)
        sys.exit(2)
