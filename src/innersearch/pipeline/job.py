"""Runs one job of the workflow, which a rule describes in two lines of JSON on standard input."""

import hashlib
import inspect
import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pydantic import TypeAdapter

from innersearch.errors import InputError
from innersearch.plumbing.files import Checkpoint
from innersearch.results import provenance


def run_job(job: dict[str, Any], files: dict[str, Any]) -> None:
    module, _, name = job["function"].rpartition(".")
    function = getattr(import_module(module), name)
    inputs, outputs = _paths(files["inputs"]), _paths(files["outputs"])
    identity = [json.dumps(job).encode(), *(path.read_bytes() for path in inputs)]
    checkpoint = Checkpoint(
        outputs[0].with_name(f".{outputs[0].stem}.checkpoint"),
        hashlib.sha256(b"".join(identity)).hexdigest(),
    )
    # First, so that no crash leaves a result without it.
    provenance.record(job, inputs, [path for path in outputs if path.parts[0] == "results"])
    call(function, job["settings"], files | job["wildcards"] | {"checkpoint": checkpoint})
    checkpoint.path.unlink(missing_ok=True)


def call(function: Callable[..., None], settings: dict[str, Any], offered: dict[str, Any]) -> None:
    """Give the function what its parameters name, in the types that they declare."""
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name == "settings":
            arguments[name] = _sections(settings)
        else:
            arguments[name] = TypeAdapter(parameter.annotation).validate_python(offered[name])
    function(**arguments)


def _sections(settings: dict[str, Any]) -> SimpleNamespace:
    """Stands in for `Settings`, but holds only what the job is known to read."""
    sections: dict[str, dict[str, Any]] = {}
    for setting, value in settings.items():
        section, name = setting.split(".")
        sections.setdefault(section, {})[name] = value
    return SimpleNamespace(**{name: SimpleNamespace(**each) for name, each in sections.items()})


def _paths(named: dict[str, Any]) -> list[Path]:
    groups = ([value] if isinstance(value, str) else value for value in named.values())
    return [Path(path) for group in groups for path in group]


if __name__ == "__main__":
    try:
        run_job(*map(json.loads, sys.stdin))
    except InputError as error:
        print(f"innersearch: {error}", file=sys.stderr)
        sys.exit(2)
