"""One entry in `trees/specs.py` is all that a new search needs."""

import json

import pandas as pd
import pytest
from safetensors.numpy import save_file
from support import discovered
from text_support import answered, dataset

from innersearch import Controller, InputError, Tree, evaluate, learn, random_trees, solve
from innersearch.cli import main
from innersearch.experiments import section
from innersearch.experiments.discovery.fit import discovered_model
from innersearch.experiments.jobs import WeightsAndTable
from innersearch.experiments.schema import Settings
from innersearch.pipeline.job import _sections
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.tensor_files import read_tensors
from innersearch.tokens import problems
from innersearch.tokens.explicit import State
from innersearch.trees.specs import SEARCHES, SearchSpec
from innersearch.trees.teachers import dfs_walk


def worst_first(tree):
    return dfs_walk(tree.root, lambda node: tree.children(node)[::-1])


@pytest.mark.filterwarnings("ignore:training did not converge")
def test_one_entry_gives_a_search_its_language_model_its_dataset_and_its_score(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setitem(SEARCHES, "worst", SearchSpec("worst", worst_first))
    learn("worst", causal=True, steps=2).save(tmp_path / "model")
    assert Controller.load(tmp_path / "model").format.name == "worst"
    assert evaluate(worst_first, random_trees(3, 6), teacher="worst").exact == 1
    rows = dataset(tmp_path / "a.jsonl", "--nodes", 6, "--count", 3, "--teacher", "worst")
    answers = answered(tmp_path / "b.jsonl", [r | {"response": r["completion"]} for r in rows])
    assert main(["score", answers, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["exact"] == 1


def test_one_entry_lets_a_controller_learn_a_search_and_be_stored(tmp_path, monkeypatch):
    monkeypatch.setitem(SEARCHES, "worst", SearchSpec("worst", worst_first))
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
