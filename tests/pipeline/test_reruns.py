"""What reruns, what does not, and what survives a crash."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter

import pandas as pd
import pytest
from scipy import stats
from support import contents, copy_checkout, planned, snakemake, workflow_command

workflow = pytest.mark.xdist_group("workflow")


def to_do(folder, **options):
    return planned(snakemake(folder, "--dry-run", **options).stdout)


@workflow
@pytest.mark.parametrize(
    ("setting", "rules"),
    [
        ("sweep={lambda_b: [5, 30]}", "sweep_table figure1_figure summary_table"),
        ("separation={trials: 50}", "separation_table separation_figure summary_table"),
        (
            "train={sizes: [4, 8, 16]}",
            "training_trees train_model learning_table losses_table "
            "losses_figure figure1_figure summary_table",
        ),
        (
            "train={passes: 2}",
            "train_model train_model learning_table losses_table "
            "losses_figure figure1_figure summary_table",
        ),
        ("claims={trees: 3}", ""),
        ("sweep={samples: 3, gap: 1e0}", ""),
    ],
)
def test_a_setting_reruns_exactly_the_rules_that_use_it(smoke, setting, rules):
    assert to_do(smoke, config=[setting]) == Counter(rules.split())


@workflow
def test_a_source_reruns_by_its_content_and_not_by_its_time(smoke, tmp_path):
    checkout = copy_checkout(tmp_path)
    assert not to_do(smoke, **checkout)
    with (tmp_path / "src/innersearch/tables/style.py").open("a") as file:
        file.write("TEXT_WIDTH = 7\n")
    assert set(to_do(smoke, **checkout)) == {"figure1_figure", "losses_figure", "separation_figure"}


@workflow
def test_deleted_tables_return_with_the_same_bytes_in_a_hostile_environment(smoke, copy):
    shutil.rmtree(copy / "results")
    hostile = {"OMP_NUM_THREADS": "16", "MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    snakemake(copy, "--cores", "1", env=hostile)
    assert contents(copy) == contents(smoke)


@workflow
def test_a_new_seed_runs_only_its_own_jobs_and_the_summaries(smoke, copy):
    output = snakemake(copy, config=["seeds=[0,3]"]).stdout
    assert set(re.findall(r"makes \S+/seed-(\d+)", output)) == {"3"}
    before, after = contents(smoke), contents(copy)
    assert all(after[path] == content for path, content in before.items() if "seed-0" in path.parts)

    results = copy / "results/smoke"
    values = [pd.read_csv(results / f"seed-{s}/learning.csv")["test_mse"][0] for s in (0, 3)]
    summary = pd.read_csv(results / "summary.csv").set_index(["table", "row", "column"])
    row = summary.loc["learning", "n_train=4", "test_mse"]
    assert values[0] != values[1]
    assert (row["low"], row["high"]) == pytest.approx(
        [max(end, 0) for end in stats.ttest_1samp(values, 0).confidence_interval()]
    )


@workflow
def test_provenance_holds_the_settings_of_the_inputs_too(smoke):
    for path in ("results/smoke/seed-0/sweep", "figures/smoke/figure1"):
        recorded = json.loads((smoke / f"{path}.provenance.json").read_text())
        assert (recorded["seeds"], recorded["settings"]["sweep.samples"]) == ([0], 3)
        assert recorded["versions"]["pandas"] == pd.__version__


@pytest.mark.stages
def test_a_gap_without_a_short_decimal_form_survives_the_stored_trees(tmp_path):
    sweep = (
        "sweep={branching: 400, levels: 2, dimension: 128, "
        "gap: 0.3333333333333333, samples: 1, lambda_b: 1e5}"
    )
    snakemake(tmp_path, "sweep", config=[sweep])
    assert pd.read_csv(tmp_path / "results/smoke/seed-0/sweep.csv")["recovered"].all()


@pytest.mark.stages
def test_training_resumes_after_kill_9_with_the_same_bytes(tmp_path):
    arguments = ["results/smoke/seed-0/models/n-16.csv"]
    config = ["train={passes: 25}"]
    broken, unbroken = tmp_path / "broken", tmp_path / "unbroken"
    command = workflow_command(broken, *arguments, config=config)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as run:
        while run.poll() is None and not list(broken.glob("results/*/*/models/.*.checkpoint")):
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGSTOP)
        rival = snakemake(broken, *arguments, config=config, check=False)
        os.killpg(run.pid, signal.SIGKILL)
    assert "another run is writing variant smoke" in rival.stdout
    assert not (broken / arguments[0]).exists()

    forgotten = shutil.copytree(broken, tmp_path / "forgotten")
    shutil.rmtree(forgotten / ".snakemake")
    snakemake(unbroken, *arguments, config=config)
    for folder in (broken, forgotten):
        assert "Resuming from step" in snakemake(folder, *arguments, config=config).stdout
        assert contents(folder) == contents(unbroken)
