import json

import pytest
from support import REFERENCE

from innersearch.cli import main

SWEEP = "lambda_b,sample,error,recovered\n10,0,0.5,0\n10,1,0.25,0\n30,0,0.125,1\n"


@pytest.fixture
def folder(tmp_path):
    def make(name, samples=2, **tables):
        path = tmp_path / name
        path.mkdir(parents=True)
        for table, text in tables.items():
            (path / f"{table}.csv").write_text(text)
            origin = {"seeds": [0], "settings": {"sweep.samples": samples}}
            (path / f"{table}.provenance.json").write_text(json.dumps(origin))
        return str(path)

    return make


def test_rows_align_by_key_whatever_their_order_and_spelling(folder):
    shuffled = (
        "sample,lambda_b,recovered,error\r\n0,30.0,1,0.125\r\n1,10.0,0,2.5e-1\r\n0,10.0,0,0.5\r\n"
    )
    assert main(["diff", folder("a", sweep=SWEEP), folder("b", sweep=shuffled)]) == 0


def test_the_json_names_each_kind_of_difference(folder, capsys):
    changed = "lambda_b,sample,error,bound\n10,0,0.75,2\n10,1,0.3,2\n40,0,0.1,2\n"
    a, b = folder("a", sweep=SWEEP), folder("b", 5, sweep=changed, learning="n_train\n1\n")
    assert main(["diff", a, b, a, "--json"]) == 1
    differing, same = json.loads(capsys.readouterr().out)["comparisons"]
    assert same["agree"]
    assert differing["settings"] == {"sweep.samples": [2, 5]}
    assert differing["tables_only_in_other"] == ["learning.csv"]
    assert differing["tables"]["sweep.csv"] == {
        "agree": False,
        "shared_rows": 2,
        "columns": {
            "error": {"changed_rows": 2, "largest_change": 0.25, "at": "lambda_b=10 sample=0"}
        },
        "rows_only_in_first": ["lambda_b=30 sample=0"],
        "rows_only_in_other": ["lambda_b=40 sample=0"],
        "columns_only_in_first": ["recovered"],
        "columns_only_in_other": ["bound"],
    }


@pytest.mark.parametrize(
    ("value", "tolerance", "status"), [("0.51", "0.02", 0), ("0.51", "0.009", 1), ("", "9", 1)]
)
def test_the_tolerance_covers_numbers_and_not_blanks(folder, value, tolerance, status):
    a, b = folder("a", sweep=SWEEP), folder("b", sweep=SWEEP.replace("0.5", value))
    assert main(["diff", a, b, "--tolerance", tolerance]) == status


def test_a_changed_verdict_is_a_difference(folder, capsys):
    a, b = (folder(v, claims=f"claim,verdict\nLemma A.1,{v}\n") for v in ("reproduced", "differs"))
    assert main(["diff", a, b, "--tolerance", "1"]) == 1
    assert "verdict: a change at claim=Lemma A.1" in capsys.readouterr().out


def test_a_run_of_one_stage_agrees_with_the_reference_of_all(folder, tmp_path):
    seed = folder("paper/seed-0", sweep=SWEEP)
    for name in ("reference", "full"):
        folder(f"{name}/seed-0", sweep=SWEEP, learning="n_train\n1\n")
    assert main(["diff", str(tmp_path / "reference"), str(tmp_path / "paper")]) == 0
    assert main(["diff", seed, str(tmp_path / "reference")]) == 0
    assert main(["diff", seed, str(tmp_path / "full")]) == 1


def test_the_overlay_is_drawn(folder, tmp_path):
    plot = tmp_path / "overlay.png"
    main(["diff", folder("a", sweep=SWEEP), folder(r"$\b$", sweep=SWEEP), "--plot", str(plot)])
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({}, "no tables"),
        ({"sweep": ""}, "not a CSV table"),
        ({"sweep": SWEEP.replace(",", ";")}, "no column 'lambda_b'"),
        ({"sweep": SWEEP + "10,1,0,0\n"}, "two rows have lambda_b=10 sample=1"),
    ],
)
def test_an_unusable_folder_exits_2(folder, capsys, tables, cause):
    assert main(["diff", folder("a", sweep=SWEEP), folder("b", **tables)]) == 2
    assert cause in capsys.readouterr().err


def test_a_parent_folder_called_reference_excuses_no_missing_table(folder, tmp_path):
    folder("reference/paper/seed-0", sweep=SWEEP, learning="n_train\n1\n")
    folder("mine/paper/seed-0", sweep=SWEEP)
    assert main(["diff", str(tmp_path / "reference/paper"), str(tmp_path / "mine/paper")]) == 1


def test_a_variant_with_no_seeds_is_compared_as_a_variant(folder):
    table = (REFERENCE / "attention.csv").read_text()
    assert main(["diff", str(REFERENCE), folder("heads", attention=table)]) == 0


def test_each_seeds_own_settings_are_shown(folder, tmp_path, capsys):
    for seed, samples in enumerate([5, 7, 2]):
        folder(f"a/seed-{seed}", sweep=SWEEP)
        folder(f"b/seed-{seed}", samples, sweep=SWEEP)
    main(["diff", str(tmp_path / "a"), str(tmp_path / "b"), "--json"])
    assert json.loads(capsys.readouterr().out)["comparisons"][0]["settings"] == {
        "sweep.samples in seed-0/sweep.csv": [2, 5],
        "sweep.samples in seed-1/sweep.csv": [2, 7],
    }


def test_copies_as_people_name_them(folder, tmp_path):
    for name in ("a/seed-0", "a/seed-1", "b/seed-0", "b/seed-1", "b/seed-1 (copy)"):
        folder(name, sweep=SWEEP)
    assert main(["diff", str(tmp_path / "a"), str(tmp_path / "b")]) == 0
    assert main(["diff", folder("before [old]", sweep=SWEEP), str(tmp_path / "a")]) == 0


def test_a_change_of_just_the_tolerance_agrees(folder):
    a, b = (folder(value, sweep=SWEEP.replace("0.5", value)) for value in ("0.3", "0.4"))
    assert main(["diff", a, b, "--tolerance", "0.1"]) == 0
    assert main(["diff", a, b, "--tolerance", "0.0999"]) == 1


def test_a_plot_replaces_a_plot_and_nothing_else(folder, tmp_path):
    command = ["diff", folder("a", sweep=SWEEP), folder("b", sweep=SWEEP), "--plot"]
    for _ in range(2):
        assert main([*command, str(tmp_path / "plot.pdf")]) == 0
    (tmp_path / "thesis.pdf").write_text("%PDF mine")
    assert main([*command, str(tmp_path / "thesis.pdf")]) == 2
    assert (tmp_path / "thesis.pdf").read_text() == "%PDF mine"
