"""`innersearch reproduce`."""

from pathlib import Path
from tempfile import TemporaryFile

from innersearch.errors import InputError
from innersearch.pipeline.launch import launch


def run(folder: Path, arguments: list[str]) -> int:
    """Run the workflow in a folder, after checking that it can be written in."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from error
    return launch(arguments, f"--directory={folder.resolve()}")
