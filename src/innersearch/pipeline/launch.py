"""Start Snakemake on our workflow, for `./run` and for `innersearch reproduce`."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from innersearch.errors import InputError

_PACKAGE = Path(__file__).parents[1]


def launch(arguments: list[str], *options: str) -> NoReturn:
    _check(arguments)
    packaged = _PACKAGE / "packaged" / "Snakefile"
    snakefile = packaged if packaged.exists() else _PACKAGE.parents[1] / "Snakefile"
    command = [sys.executable, "-m", "snakemake", f"--snakefile={snakefile}", *options, *arguments]
    os.execv(sys.executable, command)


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
    try:
        launch(sys.argv[1:])
    except InputError as error:
        print(f"innersearch: {error}", file=sys.stderr)
        sys.exit(2)
