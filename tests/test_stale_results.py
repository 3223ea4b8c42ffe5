import json
import shutil
import subprocess
import sys

import pytest
from support import ROOT


def change(path, edit):
    record = json.loads(path.read_text())
    edit(record)
    path.write_text(json.dumps(record))


@pytest.mark.xdist_group("workflow")
def test_the_script_lists_what_other_code_or_settings_made(smoke, tmp_path):
    def listed():
        command = [sys.executable, ROOT / "scripts/stale_results.py", tmp_path]
        finished = subprocess.run(command, capture_output=True, text=True)
        assert finished.returncode == bool(finished.stdout), finished.stderr
        return [line.removeprefix("results/reference/") for line in finished.stdout.splitlines()]

    folder = tmp_path / "results/reference"
    folder.mkdir(parents=True)
    for path in (smoke / "results/smoke/seed-0").glob("s[we]*.*"):
        shutil.copy(path, folder)
    sections = {}
    for path in folder.glob("*.json"):
        for setting, value in json.loads(path.read_text())["settings"].items():
            section, name = setting.split(".")
            sections.setdefault(section, {})[name] = value
    (tmp_path / "config.yaml").write_text(json.dumps(sections))
    assert listed() == []

    older = {"innersearch.experiments.trees.draw.sweep_trees": "older"}
    change(folder / "sweep.provenance.json", lambda record: record["input_hashes"].update(older))
    change(
        folder / "separation.provenance.json",
        lambda record: record["settings"].update({"separation.trials": 7}),
    )
    for path in (ROOT / "tests/releases/8a7b9db").glob("general.*"):
        shutil.copy(path, folder)
    assert listed() == [
        "general.safetensors: an earlier release made it",
        "separation.csv: separation.trials has changed from 7 to 100",
        "sweep.csv: the code of trees.draw.sweep_trees has changed",
    ]
