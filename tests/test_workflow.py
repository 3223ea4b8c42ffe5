import os
import subprocess
import sys

import pandas as pd
import pytest
from support import ROOT

pytestmark = pytest.mark.xdist_group("workflow")


def snakemake(folder, *arguments, config=()):
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", ROOT / "Snakefile"]
    command += ["--directory", folder, "--config", "use=smoke", *config]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ, check=False)


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workflow") / "with a space"
    finished = snakemake(folder)
    assert finished.returncode == 0, finished.stderr
    return folder


def test_the_default_target_makes_just_the_two_figures(smoke):
    figures = {path.name: path.read_bytes() for path in (smoke / "figures/smoke").iterdir()}
    assert set(figures) == {"figure1.png", "figure1.pdf", "separation.png", "separation.pdf"}
    for name, content in figures.items():
        assert content.startswith(b"%PDF" if name.endswith("pdf") else b"\x89PNG")


@pytest.mark.parametrize(
    ("table", "rows", "columns"),
    [
        ("sweep", 12, "lambda_b sample error bound recovered"),
        ("learning", 2, "n_train test_mse test_accuracy train_accuracy"),
        ("separation", 6, "zeta depth trials greedy_success greedy_success_exact walk_mean"),
    ],
)
def test_the_tables_are_whole(smoke, table, rows, columns):
    frame = pd.read_csv(smoke / f"results/smoke/seed-0/{table}.csv")
    assert frame[columns.split()].dropna().shape == (rows, len(columns.split()))


def test_a_second_run_has_nothing_to_do(smoke):
    finished = snakemake(smoke)
    assert "Nothing to be done" in finished.stdout + finished.stderr


def test_an_impossible_setting_stops_the_run_with_one_message(tmp_path):
    finished = snakemake(tmp_path, config=["sweep={gap: 0}"])
    assert finished.returncode == 2
    assert "sweep.gap" in finished.stderr
    assert "Traceback" not in finished.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--config", "use=smoke", "sweep"], "targets come first"),
        (["--configfile", "config.yaml", "sweep"], "targets come first"),
        (["--config", "sweep.samples=5"], "sweep={samples: 5}"),
    ],
)
def test_run_explains_slips_in_its_arguments(arguments, advice):
    finished = subprocess.run(["./run", *arguments], cwd=ROOT, capture_output=True, text=True)
    assert finished.returncode == 2
    assert advice in finished.stderr
