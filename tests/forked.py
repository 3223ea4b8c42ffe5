"""Snakemake in a process of its own, without the second that its imports take each time."""

import atexit
import multiprocessing
import os
import runpy
import subprocess
import sys
from tempfile import NamedTemporaryFile

# Nothing of ours, since a test may run a changed copy of it.
PRELOADED = [
    "forked",
    "chardet",
    "pydantic.main",
    "pydantic.type_adapter",
    "pydantic.fields",
    "ruamel.yaml",
    "snakemake.api",
    "snakemake.cli",
    "snakemake.workflow",
    "snakemake_executor_plugin_slurm",
]
_FORKING = multiprocessing.get_context("forkserver")
_FORKING.set_forkserver_preload(PRELOADED)


def _snakemake(arguments, env, folder, output):
    with open(output, "w") as file:  # noqa: PTH123
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = ["snakemake", *arguments]
    try:
        runpy.run_module("snakemake", run_name="__main__")
    finally:
        atexit._run_exitfuncs()


def run(command, env):
    """As `subprocess.run` for `python -m snakemake …`, with both streams in `stdout`."""
    with NamedTemporaryFile("r") as output:
        arguments = [list(map(str, command[3:])), env, os.getcwd(), output.name]  # noqa: PTH109
        process = _FORKING.Process(target=_snakemake, args=arguments)
        process.start()
        process.join()
        return subprocess.CompletedProcess(command, process.exitcode, output.read())
