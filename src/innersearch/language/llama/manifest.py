"""`innersearch.json`: what a compiled folder accepts, and which of its files are ours."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from innersearch.errors import InputError
from innersearch.language.words import Language
from innersearch.trees.specs import SearchSpec, stored_search

NAME = "innersearch.json"
FORMAT_VERSION = 1


class Manifest(NamedTuple):
    """What a compiled folder's `innersearch.json` says."""

    language: Language
    files: dict[str, str]  # the digest of each file that `compile` wrote, by its name
    is_trained: bool
    search: SearchSpec | None  # of a trained model, unless an earlier release compiled it


def write(folder: Path, language: Language, search: str | None) -> None:
    """Write a folder's manifest, with each file's digest, and a trained model's search."""
    files = {path.name: _digest(path) for path in sorted(folder.iterdir())}
    content = {"format_version": FORMAT_VERSION, **asdict(language), "files": files}
    if search:
        content |= {"trained": True, "search": search}
    (folder / NAME).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def read(folder: Path) -> Manifest:
    """Return the manifest of a folder that `compile` wrote."""
    path = folder / NAME
    if not path.is_file():
        raise InputError(f"{folder} has no {NAME}; name the folder of `innersearch compile`")
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise ValueError("a later release of innersearch wrote it")
        language = Language(int(content["nodes"]), int(content["levels"]))
        search = stored_search(content["search"], None, "") if "search" in content else None
        return Manifest(language, dict(content["files"]), bool(content.get("trained")), search)
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def foreign_files(folder: Path) -> list[str]:
    """Return the names in a folder that `compile` did not write, or that have changed since."""
    has_manifest = (folder / NAME).is_file()
    ours = read(folder).files if has_manifest else {}

    def is_ours(path: Path) -> bool:
        if has_manifest and path.name == NAME:
            return True
        return path.name in ours and path.is_file() and _digest(path) == ours[path.name]

    return [path.name for path in sorted(folder.iterdir()) if not is_ours(path)]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
