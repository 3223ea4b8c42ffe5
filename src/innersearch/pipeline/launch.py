"""Start Snakemake on our workflow, for `./run` and for `innersearch reproduce`."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import NoReturn

from innersearch.errors import InputError, exit_on_bad_input
from innersearch.pipeline.bridge import slips

_PACKAGE = Path(__file__).parents[1]


def launch(arguments: list[str], *options: str) -> NoReturn:
    slips.refuse_repeated_options(arguments)
    slips.refuse_misplaced_values(arguments)
    _find_a_cache()
    root = _PACKAGE / "packaged" if (_PACKAGE / "packaged").exists() else _PACKAGE.parents[1]
    command = [sys.executable, "-m", "snakemake", f"--snakefile={root / 'Snakefile'}", *options]
    command += (_with_our_profiles(argument, root) for argument in arguments)
    os.execv(sys.executable, command)


def _with_our_profiles(argument: str, root: Path) -> str:
    """`profiles/slurm` names the one beside the Snakefile, unless the user has one there."""
    option, equals, value = argument.rpartition("=")
    is_ours = value.startswith("profiles/") and (root / value / "config.yaml").is_file()
    if is_ours and not Path(value).exists():
        return f"{option}{equals}{root / value}"
    return argument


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


if __name__ == "__main__":
    with exit_on_bad_input():
        launch(sys.argv[1:])
