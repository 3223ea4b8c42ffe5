"""Starts a run's local jobs by forking, so that torch and the others are imported only once.

Given a listening socket, this module is the server, which ends when its standard input closes.
Given a recipe file, it stands in for a job: it hands its streams and its environment to the server,
and ends with the job's status. Where no server answers, as on a cluster, it starts the job itself.
"""

import json
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NoReturn

VARIABLE = "INNERSEARCH_SERVER"  # in the environment of every local job: the server's socket
OUTPUT_STREAMS = [1, 2]
# By default glibc hands each large tensor's pages back to the system, and faults them in again.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
NO_DISPLAY = {"MPLBACKEND": "agg"}  # a notebook's own backend cannot be loaded in a job
SETTINGS = KEEP_FREED_MEMORY | ONE_THREAD | NO_DISPLAY  # libraries read them on import
KILLED = -1  # in place of the status of a job that a signal has ended


def submit(recipe_file: str) -> int:
    """Run a job in another process, so that this one can tidy up however that one ends."""
    with socket.socket(socket.AF_UNIX) as server:
        if VARIABLE in os.environ and server.connect_ex(os.environ[VARIABLE]) == 0:
            status = _run_on_server(recipe_file, server)
        else:
            status = _run_alone(recipe_file)
    if status == KILLED:
        print("innersearch: the job was killed, perhaps for lack of memory", file=sys.stderr)
    if status != 0:
        _rescue_users_files(recipe_file)
    return 1 if status == KILLED else status


def _run_on_server(recipe_file: str, server: socket.socket) -> int:
    """Have the server run the job with this process's output streams, and return its status."""
    socket.send_fds(server, [b"."], OUTPUT_STREAMS)
    server.sendall(json.dumps([recipe_file, dict(os.environ)]).encode() + b"\n")
    return int(server.recv(1) or KILLED)


def _run_alone(recipe_file: str) -> int:
    """Run the job in a new Python process, and return its status."""
    import subprocess

    command = [sys.executable, "-m", "innersearch.pipeline.job", recipe_file]
    status = subprocess.run(command, env=os.environ | NO_DISPLAY).returncode
    return KILLED if status < 0 else status


def _rescue_users_files(recipe_file: str) -> None:
    """Move users' files from a failed job's outputs, which Snakemake will delete or overwrite."""
    from innersearch.errors import exit_on_bad_input
    from innersearch.pipeline.planning.set_aside import move_users_files
    from innersearch.pipeline.planning.tasks import Task

    with exit_on_bad_input():
        move_users_files(Task.read(Path(recipe_file)))


def _run_forked(recipe_file: str, stand_in: socket.socket) -> NoReturn:
    """Run the job in this fork of the server, report success to its stand-in, and exit."""
    from innersearch.pipeline import job

    os.environ.update(NO_DISPLAY)
    job.main(Path(recipe_file))
    sys.stdout.flush()
    stand_in.send(b"0")
    os._exit(0)  # at once, since unloading the libraries would take a fifth of a second


def serve(listener: socket.socket) -> None:
    """Fork a process for each job that is submitted, until standard input closes."""
    signal.signal(signal.SIGCHLD, _reap)
    while True:
        readable, _, _ = select.select([listener, sys.stdin], [], [])
        if sys.stdin in readable:  # it has closed, so the run is over
            return
        from innersearch.pipeline import job  # only now, so that a dry run need not wait for it

        with listener.accept()[0] as client, client.makefile() as lines:
            _, streams, _, _ = socket.recv_fds(client, 1, len(OUTPUT_STREAMS))
            recipe_file, environment = json.loads(lines.readline())
            with suppress(Exception):  # the job meets the same error, and has a log for it
                job.load(job.Task.read(Path(recipe_file)).recipe)
            if os.fork() == 0:
                listener.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for stream, number in zip(streams, OUTPUT_STREAMS, strict=True):
                    os.dup2(stream, number)
                os.environ.update(environment)
                try:
                    _run_forked(recipe_file, client)
                finally:  # it comes back only if it fails
                    client.send(b"1")
            for stream in streams:
                os.close(stream)


def _reap(*_: object) -> None:
    """Wait for the jobs that have ended, so that `time` counts their work.

    Their statuses are not needed, since each job reports its own.
    """
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


@cache
def start() -> None:
    """Start the server, which lasts until this process ends.

    Call it only on Linux. Elsewhere it is not safe to fork after importing torch and the others.
    """
    import atexit  # a job's stand-in has no need of these
    import shutil
    import subprocess
    import tempfile

    folder = tempfile.mkdtemp(prefix="innersearch-")  # which only this user can enter
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    address = str(Path(folder, "jobs"))
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):  # its path may be too long
        listener.bind(address)
        listener.listen()
        command = [sys.executable, "-m", __name__, "--serve", str(listener.fileno())]
        server = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=os.environ | SETTINGS,
        )
        atexit.register(server.communicate)
        os.environ[VARIABLE] = address


if __name__ == "__main__":
    if sys.argv[1] != "--serve":
        sys.exit(submit(sys.argv[1]))
    with suppress(KeyboardInterrupt):
        serve(socket.socket(fileno=int(sys.argv[-1])))
