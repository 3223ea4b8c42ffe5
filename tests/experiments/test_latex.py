"""The rows of summary.tex and grid.tex. test_workflow.py compiles the documents."""

import re
from types import SimpleNamespace

import pandas as pd
import pytest
from support import REFERENCE

from innersearch.experiments.grid.latex import grid_latex
from innersearch.experiments.jobs import TableFiles
from innersearch.experiments.summary.latex import LatexFile, summary_latex


def rows_of(path):
    """The cells of every row, without the headings."""
    lines = [line for line in path.read_text().splitlines() if line.startswith("{")]
    return [re.findall(r"\{(.*?)\}(?: &| \\\\)", line) for line in lines]


def written(folder, name, seed=0, **columns):
    path = folder / f"seed-{seed}/{name}.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def summarised(folder, *tables):
    summary_latex(TableFiles(list(tables)), LatexFile(folder / "summary.tex"))
    return rows_of(folder / "summary.tex")


def test_several_seeds_get_a_row_for_each_size_with_the_intervals_of_summary_csv(tmp_path):
    rows = summarised(tmp_path, *REFERENCE.glob("seed-*/learning.csv"))
    assert [row[0] for row in rows] == ["16", "32", "64", "128", "256", "512", "1024"]
    stored = pd.read_csv(REFERENCE / "summary.csv").query("row == 'n_train=16'").set_index("column")
    assert rows[0][1:] == [
        "{mean:.3f} [{low:.3f}, {high:.3f}]".format(**stored.loc[column])
        for column in ("test_accuracy", "test_mse")
    ]


def test_one_seed_gets_the_intervals_of_its_samples(tmp_path):
    learning = written(
        tmp_path,
        "learning",
        n_train=[4, 8],
        test_accuracy=[0.5, None],
        test_mse=[3.0512e-5, 123.4],
        test_mse_low=[9e-6, 99.9],
        test_mse_high=[5.2e-5, 150],
    )
    sweep = written(tmp_path, "sweep", lambda_b=4, sample=[0, 1], error=2, recovered=1, exact=0)
    assert summarised(tmp_path, learning, sweep) == [
        ["4", "0.500", r"3.05 [0.90, 5.20] $\times 10^{-5}$"],
        ["8", "--", "123 [100, 150]"],
        ["4", "2.00 [2.00, 2.00]", "1.000 [0.158, 1.000]", "0.000 [0.000, 0.842]"],
    ]


@pytest.mark.parametrize(("sizes", "environment"), [(7, "table"), (80, "longtable")])
def test_only_a_table_of_many_rows_may_run_over_pages(tmp_path, sizes, environment):
    table = written(tmp_path, "learning", n_train=range(sizes), test_accuracy=1, test_mse=1)
    assert len(summarised(tmp_path, table)) == sizes
    assert rf"\begin{{{environment}}}" in (tmp_path / "summary.tex").read_text()


@pytest.mark.parametrize(
    ("axis", "values", "second_size", "first_columns"),
    [
        ("train.sizes", [[4], [8]], 8, [["4"], ["8"]]),
        ("train.other", [[1, 2], [3]], 4, [["1 2", "4"], ["3", "4"]]),
        ("train.other", ["5% & more", "a_b"], 4, [[r"5\% \& more", "4"], [r"a\_b", "4"]]),
    ],
)
def test_a_grid_has_one_table_with_the_axes_that_tell_its_rows_apart(
    tmp_path, axis, values, second_size, first_columns
):
    paths = []
    for cell, (size, error) in enumerate([(4, 1), (second_size, 2)]):
        folder = tmp_path / str(cell)
        paths.append(written(folder, "learning", n_train=[size], test_accuracy=1, test_mse=error))
        # This one is the same in both cells, so it is left out.
        paths.append(written(folder, "sweep", lambda_b=[4], error=2, recovered=1, exact=0))
    settings = SimpleNamespace(grid=SimpleNamespace(cells=[{axis: value} for value in values]))
    grid_latex(settings, TableFiles(paths), LatexFile(tmp_path / "grid.tex"))
    first, second = first_columns
    assert rows_of(tmp_path / "grid.tex") == [[*first, "1.000", "1.00"], [*second, "1.000", "2.00"]]
