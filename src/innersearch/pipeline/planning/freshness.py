"""The one rule for freshness: a result's own provenance decides. Nothing here writes a file."""

from collections.abc import Iterator
from typing import Any

from innersearch.pipeline.planning.tasks import Task
from innersearch.pipeline.sources import source_hash
from innersearch.tables import provenance


def why_stale(task: Task, settings: dict[str, Any]) -> str | None:
    """Return why the task must run again, or None if its results are fresh.

    It takes the inputs as they are, and does not ask whether they are fresh themselves.
    """
    missing = [path for path in task.outputs.values() if not path.is_file()]
    if missing:
        return "it is missing" if task.result in missing else f"{missing[0].name} is missing"
    record, *others = map(provenance.read_checkable, task.outputs.values())
    if change := next(changes_since(record, settings), None):
        return change
    if any(other != record for other in others):
        return "its files come from different runs"
    if record["job"] != task.recipe.job:
        return "another job made it"
    if record["wildcards"] != task.recipe.wildcards:
        return "it was made for another seed or size"
    if not all(path.is_file() for path in task.input_files):
        return "an input has to be made"
    if record["inputs"] != provenance.digests(task.input_lists):
        return "its inputs have changed"
    for path in task.input_files:
        seeds = [] if provenance.is_stored(path) else provenance.read(path).get("seeds", [])
        if not set(seeds) <= set(record["seeds"]):
            return "it was made for other seeds"
    return None


def changes_since(record: dict[str, Any], settings: dict[str, Any]) -> Iterator[str]:
    """Yield a phrase for each change in the settings or the code behind a result.

    `record` is the result's provenance, which also covers all that the result rests on.
    """
    if record.get("format_version") != provenance.FORMAT_VERSION:
        yield "an earlier release made it"
        return
    for name, value in record["settings"].items():
        if settings.get(name) != value:
            yield f"{name} has changed from {value} to {settings.get(name)}"
    for job, recorded in provenance.code_behind(record).items():
        if source_hash(job.rpartition(".")[0]) != recorded:
            yield f"the code of {job.removeprefix('innersearch.experiments.')} has changed"
