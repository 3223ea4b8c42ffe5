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
    assert not list(toy.folder.glob("results/**/.*.drafts-*"))


def test_an_orphan_keeps_a_result_that_was_restored_meanwhile(toy):
    run, job = toy.start("whole")
    run.kill()
    run.wait()
    (toy.folder / WHOLE).write_text("restored")
    toy.release()
    wait_for_exit(job)
    assert (toy.folder / "results/smoke/set-aside-1/seed-0/whole.csv").read_text() == "restored"


def test_a_cluster_job_that_starts_too_late_or_with_other_settings_deletes_nothing(toy):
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
    latest = (toy.folder / ".snakemake/innersearch/smoke.owner").read_text()
    for run, message in ((f"{latest}-earlier", "no longer holds"), (latest, "have changed since")):
        assert message in toy.run(*as_on_a_node, "-c1", check=False, INNERSEARCH_RUN=run).stdout
        assert contents(toy.folder) == before


def test_without_locks_the_next_run_takes_over(toy):
    (toy.home / "source/src/sitecustomize.py").write_text(
        "import errno, fcntl\n"
        "def flock(*arguments):\n"
        "    raise OSError(errno.ENOSYS, 'Function not implemented')\n"
        "fcntl.flock = flock\n"
    )
    crashed, _ = toy.start("whole")
    os.killpg(crashed.pid, signal.SIGKILL)
    crashed.wait()
    overtaken, _ = toy.start("picture")
    assert "cannot lock variant smoke" in toy.run("toy", "--dry-run").stdout
    assert overtaken.wait() == 1
    toy.settings["trials"] = 200
    toy.run()
    assert "200" in (toy.folder / "figures/smoke/picture.png").read_text()


def test_a_second_run_is_refused_and_after_ctrl_c_it_goes_on(toy):
    first, _ = toy.start("whole")
    refused = toy.run(check=False)
    assert (refused.returncode, "another run is writing" in refused.stdout) == (2, True)
    os.killpg(first.pid, signal.SIGINT)
    assert first.wait() != 0
    toy.run()
    toy.run(folder=toy.home / "unbroken")
    assert contents(toy.folder) == contents(toy.home / "unbroken")


def test_a_run_works_where_a_locked_file_cannot_be_read(toy):
    """So it is on an SMB share."""
    (toy.home / "source/src/sitecustomize.py").write_text(
        "import errno, sys\n"
        "def refuse_to_read(event, arguments):\n"
        "    if event == 'open' and str(arguments[0]).endswith('.lock') and arguments[1] == 'r':\n"
        "        raise OSError(errno.EACCES, 'Permission denied')\n"
        "sys.addaudithook(refuse_to_read)\n"
    )
    toy.run()
    assert (toy.folder / WHOLE).is_file()


def test_a_job_that_cannot_tell_whose_variant_it_is_says_why_it_stops(toy):
    run, _ = toy.start("whole")
    owner = toy.folder / ".snakemake/innersearch/smoke.owner"
    owner.with_name("unreadable").symlink_to(toy.folder)  # a folder, which root cannot read either
    owner.with_name("unreadable").replace(owner)
    assert run.wait() == 1
    assert "smoke.owner: Is a directory" in (toy.folder / "logs/smoke/seed-0/whole.log").read_text()
