"""What docs/architecture.md says of the folders. pyproject.toml holds the direction of imports."""

import re
import subprocess
import sys

import pandas as pd
import pytest
from support import ROOT, copy_checkout, snakemake

from innersearch.pipeline.sources import source_files

PACKAGE = ROOT / "src/innersearch"


def test_each_stage_has_one_folder_and_one_rule_file():
    folders = {path.parent.name for path in PACKAGE.glob("experiments/*/__init__.py")}
    assert folders == {path.stem for path in ROOT.glob("workflow/rules/*.smk")}


def test_only_a_figures_job_imports_the_code_of_figures():
    rules = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    jobs = re.findall(r'job\(\s*"([\w.]+)\.(\w+)"', rules)
    assert len(jobs) > 30
    for module, function in jobs:
        sources = source_files(f"innersearch.experiments.{module}")
        assert (PACKAGE / "tables/style.py" in sources) == ("figure" in function), function


@pytest.mark.parametrize("module", ["cli", "pipeline.rules", "experiments.catalogue"])
def test_what_starts_a_run_imports_nothing_slow(module):
    program = f"import sys, innersearch.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "seaborn", "pandas", "scipy"} & set(loaded)


@pytest.mark.stages
def test_the_worked_example_adds_a_stage(tmp_path):
    checkout = copy_checkout(tmp_path)
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^`([\w/.]+)`[^`]*?\n```(\w+)\n(.*?)```", page, re.DOTALL | re.MULTILINE)
    edited = [name for name, language, _ in blocks if language == "diff"]
    assert len(edited) <= 3
    for name, language, text in blocks:
        path = tmp_path / name
        if language == "diff":
            for hunk in text.split("@@\n")[1:]:
                lines = hunk.splitlines(keepends=True)
                before = "".join(line[1:] for line in lines if not line.startswith("+"))
                after = "".join(line[1:] for line in lines)
                assert path.read_text().count(before) == 1
                path.write_text(path.read_text().replace(before, after))
        else:
            assert not path.exists()
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)

    snakemake(tmp_path, "lengths", config=["lengths={sizes: [2, 9]}"], **checkout)
    table = pd.read_csv(tmp_path / "results/smoke/seed-0/lengths.csv", index_col="nodes")
    assert table["steps"].to_dict() == {2: 2, 9: 16}  # each edge down and up
    planned = snakemake(tmp_path, "everything", "--dry-run", **checkout).stdout
    assert "lengths_table makes" in planned
