"""The README's code blocks, run as they stand, with smaller settings."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from search_support import stored_llama
from support import REFERENCE, ROOT, copy_checkout, shrink_the_paper_variant

import innersearch
from innersearch import Controller, Search
from innersearch.cli import main

README = ROOT / "README.md"
pytestmark = pytest.mark.stages


SEARCH = Search(goals=[9])
# These download, and tests/benchmark/test_inspect.py runs the task with a mock provider instead.
NEEDS_THE_NETWORK = ("pip install", "inspect eval", "innersearch score runs/")


def stored_model_for_search(search, **options):
    assert (search, options) == (SEARCH, {"causal": True, "proved": True})
    return Controller.load(stored_llama("dfs-to-nine"))


def test_its_examples_work_one_after_another(tmp_path, monkeypatch, capsys):
    precisions = pytest.importorskip("innersearch.language.llama.precisions")
    env = os.environ | copy_checkout(tmp_path)["env"]
    env |= {"VIRTUAL_ENV": sys.prefix}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    (tmp_path / ".venv").symlink_to(sys.prefix)
    for name in ("run", "tree.csv"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "test_stand_in.py").write_text("def test_it():\n    open('tested', 'w').close()\n")
    shrink_the_paper_variant(tmp_path)
    # The stored models stand in for the training, which takes minutes.
    rewarded = Controller.load(REFERENCE / "seed-0/rewarded-llama.safetensors")
    monkeypatch.setattr(innersearch, "learn", stored_model_for_search)
    monkeypatch.setattr(innersearch, "learn_from_reward", lambda: rewarded)
    monkeypatch.setattr(precisions, "precisions_of", lambda *_: ("float32",))  # tested elsewhere
    monkeypatch.chdir(tmp_path)

    namespace = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", README.read_text("utf-8"), re.DOTALL):
        if language == "python":
            exec(block, namespace)
            continue
        for line in block.splitlines():
            if line.startswith("innersearch compile"):
                assert main(line.split()[1:]) == 0
            elif not line.startswith(NEEDS_THE_NETWORK):
                done = subprocess.run(line, shell=True, env=env, capture_output=True)
                two_seeds_differ = " diff " in line
                assert done.returncode == two_seeds_differ, (line, done.stdout, done.stderr)

    assert (tmp_path / "figures/paper/figure1.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "tested").exists()
    assert "harbour" in (tmp_path / "walk.html").read_text(encoding="utf-8")
    assert len(pd.read_csv(tmp_path / "results/paper/seed-1/learning.csv")) == 2
    walk, evaluation, *_ = capsys.readouterr().out.splitlines()
    assert walk.strip() == "a c a b d"
    assert "20 of 20" in evaluation
