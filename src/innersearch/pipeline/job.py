"""Runs one job of the workflow, which a rule describes in JSON."""

import gc
import hashlib
import inspect
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from socket import socket
from types import SimpleNamespace
from typing import Any, NoReturn
from uuid import uuid4

from pydantic import TypeAdapter

from innersearch.errors import InputError, exit_on_bad_input
from innersearch.pipeline import ownership
from innersearch.pipeline.sources import source_hash
from innersearch.plumbing.files import Checkpoint, write_whole
from innersearch.results import provenance

ORPHAN_CHECK_SECONDS = 1


_waiting: list[socket] = []  # the stand-in of a forked job, which cannot see its exit status


def main(request: dict[str, Any], report_to: socket | None = None) -> NoReturn:
    _waiting.extend([report_to] if report_to else [])
    os.environ["MPLBACKEND"] = "agg"  # a notebook's own backend cannot be loaded from here
    outputs = {name: Path(path) for name, path in request["outputs"].items()}
    result = next(iter(outputs.values()))
    threading.Thread(target=_watch, args=[result], daemon=True).start()
    with exit_on_bad_input():
        try:
            run_job(provenance.Recipe(*request["recipe"]), request["inputs"], outputs)
        finally:
            _leave_if_orphaned(result)
    sys.stdout.flush()
    _succeed()


def _succeed() -> NoReturn:
    """At once, since unloading the libraries would take a fifth of a second."""
    for stand_in in _waiting:
        with suppress(OSError):
            stand_in.send(b"0")
    os._exit(0)


def _watch(result: Path) -> None:
    while True:
        _leave_if_orphaned(result)
        time.sleep(ORPHAN_CHECK_SECONDS)


def _leave_if_orphaned(result: Path) -> None:
    """With status 0, since after a failure Snakemake would delete the newer run's outputs."""
    if not ownership.is_ours(result):
        try:
            print("innersearch: the run of this job has ended, so it stops.", file=sys.stderr)
        finally:
            _succeed()


def run_job(recipe: provenance.Recipe, inputs: dict[str, Any], outputs: dict[str, Path]) -> None:
    function = load(recipe)
    input_paths = {name: as_paths(files) for name, files in inputs.items()}
    origin = provenance.origin(recipe, input_paths)

    result = next(iter(outputs.values()))
    draft_folder = ownership.run_folder(result) / uuid4().hex
    drafts = {name: draft_folder / path.name for name, path in outputs.items()}
    checkpoint = Checkpoint(
        path=result.with_name(f".{result.stem}.checkpoint"),
        job=hashlib.sha256(json.dumps(origin, sort_keys=True).encode()).hexdigest(),
        draft=draft_folder / "checkpoint",
    )
    offered = {"inputs": inputs, "outputs": drafts, "checkpoint": checkpoint}
    call(function, recipe.settings, recipe.wildcards | offered)

    records = {path.with_suffix(provenance.SUFFIX) for path in outputs.values()}
    for record in records:
        write_whole(draft_folder / record.name, provenance.as_text(origin, list(drafts.values())))
    _leave_if_orphaned(result)
    if any(path.exists() for path in outputs.values()):
        # Snakemake deleted the old ones before the job began, so these are someone else's.
        print(f"innersearch: {result} has appeared meanwhile, and is kept.", file=sys.stderr)
        return
    # The provenance goes first, so that no crash leaves a result without it.
    for record in records:
        (draft_folder / record.name).replace(record)
    for name, path in outputs.items():
        drafts[name].replace(path)
    checkpoint.path.unlink(missing_ok=True)
    _bring_back_from_the_future(input_paths, result)


def load(recipe: provenance.Recipe) -> Callable[..., None]:
    """A process reads each file once, to import it and to hash it, so the two agree."""
    module, _, name = recipe.job.rpartition(".")
    # Importing makes many objects and no garbage, so the collector would scan them in vain.
    gc.disable()
    function = getattr(import_module(module), name)
    gc.freeze()
    gc.enable()
    if source_hash(module) != recipe.source_hash:
        raise InputError(f"the code of {name} has changed since the run began; run it again")
    return function


def _bring_back_from_the_future(inputs: provenance.Inputs, result: Path) -> None:
    """Snakemake would delete a result that is dated before one of its inputs."""
    now = result.stat().st_mtime
    for paths in inputs.values():
        for path in paths:
            if path.stat().st_mtime > now:
                os.utime(path, (now, now))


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


def as_paths(files: str | list[str]) -> list[Path]:
    return [Path(files)] if isinstance(files, str) else [Path(file) for file in files]
