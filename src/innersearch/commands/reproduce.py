"""`innersearch reproduce`."""

from pathlib import Path

from innersearch.pipeline.launch import launch, require_writable


def run(folder: Path, arguments: list[str]) -> int:
    require_writable(folder)
    return launch(arguments, f"--directory={folder.resolve()}")
