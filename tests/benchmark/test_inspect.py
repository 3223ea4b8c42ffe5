"""The task of Inspect, against a mock provider, and `score` on its logs."""

import json
import runpy
import subprocess
import sys
import time
from pathlib import Path

import pytest
from text_support import dataset

from innersearch import InputError
from innersearch.cli import main

pytestmark = [pytest.mark.stages, pytest.mark.xdist_group("inspect")]
PROVIDER = Path(__file__).with_name("mock_provider.py")
TASK = {"nodes": ["4", "8"], "count": 5, "order": list("9876543"), "goals": 9}


@pytest.fixture(autouse=True)
def inspect_ai(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    return pytest.importorskip("inspect_ai", reason="innersearch[inspect] is not installed")


@pytest.fixture
def run(inspect_ai, tmp_path):
    runpy.run_path(str(PROVIDER))

    def run(**options):
        model = {"model": "moody/m", "model_args": {"journal": str(tmp_path / "journal")}}
        (log,) = inspect_ai.eval(
            "innersearch/walks", task_args=TASK, display="none", **model, **options
        )
        return log

    return run


def score(capsys, *arguments):
    capsys.readouterr()
    assert main(["score", *map(str, arguments), "--json"]) == 0
    table, notes = capsys.readouterr()
    return json.loads(table), notes


def test_the_task_asks_the_datasets_questions_and_score_agrees_with_it(run, tmp_path, capsys):
    log = run(retry_on_error=1, epochs=2)
    flags = ["--nodes", 4, 8, "--count", 5, "--order", "9,8,7,6,5,4,3", "--goals", 9, "--chat"]
    rows = dataset(tmp_path / "a.jsonl", *flags)
    asked = {sample.id: sample.messages[0].text for sample in log.samples}
    assert asked == {row["id"]: row["messages"][0]["content"] for row in rows}
    assert any(sample.error_retries for sample in log.samples)
    assert log.results.scores[0].metrics["accuracy"].value == 0.5

    (small, large), _ = score(capsys, log.location)
    shared = {"model": "moody/m", "instruction_version": 1, "trees": 5, "repeats": 5}
    assert small.items() >= (shared | {"exact": 1}).items()
    assert large.items() >= (shared | {"exact": 0, "early_stop": 5}).items()


def test_a_failed_request_is_no_mistake_of_the_model(run, capsys):
    table, notes = score(capsys, run(fail_on_error=False).location)
    assert sum(row["trees"] for row in table) == 7
    assert "3 of the 10 samples of a run are left out" in notes


def test_runs_with_other_settings_or_other_words_are_kept_apart(run, capsys):
    logs = [run(retry_on_error=1, limit=1, temperature=heat) for heat in (0, 1)]
    table, _ = score(capsys, *(log.location for log in logs))
    assert [row["model"] for row in table] == [f"moody/m temperature={t}" for t in (0.0, 1.0)]
    (row,), notes = score(capsys, run(limit=1, system_message="Draw it first.").location)
    assert row["instruction_version"] == 0
    assert "other messages than the standard instruction" in notes


def test_a_killed_run_that_is_resumed_asks_for_no_answer_twice(tmp_path, capsys):
    inspect = [sys.executable, PROVIDER]
    options = "--model moody/m -M journal=journal -M hangs_at=6 -T nodes=4,5 -T count=5"
    options += " -T order=9,8,7,6,5,4,3 -T goals=9 --retry-on-error=1 --max-samples 1"
    with subprocess.Popen([*inspect, "eval", "innersearch/walks", *options.split()]) as process:
        while not (tmp_path / "journal.hangs").exists():
            assert process.poll() is None
            time.sleep(0.1)
        process.kill()
    (tmp_path / "journal.go").touch()
    subprocess.run([*inspect, "eval-retry", *tmp_path.glob("logs/*.eval")], check=True)

    answered = (tmp_path / "journal").read_text().splitlines()
    assert len(answered) == len(set(answered)) == 10
    logs = list(tmp_path.glob("logs/*.eval"))
    assert len(logs) > 1
    table, notes = score(capsys, *logs)
    assert [(row["trees"], row["exact"], row["repeats"]) for row in table] == [(5, 1, 0)] * 2
    assert notes == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"order": 0o123}, "single digits with commas"),
        ({"nodes": "4 8"}, "whole numbers with commas"),
        ({"split": "dev"}, "test or train"),
        ({"no_backtracking": "please"}, "True or False"),
    ],
)
def test_a_bad_argument_is_named(arguments, cause):
    from innersearch.benchmark.inspect_task import walks

    with pytest.raises(InputError, match=cause):
        walks(**arguments)


def test_a_damaged_log_is_refused(tmp_path, capsys):
    (tmp_path / "a.eval").write_text("no archive")
    assert main(["score", "a.eval"]) == 2
    assert "a.eval: Inspect cannot read this log" in capsys.readouterr().err
