import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, copy_checkout, shrink_the_paper_variant

SCRIPT = "scripts/remake_reference.py"
# The script as it is, with two small parts in the place of those that take hours.
IN_TWO_PARTS = """
import sys
import remake_reference as script

script.PARTS = [
    script.Part(2, [*script.each_seed(2, "separation"), *script.figures("separation")]),
    script.Part(1, script.each_seed(1, "sweep")),
]
script.SCHEDULER_RATE = "--max-jobs-per-timespan=100/1s"  # or each part would end with a wait
sys.exit(script.main())
"""


def test_the_target_names_each_stored_result_once():
    script = runpy.run_path(str(ROOT / SCRIPT))
    named = [script["stored_as"](Path(file)) for part in script["PARTS"] for file in part.files]
    stored = [
        path.relative_to(ROOT)
        for kind in ("results", "figures")
        for path in ROOT.glob(f"{kind}/reference/**/*.*")
        if path.suffix != ".json"
    ]
    assert sorted(named) == sorted(stored)


@pytest.mark.stages
def test_it_goes_on_after_a_stop_and_ends_by_checking_the_reference(tmp_path, monkeypatch):
    source = copy_checkout(tmp_path)["env"]["PYTHONPATH"]
    monkeypatch.setenv("PYTHONPATH", f"{source}:{tmp_path / 'scripts'}")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "scripts/update_docs.py").write_text("print('the docs are rewritten')\n")
    shrink_the_paper_variant(tmp_path)
    reference = tmp_path / "results/reference"
    shutil.rmtree(reference)

    def remake(*options):
        command = [sys.executable, "-c", IN_TWO_PARTS, *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "sweep_table makes" in remake("--dry-run").stdout
    assert not reference.exists()

    in_the_way = tmp_path / "results/paper/seed-0/sweep.csv"
    in_the_way.parent.mkdir(parents=True, exist_ok=True)
    in_the_way.write_text("no result of ours")
    stopped = remake()
    assert (stopped.returncode, stopped.stdout) == (2, ""), stopped.stderr
    assert not (reference / "seed-0/sweep.csv").exists()
    first_part = reference / "seed-1/separation.csv"
    date = first_part.stat().st_mtime_ns

    in_the_way.unlink()
    resumed = remake()
    assert (resumed.returncode, resumed.stdout) == (0, "the docs are rewritten\n"), resumed.stderr
    assert "separation_table makes" not in resumed.stderr
    assert first_part.stat().st_mtime_ns == date
    assert (reference / "seed-0/sweep.csv").read_bytes() == in_the_way.read_bytes()
    figure = tmp_path / "figures/reference/separation.provenance.json"
    assert json.loads(figure.read_text())["seeds"] == [0, 1]

    (reference / "left.csv").write_text("of another release")
    with_a_leftover = remake()
    assert with_a_leftover.returncode == 1
    assert "left.csv: it has no provenance" in with_a_leftover.stdout
