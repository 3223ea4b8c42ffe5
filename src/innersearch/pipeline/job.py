"""The entry point of a workflow job: `python -m MODULE JOB FILES`, each argument JSON."""

import hashlib
import inspect
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import validate_call

from innersearch.errors import InputError
from innersearch.files import Checkpoint
from innersearch.pipeline import provenance


def run_job(main: Callable[..., None]) -> None:
    """Call `main` with the job's settings, wildcards and files as keyword arguments.

    If it takes a `checkpoint`, it gets one that only this job on these inputs will resume from.
    """
    job, files = map(json.loads, sys.argv[1:])
    inputs, outputs = _paths(files["input"]), _paths(files["output"])
    arguments = {name.rpartition(".")[2]: value for name, value in job["settings"].items()}
    arguments |= files["input"] | files["output"]
    wanted = inspect.signature(main).parameters
    arguments |= {name: value for name, value in job["wildcards"].items() if name in wanted}
    resumable = outputs[0].with_name(f".{outputs[0].stem}.checkpoint")
    if "checkpoint" in wanted:
        identity = [sys.argv[1].encode(), *(path.read_bytes() for path in inputs)]
        arguments["checkpoint"] = Checkpoint(
            resumable, hashlib.sha256(b"".join(identity)).hexdigest()
        )
    try:
        # First, so that no crash leaves a result without it.
        provenance.record(job, inputs, [path for path in outputs if path.parts[0] == "results"])
        validate_call(main)(**arguments)
    except InputError as error:
        print(f"innersearch: {error}", file=sys.stderr)
        sys.exit(2)
    resumable.unlink(missing_ok=True)


def _paths(named: dict[str, Any]) -> list[Path]:
    groups = ([value] if isinstance(value, str) else value for value in named.values())
    return [Path(path) for group in groups for path in group]
