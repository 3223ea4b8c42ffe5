"""A user's file in a result's place survives, whenever it was written and whatever its kind."""

import os
import signal

import pytest

WHOLE = "results/smoke/seed-0/whole.csv"
ASIDE = "results/smoke/set-aside-1/seed-0/whole.csv"
MOVED = f"{WHOLE} is not as the workflow left it, so it was moved to {ASIDE}"


def edit_in_place(path):
    path.write_text("mine")


def edit_by_renaming(path):
    path.with_name("draft").write_text("mine")
    path.with_name("draft").replace(path)


def link_to_a_file(path):
    path.with_name("notes.txt").write_text("mine")
    path.unlink(missing_ok=True)
    path.symlink_to("notes.txt")


def make_a_pipe(path):
    path.unlink(missing_ok=True)
    os.mkfifo(path)


def start_again(toy, waiting_job, **env):
    """Start a run that remakes every result, and return it once that job waits."""
    toy.run()
    toy.settings["samples"] = 4
    return toy.start(waiting_job, **env)


@pytest.mark.parametrize("edit", [edit_in_place, edit_by_renaming, link_to_a_file])
@pytest.mark.parametrize("waiting_job", ["part", "whole"], ids=["before its job", "during its job"])
def test_an_edit_during_a_run_is_set_aside(toy, waiting_job, edit):
    run, _ = start_again(toy, waiting_job)
    edit(toy.folder / WHOLE)
    toy.release()
    assert run.wait() == 0
    assert (toy.folder / ASIDE).read_text() == "mine"
    assert MOVED in (toy.home / "output").read_text()
    assert "(0, 1, 2)" in (toy.folder / WHOLE).read_text()


def test_an_edit_survives_a_job_that_fails(toy):
    run, _ = start_again(toy, "part", TOY_FAILS="whole")
    edit_by_renaming(toy.folder / WHOLE)
    toy.release()
    assert run.wait() == 1
    assert (toy.folder / ASIDE).read_text() == "mine"


@pytest.mark.parametrize("has_server", [True, False])
def test_a_job_that_is_killed_says_so_and_an_edit_survives(toy, has_server):
    long_folder = toy.home / ("t" * 120)  # too long for the address of a socket
    long_folder.mkdir()
    run, job = start_again(toy, "whole", **({} if has_server else {"TMPDIR": str(long_folder)}))
    link_to_a_file(toy.folder / WHOLE)
    os.kill(job, signal.SIGKILL)
    assert run.wait() == 1
    assert (toy.folder / ASIDE).read_text() == "mine"
    assert "was killed" in (toy.folder / "logs/smoke/seed-0/whole.log").read_text()


def test_a_first_result_sets_aside_a_pipe_and_notes_in_the_place_of_its_provenance(toy):
    run, _ = toy.start("whole")
    make_a_pipe(toy.folder / WHOLE)
    (toy.folder / WHOLE).with_suffix(".provenance.json").write_text("mine")
    toy.release()
    assert run.wait() == 0
    assert (toy.folder / ASIDE).is_fifo()
    assert (toy.folder / ASIDE).with_suffix(".provenance.json").read_text() == "mine"


def test_a_pipe_that_appears_before_its_job_stops_the_run(toy):
    run, _ = start_again(toy, "part")
    make_a_pipe(toy.folder / WHOLE)
    toy.release()
    assert run.wait() == 1
    assert (toy.folder / WHOLE).is_fifo()


@pytest.mark.parametrize(
    "make",
    [os.mkfifo, os.mkdir, lambda path: path.symlink_to("nowhere")],
    ids=["pipe", "folder", "broken link"],
)
def test_what_is_no_file_is_refused_when_the_run_is_planned(toy, make):
    toy.run()
    (toy.folder / WHOLE).unlink()
    make(toy.folder / WHOLE)
    before = (toy.folder / WHOLE).lstat()
    refused = toy.run(check=False)
    assert (refused.returncode, f"{WHOLE} is not a regular file" in refused.stdout) == (2, True)
    assert os.path.samestat((toy.folder / WHOLE).lstat(), before)


def test_a_link_to_a_result_is_used_while_it_is_fresh_and_then_set_aside(toy):
    toy.run()
    archived = (toy.folder / WHOLE).rename(toy.home / "archived.csv")
    old_text = archived.read_text()
    (toy.folder / WHOLE).symlink_to(archived)
    toy.run()
    assert (toy.folder / WHOLE).is_symlink()
    toy.settings["trials"] = 7
    toy.run()
    assert ((toy.folder / ASIDE).readlink(), archived.read_text()) == (archived, old_text)


def test_our_own_results_are_never_set_aside(toy):
    toy.run()
    toy.settings["samples"] = 4
    assert toy.run(TOY_FAILS="whole", check=False).returncode == 1
    assert "only valid for outputs" not in toy.run().stdout
    assert not list(toy.folder.glob("*/*/set-aside-*"))


def test_snakemake_leaves_the_old_results_of_every_job_in_place(toy):
    (toy.checkout["root"] / "workflow/verify.smk").write_text(
        "from snakemake.io import is_flagged\n"
        "for each in workflow.rules:\n"
        "    for path in each.output if each.shellcmd == RUN_JOB else []:\n"
        "        print('kept' if is_flagged(path, 'update') else 'lacks update():', path)\n"
    )
    output = toy.run("--list-rules").stdout
    assert "kept results/" in output
    assert "lacks update()" not in output
