import re
import shutil
import subprocess

import pandas as pd
import pytest
from support import ROOT, copy_checkout, planned, snakemake

from innersearch.experiments.summary.latex import document, escaped, long_table, short_table

pytestmark = pytest.mark.xdist_group("workflow")


def test_the_default_target_makes_just_its_three_figures(smoke):
    figures = {path.name: path.read_bytes() for path in smoke.glob("figures/smoke/*.p??")}
    assert set(figures) == {
        f"{name}.{kind}" for name in ("figure1", "losses", "separation") for kind in ("png", "pdf")
    }
    for name, content in figures.items():
        assert content.startswith(b"%PDF" if name.endswith("pdf") else b"\x89PNG")


@pytest.mark.parametrize(
    ("table", "rows", "columns"),
    [
        ("sweep", 12, "lambda_b sample error bound recovered exact"),
        ("learning", 2, "n_train test_mse test_accuracy train_accuracy"),
        ("losses", 3 + 12, "n_train step loss"),
        ("separation", 6, "zeta depth trials greedy_success greedy_success_exact walk_mean"),
    ],
)
def test_the_tables_are_whole(smoke, table, rows, columns):
    frame = pd.read_csv(smoke / f"results/smoke/seed-0/{table}.csv")
    assert frame[columns.split()].dropna().shape == (rows, len(columns.split()))


def test_the_claims(everything):
    claims = pd.read_csv(everything / "results/smoke/claims.csv")
    assert ", ".join(claims["claim"]) == (
        "Lemma A.1, Theorem 3.1, Theorem 3.2, Theorem 3.3, Theorem 4.1, Theorem 5.1, "
        "Corollary 5.2, Proposition B.18, Lemma C.1, Lemma C.2, Theorem E.1, "
        "Theorem E.2, Figure 1 left, Figure 1 right"
    )
    verdicts = claims.set_index("claim")["verdict"]
    assert list(verdicts[["Theorem 3.2", "Theorem 4.1"]]) == ["reproduced", "inconclusive"]
    assert list(verdicts.index[verdicts == "differs"]) == ["Lemma C.2"]
    assert "on a tree of 7 nodes that is not the paper's" in claims["covers"].iloc[-2]
    assert "on a tree of 13 nodes that is not the paper's" in claims["covers"].iloc[-1]


def test_the_other_stages_at_toy_size(everything):
    results = everything / "results/smoke"
    table = pd.read_csv(results / "seed-0/generalisation.csv")
    assert set(table["model"]) == {"construction", "paper", "tied"}
    assert (table.query("model == 'construction'")["walk_success"] == 1).all()
    llamas = pd.read_csv(results / "seed-0/llamas.csv").groupby("model")["exact"].mean()
    untrained = dict.fromkeys(["rewarded", "stock", "taught", "trained"], 0)  # after a few steps
    assert llamas.to_dict() == {"constructed": 1, **untrained}
    rates = pd.read_csv(results / "seed-0/stock_rates.csv")
    best = rates.query("run == 'trial'").nsmallest(1, "validation_loss")["rate"].item()
    assert rates.query("run == 'whole'")["rate"].item() == best
    assert pd.read_csv(results / "seed-0/game24.csv").query("policy == 'dfs'")["solved"].all()
    assert pd.read_csv(results / "benchmarks/timings.csv")["exact"].all()
    peers = pd.read_csv(results / "benchmarks/peers.csv", index_col="runtime")
    assert peers["exact"]["engine"] == 1
    assert ((peers["exact"] == 1) != peers["skipped"].notna()).all()


def test_sensitivity_counts_the_steps_of_each_cell(everything):
    table = pd.read_csv(everything / "results/sensitivity.smoke/grid.csv")
    steps = table.query("column == 'optimiser_steps'").set_index("train.passes")["mean"]
    assert steps.to_dict() == {1: 3, 4: 12}
    assert (everything / "figures/sensitivity.smoke/sensitivity.png").is_file()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_tables_compile_whatever_their_text(everything, tmp_path):
    text = r"[a] 50% & #1 $x_2^3$ \input{nowhere} ~ 木"
    cells = pd.DataFrame({text: [escaped(text), "*"]})
    hostile = [table(cells, "l", text) for table in (short_table, long_table)]
    (tmp_path / "hostile.tex").write_text(document(hostile))
    made = sorted(everything.glob("results/*/latex/*.tex"))
    assert [path.name for path in made] == ["grid.tex", "claims.tex", "summary.tex"]
    for path in (*made, tmp_path / "hostile.tex"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path]
        finished = subprocess.run(command, cwd=tmp_path, capture_output=True)
        assert finished.returncode == 0, finished.stdout
        assert b"Overfull" not in finished.stdout, finished.stdout


def test_verify_ends_with_a_sentence_on_the_runs_own_seeds(copy, tmp_path):
    checkout = copy_checkout(tmp_path / "source")
    for seed in range(5):
        folder = tmp_path / f"source/results/reference/seed-{seed}"
        ignore = shutil.ignore_patterns("*.json")
        shutil.copytree(copy / "results/smoke/seed-0", folder, ignore=ignore, dirs_exist_ok=True)
    (copy / "results/smoke/seed-9").mkdir()
    (copy / "results/smoke/seed-9/learning.csv").write_text("n_train,optimiser_steps\n4,999\n")
    last = snakemake(copy, "verify", **checkout).stdout.strip().splitlines()[-1]
    assert last.startswith("This run of 1 seed agrees with the 5 reference seeds")

    table = pd.read_csv(folder / "learning.csv")
    table[["test_mse", "test_mse_low", "test_mse_high"]] /= 4
    for path in tmp_path.glob("source/results/reference/*/learning.csv"):
        table.to_csv(path, index=False)
    failed = snakemake(copy, "verify", check=False, **checkout)
    assert failed.returncode == 1
    assert "(test_mse)" in failed.stdout.strip().splitlines()[-1]


def test_every_job_states_its_resources():
    rules = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk")).split("\nrule ")
    jobs = [rule for rule in rules if "RUN_JOB" in rule]
    assert len(jobs) > 60
    assert [rule for rule in jobs if not re.search(r"mem_mb=\d+,\s+runtime=\d+", rule)] == []


@pytest.mark.stages
def test_the_target_figure1_makes_nothing_else(tmp_path):
    jobs = planned(snakemake(tmp_path, "figure1", "--dry-run").stdout)
    assert {rule for rule in jobs if "tree" not in rule and "dictionary" not in rule} == {
        "sweep_table",
        "train_model",
        "learning_table",
        "figure1_figure",
    }


@pytest.mark.stages
def test_snakemakes_linter_wishes_only_for_conda_environments(tmp_path):
    output = snakemake(tmp_path, "--lint", check=False).stdout
    findings = set(re.findall(r"^ +\* (.*):$", output, re.MULTILINE))
    assert findings == {"Specify a conda environment or container for each rule."}


def test_a_second_run_has_nothing_to_do(smoke):
    assert "Nothing to be done" in snakemake(smoke).stdout


@pytest.mark.stages
def test_an_impossible_setting_stops_the_run_with_one_message(tmp_path):
    finished = snakemake(tmp_path, config=["sweep={gap: 0}"], check=False)
    assert finished.returncode == 2
    assert "sweep.gap" in finished.stdout
    assert "Traceback" not in finished.stdout
    assert not (tmp_path / "results").exists()


@pytest.mark.stages
@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--config", "use=smoke", "sweep"], "targets come first"),
        (["--configfile", "config.yaml", "sweep"], "targets come first"),
        (["--config", "use=smoke", "--config", "seeds=1"], "only the last --config"),
        (["--config", "sweep.samples=5"], "sweep={samples: 5}"),
    ],
)
def test_run_explains_slips_in_its_arguments(arguments, advice):
    finished = subprocess.run(["./run", *arguments], cwd=ROOT, capture_output=True, text=True)
    assert finished.returncode == 2
    assert advice in finished.stderr
