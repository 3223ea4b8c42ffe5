"""`innersearch reproduce`."""

from pathlib import Path

from innersearch.errors import InputError
from innersearch.pipeline.launch import launch


def run(folder: Path, arguments: list[str]) -> int:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {folder} as a folder: {error.strerror}") from error
    return launch(arguments, f"--directory={folder.resolve()}")
