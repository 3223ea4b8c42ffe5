"""One record is all that a trainable problem needs."""

import json

import pandas as pd
import pytest
from safetensors.numpy import save_file
from support import discovered

from innersearch import Controller, InputError, Tree, solve
from innersearch.cli import main
from innersearch.experiments import section
from innersearch.experiments.discovery.fit import discovered_model
from innersearch.experiments.jobs import WeightsAndTable
from innersearch.experiments.schema import Settings
from innersearch.pipeline.job import _sections
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.tensor_files import read_tensors
from innersearch.tokens import problems
from innersearch.tokens.explicit import DfsFormat, State
from innersearch.trees.teachers import dfs_walk


class WorstFirst(DfsFormat):
    name = "worst"

    def teacher(self, tree):
        walk = dfs_walk(tree.root, lambda node: tree.children(node)[::-1])
        return (State(tree.parent(node), node) for node in walk)


def test_a_fourth_problem_is_trained_saved_loaded_and_run(tmp_path, monkeypatch):
    record = problems.Problem(format=WorstFirst, layers=2, heads=2, max_children=3)
    monkeypatch.setattr(problems, "PROBLEMS", [*problems.PROBLEMS, record])
    values = {f"discovery.{name}": value for name, value in Settings().discovery}
    settings = _sections(values | {"discovery.worst_steps": 3, "train.device": "cpu"})
    files = WeightsAndTable(tmp_path / "w", tmp_path / "losses.csv")
    discovered_model(0, "worst", settings, files, Checkpoint(tmp_path / "c", "job", tmp_path / "d"))
    assert pd.read_csv(files.table)["step"].max() == 3

    bounds = ["--nodes", "3", "--reward-bound", "1", "--gap", "1"]
    assert main(["export", "--weights", str(files.weights), *bounds, "--out", f"{tmp_path}/e"]) == 0
    for path in (files.weights, tmp_path / "e"):
        run = Controller.load(path).run(Tree([0, 1, 1], [0, 1, -1]), step_limit=5)
        # So few steps teach nothing, and the new teacher is the one who says so.
        assert run.first_wrong.expected in (State(1, 3), State(0, 1))
        assert not solve([("r", "a", 1), ("r", "b", 2)], weights=path).matches_teacher


def test_a_misspelt_name_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no problem 'dsf'; there are greedy, dfs"):
        problems.problem_named("dsf")
    tensors, metadata = read_tensors(discovered("dfs"))
    limits = json.loads(metadata["trained_for"]) | {"problem": "dsf"}
    save_file(tensors, tmp_path / "w", metadata | {"trained_for": json.dumps(limits)})
    with pytest.raises(InputError, match="w: there is no problem 'dsf'"):
        Controller.load(tmp_path / "w")


def test_the_rules_know_the_papers_problems():
    assert sorted(problems.PAPER) == section.PROBLEMS
