"""The README's code blocks, run as they stand, with less training and smaller settings."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML
from support import ROOT, code_blocks, copy_checkout, python_blocks

import innersearch

README = ROOT / "README.md"
pytestmark = pytest.mark.stages


@pytest.mark.filterwarnings("ignore:training did not converge")
def test_its_program_trains_tests_and_tries_to_prove(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(innersearch, "learn", partial(innersearch.learn, steps=4))
    (program,) = python_blocks(README)
    namespace = {}
    exec(program, namespace)
    assert not namespace["proof"].holds
    assert innersearch.Controller.load("dfs.safetensors").training.steps == 4


def test_its_commands_work_one_after_another(tmp_path):
    env = os.environ | copy_checkout(tmp_path)["env"]
    env |= {"VIRTUAL_ENV": sys.prefix}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    (tmp_path / ".venv").symlink_to(sys.prefix)
    for name in ("run", "tree.csv"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "test_stand_in.py").write_text("def test_it():\n    open('tested', 'w').close()\n")
    config = YAML(typ="safe").load(ROOT / "config.yaml")
    config["variants"]["paper"] = config["variants"]["smoke"]
    YAML().dump(config, tmp_path / "config.yaml")

    for line in "".join(code_blocks(README, "sh")).splitlines():
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=env, capture_output=True)
        two_seeds_differ = " diff " in line
        assert done.returncode == two_seeds_differ, (line, done.stdout, done.stderr)
    assert (tmp_path / "figures/paper/figure1.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "tested").exists()
    assert "harbour" in (tmp_path / "walk.html").read_text(encoding="utf-8")
    assert len(pd.read_csv(tmp_path / "results/paper/seed-1/learning.csv")) == 2
