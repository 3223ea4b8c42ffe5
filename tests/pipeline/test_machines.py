"""Other people's machines: notebooks, homes and disks that cannot be written, a broken .venv."""

import os
import resource
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import REFERENCE, ROOT, snakemake, workflow_command

from innersearch.pipeline import launch
from innersearch.tables import provenance

COMMAND = [sys.executable, "-m", "innersearch"]
UNWRITABLE = "/proc/self"  # for root too
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and /dev/full")


def innersearch(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([*COMMAND, *arguments], **options)


@pytest.mark.stages
def test_diff_plots_inside_a_notebook(tmp_path):
    env = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    finished = innersearch("diff", REFERENCE, REFERENCE, "--plot", tmp_path / "a.png", env=env)
    assert finished.returncode == 0, finished.stderr
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@on_linux
@pytest.mark.parametrize(
    "arguments",
    [["reproduce", UNWRITABLE], ["solve", ROOT / "tree.csv"], ["diff", REFERENCE, REFERENCE]],
    ids=["reproduce", "solve", "diff"],
)
def test_a_failed_write_is_one_line_and_status_2(arguments):
    with Path("/dev/full").open("w") as full:
        finished = innersearch(*arguments, stdout=full)
    assert finished.returncode == 2
    lines = [line for line in finished.stderr.splitlines() if "rank among" not in line]
    assert len(lines) == 1
    assert "cannot write in" in lines[0] or "No space left" in lines[0]


@pytest.mark.stages
def test_a_table_that_did_not_fit_on_the_disk_is_made_once_there_is_room(tmp_path):
    snakemake(tmp_path, "sweep")
    more = ["sweep={samples: 400}"]
    full = subprocess.run(
        workflow_command(tmp_path, "sweep", config=more),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**14, 2**14)),
        capture_output=True,
    )
    assert full.returncode != 0
    snakemake(tmp_path, "sweep", config=more)
    assert len(pd.read_csv(tmp_path / "results/smoke/seed-0/sweep.csv")) == 1600


FAKE_PYTHON = """#!/usr/bin/env bash
echo "$*" >>"$CALLS"
case "$*" in
"-m venv --clear "*) rm -rf "$4" && mkdir -p "$4/bin" && cp "$0" "$4/bin/python" ;;
*version_info*) exit "${UNSUPPORTED:-0}" ;;
esac
"""


def test_run_sets_up_once_and_again_when_venv_is_broken_or_moved(tmp_path):
    """With a stand-in for Python that records its calls, since a real set-up takes minutes."""
    checkout, tools = tmp_path / "a clone", tmp_path / "tools"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    for name in ("run", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, checkout)
    tools.mkdir()
    fakes = dict.fromkeys(["python3", "python3.11", "python3.12", "python3.13"], FAKE_PYTHON)
    for name, text in (fakes | {"uname": '#!/bin/sh\necho "${SYSTEM:-Linux x86_64}"\n'}).items():
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)

    def calls(**env):
        (tmp_path / "calls").write_text("")
        env |= {"PATH": f"{tools}:{os.environ['PATH']}", "CALLS": str(tmp_path / "calls")}
        finished = subprocess.run([checkout / "run"], env=env, capture_output=True, text=True)
        if finished.returncode:
            return finished.stderr
        text = (tmp_path / "calls").read_text()
        return text.count("-m venv"), text.count("--constraint"), text.count("--editable")

    assert "needs Python 3.11, 3.12 or 3.13" in calls(UNSUPPORTED="1")
    for system in ("Darwin x86_64", "MINGW64_NT-10.0 x86_64"):
        assert "needs Linux, or a Mac with Apple silicon" in calls(SYSTEM=system)
    assert calls() == (1, 1, 1)
    assert calls() == (0, 0, 0)
    (checkout / ".venv/bin/python").unlink()
    (checkout / ".venv/bin/python").symlink_to("/gone/python")
    assert calls() == (1, 1, 1)
    checkout = checkout.rename(tmp_path / "moved")
    assert calls() == (1, 1, 1)
    (checkout / "constraints.txt").write_text("torch==0\n")
    assert calls() == (0, 1, 1)


def test_the_pins_fit_our_ranges_and_are_what_made_the_reference():
    lines = (ROOT / "constraints.txt").read_text().splitlines()[1:]
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for text in (*project["dependencies"], *project["optional-dependencies"]["test"]):
        requirement = Requirement(text)
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier
    assert f"pytorch-cpu={pins['torch']} " in (ROOT / "environment.yml").read_text()
    for table in REFERENCE.rglob("*.csv"):
        for name, version in provenance.read(table)["versions"].items():
            assert name in ("python", "innersearch") or version.partition("+")[0] == pins[name]


@pytest.mark.parametrize("given", [["--profile", "profiles/slurm"], ["--profile=profiles/slurm"]])
def test_the_slurm_profile_is_found_from_any_folder(tmp_path, monkeypatch, given):
    commands = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.execv", lambda _, command: commands.append(command))
    launch.launch(given)
    (tmp_path / "profiles/slurm").mkdir(parents=True)
    launch.launch(given)
    assert commands[0][-1].endswith(str(ROOT / "profiles/slurm"))
    assert commands[1][-1] == given[-1]
