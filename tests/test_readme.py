"""The README's code blocks, run as they stand, with smaller settings."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import (
    LANGUAGE_MODEL,
    ROOT,
    code_blocks,
    copy_checkout,
    python_blocks,
    shrink_the_paper_variant,
)

README = ROOT / "README.md"
pytestmark = pytest.mark.stages


def test_its_examples_work_one_after_another(tmp_path, monkeypatch, capsys):
    env = os.environ | copy_checkout(tmp_path)["env"]
    env |= {"VIRTUAL_ENV": sys.prefix}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    (tmp_path / ".venv").symlink_to(sys.prefix)
    for name in ("run", "tree.csv"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copy(LANGUAGE_MODEL, tmp_path / LANGUAGE_MODEL.relative_to(ROOT))
    (tmp_path / "test_stand_in.py").write_text("def test_it():\n    open('tested', 'w').close()\n")
    shrink_the_paper_variant(tmp_path)

    rerun_and_diff = code_blocks(ROOT / "docs/workflow.md", "sh")[0]
    for line in "".join([*code_blocks(README, "sh"), rerun_and_diff]).splitlines():
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=env, capture_output=True)
        two_seeds_differ = " diff " in line
        assert done.returncode == two_seeds_differ, (line, done.stdout, done.stderr)
    assert (tmp_path / "figures/paper/figure1.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "tested").exists()
    assert "harbour" in (tmp_path / "walk.html").read_text(encoding="utf-8")
    assert len(pd.read_csv(tmp_path / "results/paper/seed-1/learning.csv")) == 2

    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec("".join(python_blocks(README)), namespace)
    walk, evaluation, *_, failure = capsys.readouterr().out.splitlines()
    assert (walk.strip(), failure) == ("a c a b d b a", "None")
    assert "20 of 20" in evaluation
