"""Runs one job of the workflow, as its recipe file describes it."""

import gc
import hashlib
import inspect
import json
import os
import shutil
import sys
import threading
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

from pydantic import TypeAdapter

from innersearch import architectures
from innersearch.errors import InputError, exit_on_bad_input, explain
from innersearch.pipeline import ownership
from innersearch.pipeline.planning import set_aside
from innersearch.pipeline.planning.tasks import Task
from innersearch.pipeline.sources import source_files, source_hash
from innersearch.plumbing.files import Checkpoint, write_whole
from innersearch.tables import provenance

ORPHAN_CHECK_SECONDS = 1


def main(recipe_file: Path) -> None:
    """Run the job that a recipe file describes, and delete its drafts afterwards."""
    with exit_on_bad_input():
        task = Task.read(recipe_file)
        drafts = task.drafts(uuid4().hex)
        threading.Thread(target=_stop_if_orphaned, args=[task, drafts], daemon=True).start()
        try:
            _run(task, drafts)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)
        _bring_back_from_the_future([recipe_file, *task.input_files], task.result)


def _stop_if_orphaned(task: Task, drafts: Path) -> None:
    """End the whole process, with the reason, once its run may have lost the variant."""
    try:
        while True:
            ownership.require_ours(task.variant)
            time.sleep(ORPHAN_CHECK_SECONDS)
    except (InputError, OSError) as error:
        explain(error)
    except Exception:
        traceback.print_exc()
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
        os._exit(2)


def _run(task: Task, folder: Path) -> None:
    """Run the job with its outputs in `folder`, and rename them into place once all are whole."""
    function = load(task.recipe)
    origin = provenance.origin(task.recipe, task.input_lists)
    # Hash the architectures before the job imports any, so that a later edit makes it stale.
    class_hashes = _hashes_of_architectures(task.recipe)
    drafts = {name: folder / path.name for name, path in task.outputs.items()}
    checkpoint = Checkpoint(
        path=task.result.with_name(f".{task.result.stem}.checkpoint"),
        job=hashlib.sha256(json.dumps(origin, sort_keys=True).encode()).hexdigest(),
        draft=folder / "checkpoint",
    )
    offered = {"inputs": task.inputs, "outputs": drafts, "checkpoint": checkpoint}
    call(function, task.recipe.settings, task.recipe.wildcards | offered)
    for name in architectures.used_classes:
        origin["input_hashes"][name.replace(":", ".")] = class_hashes[name]

    results = list(task.outputs.values())
    records = {path.with_suffix(provenance.SUFFIX) for path in results}
    for record in records:
        write_whole(folder / record.name, provenance.as_text(origin, list(drafts.values())))
    # A run that takes over after this check deletes the drafts, and so the renaming fails.
    ownership.require_ours(task.variant)
    set_aside.move_users_files(task)
    # In this order, no crash leaves a result without its own provenance.
    for path in results:
        path.unlink(missing_ok=True)
    for path in (*records, *results):
        (folder / path.name).replace(path)
    checkpoint.path.unlink(missing_ok=True)


def load(recipe: provenance.Recipe) -> Callable[..., None]:
    """Import and return the job's function. Refuse it if its code has changed since planning.

    A process reads each file once, to import it and to hash it, so the two agree.
    """
    module, _, name = recipe.job.rpartition(".")
    # Importing makes many objects and no garbage, so the collector would scan them in vain.
    gc.disable()
    function = getattr(import_module(module), name)
    gc.freeze()
    gc.enable()
    if source_hash(module) != recipe.source_hash:
        raise InputError(f"the code of {name} has changed since the run began; run it again")
    return function


def _hashes_of_architectures(recipe: provenance.Recipe) -> dict[str, str]:
    """Return the source hash of each class that the job could import by name, to open weights."""
    if Path(architectures.__file__) not in source_files(recipe.job.rpartition(".")[0]):
        return {}
    names = [name for each in architectures.ARCHITECTURES.values() for name in each.classes]
    return {name: source_hash(name.partition(":")[0]) for name in names}


def _bring_back_from_the_future(inputs: list[Path], result: Path) -> None:
    """Give the result's date to any input that is dated after it.

    Snakemake would delete a result that is dated before one of its inputs.
    """
    now = result.stat().st_mtime
    for path in inputs:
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
    """Return a stand-in for `Settings` that holds only what the job is known to read."""
    sections: dict[str, dict[str, Any]] = {}
    for setting, value in settings.items():
        section, name = setting.split(".")
        sections.setdefault(section, {})[name] = value
    return SimpleNamespace(**{name: SimpleNamespace(**each) for name, each in sections.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    sys.stdout.flush()
    os._exit(0)  # at once, since unloading the libraries would take a fifth of a second
