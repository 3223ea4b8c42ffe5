"""The one rule for freshness: a result's own provenance decides. Nothing here writes a file."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any

from innersearch.results import provenance


@dataclass(frozen=True, eq=False)
class Task:
    """One job of the workflow, as the present settings and code would run it."""

    rule: str
    variant: str
    recipe: provenance.Recipe
    inputs: provenance.Inputs
    outputs: list[Path]


class State(Enum):
    MISSING = auto()
    UNCHECKABLE = auto()  # it has no provenance, or an earlier release's
    EDITED = auto()
    INTACT = auto()


class Inspector:
    """Reads each file once, so it describes one moment."""

    def __init__(self) -> None:
        self._digest = cache(provenance.digest)
        self._record = cache(provenance.read_checkable)

    def state(self, result: Path) -> State:
        if not result.is_file():
            return State.MISSING
        record = self._record(result)
        if not record:
            return State.UNCHECKABLE
        if record["outputs"][result.name] != self._digest(result):
            return State.EDITED
        is_current = record["format_version"] == provenance.FORMAT_VERSION
        return State.INTACT if is_current else State.UNCHECKABLE

    def why_stale(self, task: Task, settings: dict[str, Any]) -> str | None:
        """None if the task's results are right, given that its inputs are."""
        for result in task.outputs:
            if self.state(result) is State.MISSING:
                return "a file is missing"
            if self.state(result) is not State.INTACT:
                return "its provenance cannot vouch for it"
        record, recipe = self._record(task.outputs[0]), task.recipe
        if any(self._record(result) != record for result in task.outputs):
            return "its files come from different runs"
        for name, value in record["settings"].items():
            if settings.get(name) != value:
                return f"{name} has changed from {value} to {settings.get(name)}"
        if (record["job"], record["source_hash"]) != (recipe.job, recipe.source_hash):
            return "its code has changed"
        if record["wildcards"] != recipe.wildcards:
            return "it was made for another seed or size"
        digests = {name: list(map(self._digest, paths)) for name, paths in task.inputs.items()}
        if record["inputs"] != digests:
            return "its inputs have changed"
        files = (path for paths in task.inputs.values() for path in paths)
        upstream = [self._record(path) for path in files if not provenance.is_stored(path)]
        for each in filter(None, upstream):
            if not set(each["seeds"]) <= set(record["seeds"]):
                return "it was made for other seeds"
            if not provenance.code_behind(each).items() <= record.get("input_hashes", {}).items():
                return "the code behind its inputs has changed"
        return None
