"""A comparison never vouches for a broken result. The seeds are copies of the reference's."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from support import REFERENCE, ROOT

from innersearch.cli import main
from innersearch.experiments.catalogue import TABLES
from innersearch.experiments.summary.means import summary
from innersearch.pipeline.verify import verify
from innersearch.tables.files import read_named


@pytest.fixture
def seeds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(name, change=None, changed=(), table="learning", count=5, tables=("learning",)):
        for seed in range(count):
            folder = tmp_path / f"results/{name}/seed-{seed}"
            folder.mkdir(parents=True)
            for each in tables:
                frame = pd.read_csv(REFERENCE / f"seed-{seed}/{each}.csv")
                frame = change(frame) if seed in changed and each == table else frame
                frame.to_csv(folder / f"{each}.csv", index=False)
        return f"results/{name}"

    return make


def learnt_nothing(frame):
    return frame.assign(**frame.filter(regex="^(test|train)_").iloc[0])


def last_row(column, value):
    return lambda frame: frame.assign(**{column: [*frame[column][:-1], value]})


def compare(capsys, *folders):
    status = main(["diff", *folders, "--across-seeds", "--json"])
    return status, json.loads(capsys.readouterr().out)["comparisons"][0]


def standing_out(comparison):
    return {seed for cell in comparison["cells"] for seed in cell["standing_out"]}


@pytest.mark.parametrize("change", [learnt_nothing, last_row("test_accuracy", 0.9)])
@pytest.mark.parametrize("changed", [[0], [1], [2], [3], [4], [0, 1, 3, 4]])
def test_broken_seeds_are_named_on_either_side(seeds, capsys, change, changed):
    honest, broken = seeds("honest"), seeds("broken", change, changed)
    for folders in ((honest, broken), (broken, honest)):
        status, comparison = compare(capsys, *folders)
        assert (status, standing_out(comparison)) == (1, {f"{broken}/seed-{s}" for s in changed})


def test_broken_seeds_on_both_sides_do_not_excuse_each_other(seeds, capsys):
    a, b = seeds("a", learnt_nothing, [1]), seeds("b", learnt_nothing, [3])
    assert main(["diff", a, b, "--across-seeds"]) == 1
    lines = [line.split()[0] for line in capsys.readouterr().out.splitlines() if "stands" in line]
    assert lines == [f"{a}/seed-1", f"{b}/seed-3"]
    assert standing_out(compare(capsys, a, f"{b}/seed-0")[1]) == {f"{a}/seed-1"}


def test_the_reference_agrees_with_itself(capsys):
    _, comparison = compare(capsys, str(REFERENCE), str(REFERENCE))
    assert (comparison["broken"], standing_out(comparison)) == ([], set())


@pytest.mark.parametrize(
    ("change", "changed", "fault"),
    [
        (lambda f: f.assign(test_mse=np.nan), range(5), "test_mse is blank at n_train=16 and 6"),
        (last_row("test_mse", np.inf), [2], "test_mse is inf at n_train=1024"),
        (last_row("test_mse_high", np.inf), [2], "test_mse_high is inf"),
        (last_row("test_mse", -1), [2], "test_mse is -1.0"),
        (last_row("test_accuracy", 1.5), [2], "test_accuracy is 1.5 at n_train=1024"),
        (last_row("test_accuracy", "#DIV/0!"), [2], "test_accuracy is #DIV/0!"),
        (lambda f: f.drop(columns="test_mse"), range(5), "has no column test_mse"),
        (lambda f: f.drop(columns="test_mse_low"), [2], "has no column test_mse_low"),
        (lambda f: f[:-1], [2], "lacks rows that other seeds have, at n_train=1024"),
        (lambda f: f[:0], range(5), "has no rows"),
    ],
)
def test_what_is_broken_is_named(seeds, capsys, change, changed, fault):
    broken = seeds("broken", change, changed)
    assert main(["diff", seeds("honest"), broken, "--across-seeds"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert any(f"{broken}/seed-2/learning.csv" in line and fault in line for line in lines)
    if " is " in fault:
        assert main(["diff", broken, broken]) == 1
        assert fault in capsys.readouterr().out


def test_a_blank_on_purpose_is_blank_in_every_seed(seeds, capsys):
    options = {"table": "generalisation", "tables": ["generalisation"], "count": 3}
    honest = seeds("honest", **options)
    broken = seeds("broken", lambda f: f.assign(walk_success=np.nan), [1], **options)
    assert compare(capsys, honest, honest)[0] == 0
    assert (
        "seed-1/generalisation.csv lacks values" in compare(capsys, honest, broken)[1]["broken"][0]
    )


def test_a_column_that_an_older_release_never_had_is_not_compared(capsys):
    older = ROOT / "tests/releases/802f057/results/smoke"
    comparison = compare(capsys, str(REFERENCE), str(older))[1]
    assert not comparison["broken"]
    assert f"exact of sweep, since an older release made {older}" in comparison["not_compared"]


def test_a_seed_without_a_table_is_listed(seeds, capsys, tmp_path):
    a, b = seeds("a"), seeds("b")
    (tmp_path / b / "seed-3/learning.csv").unlink()
    assert "learning of seed-3" in compare(capsys, a, b)[1]["not_compared"][0]


def shifted(key, by):
    return lambda frame: frame.assign(**{key: frame[key] + by})


@pytest.mark.parametrize(
    ("table", "change", "status", "words"),
    [
        ("learning", lambda f: f[:2], 0, "right panel at 2 of the reference's 7 sizes"),
        ("learning", shifted("n_train", 1), 2, "and not Figure 1's right panel."),
        ("sweep", shifted("lambda_b", 0.1), 2, "and not Figure 1's left panel."),
        ("separation", shifted("zeta", 0.01), 0, "and not Appendix E."),
        ("learning", last_row("test_mse", np.nan), 1, "because a table is broken"),
        ("learning", last_row("test_accuracy", 0.9), 1, "(test_accuracy)"),
    ],
)
def test_verify_says_what_it_compared(seeds, capsys, tmp_path, table, change, status, words):
    seeds("mine", change, [0], table, count=1, tables=["sweep", "learning", "separation"])
    shutil.copytree(tmp_path / "results/mine/seed-0", tmp_path / "results/mine/seed-9")
    files = {path.relative_to(tmp_path) for path in tmp_path.glob("results/mine/seed-0/*")}
    assert verify(REFERENCE, files)[0] == status
    assert words in capsys.readouterr().out.splitlines()[-1]


def test_every_interval_stays_inside_its_range():
    names = [name for name, table in TABLES.items() if table.summary]
    tables = read_named([path for name in names for path in REFERENCE.glob(f"seed-*/{name}.csv")])
    stored = [*REFERENCE.glob("summary*.csv"), REFERENCE / "grid.csv"]
    for rows in (summary(tables), *map(pd.read_csv, stored)):
        rows = rows.dropna(subset="low")
        assert (rows.query("column != 'success_bound'")["low"] >= 0).all()
        shares = rows["column"].str.contains("accuracy|success|recovered|converged")
        assert (rows[shares]["high"] <= 1).all()
    for name, table in tables.items():
        assert not (table.filter(regex="_low$") < 0).any(axis=None), name
        assert not (table.filter(regex="(accuracy|success)_high$") > 1).any(axis=None), name


def test_an_error_of_zero_does_not_hide_behind_its_own_interval(seeds, capsys):
    zeroed = seeds("zeroed", lambda frame: frame.assign(test_mse=0), range(5))
    assert compare(capsys, seeds("honest"), zeroed)[1]["verdict"] == "differ"


def test_the_provenance_tells_of_lost_rows_and_files(seeds, capsys, tmp_path):
    honest, short = seeds("honest"), seeds("short", lambda frame: frame[:2], [0], count=1)
    shutil.copy(REFERENCE / "seed-0/learning.provenance.json", tmp_path / short / "seed-0")
    assert "was edited, and lacks 5 rows" in compare(capsys, honest, short)[1]["broken"][0]
    (tmp_path / honest / "seed-0/learning.csv").unlink()
    shutil.copy(REFERENCE / "seed-0/learning.provenance.json", tmp_path / honest / "seed-0")
    assert "is missing" in compare(capsys, honest, seeds("other"))[1]["broken"][0]
