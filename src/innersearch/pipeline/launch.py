"""Start Snakemake on our workflow, for `./run` and for `innersearch reproduce`."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import NoReturn

from innersearch.errors import InputError, exit_on_bad_input

_PACKAGE = Path(__file__).parents[1]


def launch(arguments: list[str], *options: str) -> NoReturn:
    _check(arguments)
    _find_a_cache()
    packaged = _PACKAGE / "packaged" / "Snakefile"
    snakefile = packaged if packaged.exists() else _PACKAGE.parents[1] / "Snakefile"
    command = [sys.executable, "-m", "snakemake", f"--snakefile={snakefile}", *options, *arguments]
    os.execv(sys.executable, command)


def _find_a_cache() -> None:
    """Snakemake needs a folder for caches, though nothing of ours is kept there."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    try:
        require_writable(cache)
    except InputError as error:
        cache = Path(".snakemake/cache").resolve()
        try:
            require_writable(cache)
        except InputError:
            raise InputError(
                f"{error}; set XDG_CACHE_HOME to a folder that you can write"
            ) from None
        os.environ["XDG_CACHE_HOME"] = str(cache)


def require_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from error


def _check(arguments: list[str]) -> None:
    """Snakemake meets these slips with a traceback, or in silence."""
    if sum(argument in ("--config", "-C") for argument in arguments) > 1:
        raise InputError("Snakemake would keep only the last --config; put all values after one")
    option = ""
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if argument.startswith("-"):
            option = argument
        elif option in ("--configfile", "--configfiles") and not Path(argument).is_file():
            raise InputError(f"no config file {argument!r}; targets come first")
        elif option in ("--config", "-C") and not equals:
            raise InputError(
                f"{argument!r} follows --config but is not NAME=VALUE; targets come first"
            )
        elif option in ("--config", "-C") and "." in key:
            section, _, name = key.partition(".")
            raise InputError(
                f"write --config '{section}={{{name}: {value}}}' instead of {argument}"
            )


if __name__ == "__main__":
    with exit_on_bad_input():
        launch(sys.argv[1:])
