"""Start Snakemake on our workflow, for `./run` and for `innersearch reproduce`."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from innersearch.errors import InputError, exit_on_bad_input
from innersearch.pipeline.arguments import check_config_file, config_options

_PACKAGE = Path(__file__).parents[1]


def launch(arguments: list[str], *options: str) -> NoReturn:
    """Replace this process with Snakemake, given our `options` and the user's `arguments`."""
    if sys.platform == "win32":
        raise InputError("the workflow needs Linux or macOS; on Windows, run it in WSL")
    _explain_slips(arguments)
    packaged = _PACKAGE / "packaged"  # only an installed package has it
    root = packaged if packaged.exists() else _PACKAGE.parents[1]
    command = [sys.executable, "-m", "snakemake", f"--snakefile={root / 'Snakefile'}", *options]
    command += (_with_our_profiles(argument, root) for argument in arguments)
    os.execv(sys.executable, command)


def _explain_slips(arguments: list[str]) -> None:
    """Refuse mistakes in the arguments that Snakemake would ignore, or meet with a traceback."""
    if arguments.count("--config") > 1:
        raise InputError("Snakemake would keep only the last --config; put all values after one")
    options = config_options(arguments)
    for path in options.files:
        if not path.is_file():
            raise InputError(f"no config file {str(path)!r}; targets come first")
        check_config_file(path)
    for entry in options.entries:
        key, equals, value = entry.partition("=")
        section, dot, name = key.partition(".")
        if not equals:
            raise InputError(
                f"{entry!r} follows --config but is not NAME=VALUE; targets come first"
            )
        if dot:
            raise InputError(f"write --config '{section}={{{name}: {value}}}' instead of {entry}")


def _with_our_profiles(argument: str, root: Path) -> str:
    """Return the argument, with a path such as `profiles/slurm` pointing to our own profile.

    A profile that the user has at that path is left as it is.
    """
    option, equals, value = argument.rpartition("=")
    is_ours = value.startswith("profiles/") and (root / value / "config.yaml").is_file()
    if is_ours and not Path(value).exists():
        return f"{option}{equals}{root / value}"
    return argument


if __name__ == "__main__":
    with exit_on_bad_input():
        launch(sys.argv[1:])
