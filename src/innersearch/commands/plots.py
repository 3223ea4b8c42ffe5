"""What the commands with `--plot` check before they do their work."""

import os
from pathlib import Path

from innersearch.errors import InputError
from innersearch.plumbing.files import refuse_to_replace

# The start of a PNG, or of a PDF that matplotlib wrote itself, up to the text of its title.
BEFORE_TITLE = rb"(\x89PNG|%PDF-1.4\n%\xac\xdc \xab\xba).*Title.{1,3}"


def prepare_plot(path: Path, command: str) -> None:
    """Refuse a path of another format, or a file that does not have the command as its title."""
    if path.suffix.lower() not in (".png", ".pdf"):
        raise InputError(f"--plot {path}: the name should end in .png or .pdf")
    refuse_to_replace(path, BEFORE_TITLE + command.encode(), f"a plot of {command.split()[-1]}")
    os.environ["MPLBACKEND"] = "agg"  # a notebook's own backend cannot be loaded from here
