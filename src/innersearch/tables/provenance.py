"""What made a result, in a JSON file beside it. It holds no times and no paths."""

import hashlib
import json
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from innersearch.errors import InputError

SUFFIX = ".provenance.json"
FORMAT_VERSION = 5
CHECKABLE_VERSIONS = (
    2,
    3,
    4,
    5,
)  # version 1 had no digests; the rest differ in their hashes
VERSIONS_WITH_ALL_COLUMNS = (3, 4, 5)
PACKAGES = (
    "innersearch",
    "matplotlib",
    "numpy",
    "pandas",
    "scipy",
    "seaborn",
    "snakemake",
    "torch",
)
GRID_CELLS = "grid.cells"  # in a grid's own settings: the values of its axes in each cell

Inputs = Mapping[str, Sequence[Path]]  # by their names in the rule


class Recipe(NamedTuple):
    """All that a job's results depend on, but for its inputs."""

    job: str  # the function
    source_hash: str
    wildcards: dict[str, str]  # without the variant, whose name changes nothing
    settings: dict[str, Any]


def digest(path: Path) -> str:
    """Return a hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digests(inputs: Inputs) -> dict[str, list[str]]:
    """Return the digest of each input file, by the inputs' names."""
    return {name: [digest(path) for path in paths] for name, paths in inputs.items()}


def origin(recipe: Recipe, inputs: Inputs) -> dict[str, Any]:
    """Return the provenance of what a job is about to make.

    Raise an InputError if the inputs do not belong together.
    """
    input_digests = digests(inputs)
    settings = dict(recipe.settings)
    seeds = {int(recipe.wildcards["seed"])} if "seed" in recipe.wildcards else set()
    axes = {axis for cell in settings.get(GRID_CELLS, []) for axis in cell}
    hashes: dict[str, str] = {}
    for name, paths in inputs.items():
        for path, found in zip(paths, input_digests[name], strict=True):
            record = read(path)
            if not record or is_stored(path):
                continue  # no job of this run made it, so its digest alone counts
            if record.get("outputs", {}).get(path.name) != found:
                raise InputError(f"{path} is not the file that its provenance describes")
            for job, source_hash in code_behind(record).items():
                if hashes.setdefault(job, source_hash) != source_hash:
                    raise InputError(f"{path} was made by other code than the results beside it")
            # A grid's cells are no setting of the variant that reads its table.
            left_out = {*axes, GRID_CELLS}
            shared = {k: value for k, value in record["settings"].items() if k not in left_out}
            join(settings, shared, path)
            seeds.update(record["seeds"])
    return {
        **recipe._asdict(),
        "format_version": FORMAT_VERSION,
        "inputs": input_digests,
        "input_hashes": hashes,
        "seeds": sorted(seeds),
        "settings": settings,
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
    }


def code_behind(record: dict[str, Any]) -> dict[str, str]:
    """Return the source hash of each job behind a result, and of each class that one opened."""
    return {**record.get("input_hashes", {}), record["job"]: record["source_hash"]}


def is_stored(path: Path) -> bool:
    """Return whether an input is a seed's file of the reference.

    No variant may be named `reference`.
    """
    return path.parent.parent.name == "reference"


def join(settings: dict[str, Any], more: dict[str, Any], path: Path) -> None:
    """Add the settings of the result at `path` to `settings`, and refuse any that conflict."""
    for name, value in more.items():
        if settings.setdefault(name, value) != value:
            raise InputError(
                f"{path} was made with {name} = {value}, "
                f"and cannot be mixed with results for {settings[name]}"
            )


def as_text(origin: dict[str, Any], outputs: Sequence[Path]) -> str:
    """Return the text of a provenance file: the origin, with the digest of each output."""
    record = origin | {"outputs": {path.name: digest(path) for path in outputs}}
    return json.dumps(record, indent=1, sort_keys=True) + "\n"


def read(result: Path) -> dict[str, Any]:
    """Return a result's provenance, which is empty if it has none."""
    path = result.with_suffix(SUFFIX)
    if not path.is_file():
        return {}
    try:
        content = json.loads(path.read_bytes())
        return {**content, "settings": dict(content["settings"]), "seeds": list(content["seeds"])}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path}: not a provenance file; delete it to go on without") from error


def read_checkable(result: Path) -> dict[str, Any]:
    """Return a result's provenance if it is whole and holds the result's digest, or else {}."""
    try:
        record = read(result)
    except InputError:
        return {}
    is_whole = record.keys() >= {*Recipe._fields, "inputs", "outputs"}
    if is_whole and record.get("format_version") in CHECKABLE_VERSIONS:
        tables = record["outputs"], record.get("input_hashes", {})
        if all(isinstance(each, dict) for each in tables) and result.name in record["outputs"]:
            return record
    return {}


def is_edited(result: Path) -> bool:
    """Return whether a result's bytes differ from those that its provenance records."""
    record = read_checkable(result)
    return bool(record) and record["outputs"][result.name] != digest(result)
