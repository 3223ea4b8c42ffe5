"""A job that outlives its run never replaces a newer result."""

import os
import signal

from support import contents, wait_for_exit

WHOLE = "results/smoke/seed-0/whole.csv"


def test_an_orphan_that_wakes_up_later_changes_nothing(toy):
    run, job = toy.start("whole")
    os.kill(job, signal.SIGSTOP)
    run.kill()
    run.wait()
    toy.settings["trials"] = 200
    toy.run()
    newer = (toy.folder / WHOLE).read_text()
    assert "200" in newer
    (toy.folder / WHOLE).unlink()  # not even an empty place is the orphan's to fill
    toy.release()
    os.kill(job, signal.SIGCONT)
    wait_for_exit(job)
    assert not (toy.folder / WHOLE).exists()


def test_an_orphan_stops_once_another_run_begins(toy):
    run, job = toy.start("whole")
    run.kill()
    run.wait()
    toy.run()
    wait_for_exit(job)
    assert not list(toy.folder.glob("*/smoke/.run-*"))


def test_an_orphan_keeps_a_result_that_was_restored_meanwhile(toy):
    run, job = toy.start("whole")
    run.kill()
    run.wait()
    (toy.folder / WHOLE).write_text("restored")
    toy.release()
    wait_for_exit(job)
    assert (toy.folder / WHOLE).read_text() == "restored"


def test_a_cluster_job_that_starts_after_its_run_has_ended_deletes_nothing(toy):
    toy.run()
    before = contents(toy.folder)
    toy.settings["trials"] = 60_000
    as_on_a_node = [
        "--mode",
        "remote",
        "--force",
        "--target-jobs",
        "toy_whole:variant=smoke,seed=0",
    ]
    assert "has ended" in toy.run(*as_on_a_node, "--cores=1", INNERSEARCH_RUN="earlier").stdout
    assert contents(toy.folder) == before


def test_without_locks_a_run_warns_and_a_second_one_takes_over(toy):
    (toy.home / "source/src/sitecustomize.py").write_text(
        "import errno, fcntl\n"
        "def flock(*arguments):\n"
        "    raise OSError(errno.ENOLCK, 'No locks available')\n"
        "fcntl.flock = flock\n"
    )
    first, job = toy.start("picture")
    os.kill(job, signal.SIGSTOP)
    toy.settings["trials"] = 200
    assert "warning: cannot lock" in toy.run().stdout
    os.kill(job, signal.SIGCONT)
    assert first.wait() == 2
    assert "is not what this run asked for" in (toy.home / "output").read_text()
    assert "200" in (toy.folder / "figures/smoke/picture.png").read_text()


def test_a_job_that_is_killed_says_so_in_its_log(toy):
    run, job = toy.start("whole")
    os.kill(job, signal.SIGKILL)
    assert run.wait() == 1
    assert "was killed" in (toy.folder / "logs/smoke/seed-0/whole.log").read_text()
