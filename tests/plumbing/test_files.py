import errno
import os
import signal
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from innersearch.errors import InputError
from innersearch.plumbing.files import read_text, write_whole

# It says when its draft is begun, and finishes once its standard input ends.
SLOW_WRITER = """
import sys
from pathlib import Path
from innersearch.plumbing.files import write_whole

def pieces():
    yield b"slow " * 10_000
    print("begun", flush=True)
    sys.stdin.read()
    yield b"end"

write_whole(Path(sys.argv[1]), pieces())
"""


@pytest.fixture
def slow_writer(tmp_path):
    """Another process, which is halfway through writing `out`."""
    command = [sys.executable, "-c", SLOW_WRITER, tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"begun\n"
        yield process


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_two_writers_at_once_both_finish_and_leave_one_whole_file(tmp_path, slow_writer):
    write_whole(tmp_path / "out", "quick")
    assert (tmp_path / "out").read_text() == "quick"
    slow_writer.communicate()
    assert slow_writer.returncode == 0
    assert (tmp_path / "out").read_text() == "slow " * 10_000 + "end"
    assert names_in(tmp_path) == ["out"]


def test_many_writers_in_one_process_never_remove_each_others_drafts(tmp_path):
    versions = [f"{number} " * 1000 for number in range(200)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda version: write_whole(tmp_path / "out", version), versions))
    assert (tmp_path / "out").read_text() in versions
    assert names_in(tmp_path) == ["out"]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_next_writer_removes_what_a_killed_one_left(tmp_path, slow_writer, ending):
    (tmp_path / ".innersearch-mine.partial").mkdir()
    slow_writer.send_signal(ending)
    slow_writer.wait()
    assert len(names_in(tmp_path)) > 1
    write_whole(tmp_path / "another", "text")
    assert names_in(tmp_path) == [".innersearch-mine.partial", "another"]


def test_without_locks_a_file_is_written_and_no_draft_is_removed(
    tmp_path, slow_writer, monkeypatch
):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_locks)
    write_whole(tmp_path / "another", "text")
    slow_writer.communicate()
    assert slow_writer.returncode == 0
    assert names_in(tmp_path) == ["another", "out"]


def test_a_symlinks_target_is_written_whether_or_not_it_exists(tmp_path):
    (tmp_path / "link").symlink_to("elsewhere/target")
    for text in ("new", "replaced"):
        write_whole(tmp_path / "link", text)
        assert (tmp_path / "link").is_symlink()
        assert (tmp_path / "elsewhere/target").read_text() == text


def test_a_loop_of_symlinks_is_refused(tmp_path):
    (tmp_path / "link").symlink_to("link")
    with pytest.raises(InputError, match="loop"):
        write_whole(tmp_path / "link", "text")
    assert (tmp_path / "link").is_symlink()


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(tmp_path / "pipe", [b"one ", b"two"])
        assert reader.read() == b"one two"
    assert (tmp_path / "pipe").is_fifo()


def test_a_socket_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as own:
        own.bind("socket")
        with pytest.raises(InputError, match="a socket"):
            write_whole(tmp_path / "socket", "text")
    assert (tmp_path / "socket").is_socket()


def test_a_new_file_gets_the_usual_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    (tmp_path / "usual").touch()
    write_whole(tmp_path / "out", "new")
    assert (tmp_path / "out").stat().st_mode == (tmp_path / "usual").stat().st_mode
    (tmp_path / "out").chmod(0o640)
    write_whole(tmp_path / "out", "replaced")
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o640


def test_the_longest_name_can_be_written(tmp_path):
    write_whole(tmp_path / ("n" * 255), "text")
    assert names_in(tmp_path) == ["n" * 255]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "table.csv"
    write_whole(path, "old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_whole(path, "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("table.csv", "old")]


@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "cp1252"],
)
@pytest.mark.parametrize("last", ["café", "€5", "it’s\r\n", "plain\r\n"])
@pytest.mark.parametrize("rows", [1, 30_000])
def test_text_is_read_as_it_was_saved(tmp_path, encoding, last, rows):
    text = "parent,child\r\n" + "root,a\r\n" * rows + f"root,{last}"
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "file", max_bytes=10**7) == text


def test_a_file_that_is_not_text_is_refused(tmp_path):
    (tmp_path / "file").write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match="not text"):
        read_text(tmp_path / "file", max_bytes=1000)
