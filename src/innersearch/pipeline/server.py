"""Starts a run's local jobs by forking, so that torch and the others are imported only once.

Given a listening socket, this module is the server, which ends when its standard input closes.
Otherwise it stands in for a job: it hands its streams and its environment to the server, and
ends with the job's status. Where no server answers, as on a cluster, it runs the job itself.
"""

import json
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

VARIABLE = "INNERSEARCH_SERVER"  # in the environment of every job: the server's socket
OUTPUT_STREAMS = [1, 2]
# By default glibc hands each large tensor's pages back to the system, and faults them in again.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
SETTINGS = KEEP_FREED_MEMORY | ONE_THREAD | {"MPLBACKEND": "agg"}  # libraries read them on import


def submit() -> int:
    request = json.load(sys.stdin)
    with socket.socket(socket.AF_UNIX) as server:
        if VARIABLE not in os.environ or server.connect_ex(os.environ[VARIABLE]):
            from innersearch.pipeline import job

            job.main(request)
        socket.send_fds(server, [b"."], OUTPUT_STREAMS)
        server.sendall(json.dumps([request, dict(os.environ)]).encode() + b"\n")
        if not (status := server.recv(1)):
            print("innersearch: the job was killed, perhaps for lack of memory", file=sys.stderr)
        return int(status or 1)


def serve(listener: socket.socket) -> None:
    from innersearch.pipeline import job
    from innersearch.results.provenance import Recipe

    signal.signal(signal.SIGCHLD, _reap)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client, client.makefile() as lines:
            _, streams, _, _ = socket.recv_fds(client, 1, len(OUTPUT_STREAMS))
            request, environment = json.loads(lines.readline())
            with suppress(Exception):  # the job meets the same error, and has a log for it
                job.load(Recipe(*request["recipe"]))
            if os.fork() == 0:
                listener.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for stream, number in zip(streams, OUTPUT_STREAMS, strict=True):
                    os.dup2(stream, number)
                os.environ.update(environment)
                try:
                    job.main(request, report_to=client)
                finally:  # it comes back only if it fails
                    client.send(b"1")
            for stream in streams:
                os.close(stream)


def _reap(*_: object) -> None:
    """A job reports its own end. Waiting for it lets `time` count its work."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def start() -> None:
    """For the rest of this process. Only on Linux is it safe to fork after those imports."""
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
        command = [sys.executable, "-m", __name__, str(listener.fileno())]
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
    if len(sys.argv) == 1:
        sys.exit(submit())
    with suppress(KeyboardInterrupt):
        serve(socket.socket(fileno=int(sys.argv[-1])))
