import re

import pandas as pd
import pytest
from support import ROOT, documented_yaml, planned, snakemake

from innersearch.errors import InputError
from innersearch.pipeline.config import load_plan

CONFIG = ROOT / "config.yaml"


@pytest.mark.stages
def test_the_documented_grid_shares_what_its_axes_do_not_touch(tmp_path):
    text = documented_yaml("workflow.md")[0]
    assert len(text.splitlines()) <= 5
    (tmp_path / "grid.yaml").write_text(text)
    arguments = ["--dry-run", "--configfile", tmp_path / "grid.yaml"]
    output = snakemake(tmp_path, *arguments, config=["use=optimisers"]).stdout
    jobs = planned(output)
    assert set(re.findall(r"\+(\d+)/seed-0/models/n-(\d+)", output)) == {
        ("32", "32"),
        ("128", "128"),
    }
    assert [jobs[rule] for rule in ("sweep_table", "test_trees", "grid_table")] == [1, 1, 1]
    assert (jobs["training_trees"], jobs["train_model"], jobs["figure1_figure"]) == (2, 4, 4)


@pytest.mark.stages
def test_a_single_stage_gathers_its_cells(tmp_path):
    grid = "grids={g: {base: smoke, separation: {trials: [20, 30]}, train: {passes: [1, 2]}}}"
    config = ["use=g", grid, "seeds=[0,1]"]
    assert planned(snakemake(tmp_path, "separation", config=config).stdout)["separation_table"] == 4
    table = pd.read_csv(tmp_path / "results/g/grid.csv")
    assert " ".join(table) == "separation.trials train.passes table row column seeds mean low high"
    trials = table.query("column == 'trials'")
    assert len(trials) == 4 * 6
    assert (trials["mean"] == trials["separation.trials"]).all()
    assert (set(table["table"]), set(table["seeds"])) == ({"separation"}, {2})
    assert (tmp_path / "figures/g/grid.png").read_bytes().startswith(b"\x89PNG")
    latex = (tmp_path / "results/g/latex/grid.tex").read_text()
    assert latex.count(r"\begin{table}") == 1
    assert len(re.findall(r"^\{[23]0\} & \{[12]\} & .*\[.*\[", latex, re.MULTILINE)) == 4 * 6
    assert "Nothing to be done" in snakemake(tmp_path, "separation", config=config).stdout


def test_a_cell_has_its_bases_settings_and_its_own_values():
    grid = {"base": "smoke", "train": {"sizes": [[4, 8], "16"], "learning_rate": "1e-2"}}
    plan = load_plan(CONFIG, {"use": "g", "grids": {"g": grid}, "train": {"passes": 3, "sizes": 2}})
    cells = {
        name: (s.train.sizes, s.train.levels, s.train.passes, s.train.learning_rate)
        for name, s in plan.variants.items()
    }
    assert cells == {"g+4_8+1e-2": ([4, 8], 3, 3, 0.01), "g+16+1e-2": ([16], 3, 3, 0.01)}


def test_an_axis_cannot_be_overridden_in_silence():
    grids = {"grids": {"g": {"train": {"passes": [1, 2]}}}}
    with pytest.raises(InputError, match=r"train\.passes is an axis of grid g"):
        load_plan(CONFIG, grids, {"use": "g", "train": {"passes": 3}})


MANY = list(range(1, 101))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"train": {"optimizer": ["muon"]}}, "did you mean 'optimiser'"),
        ({"train": {"optimiser": ["sgd"]}}, r"train\.optimiser \(in grid g\)"),
        ({"train": {"passes": []}}, "needs at least one value"),
        ({"train": [1]}, "expected lists of values"),
        ({"base": "smok", "train": {"passes": [1]}}, "did you mean 'smoke'"),
        ({"seeds": [0, 1]}, "cannot override seeds"),
        ({}, "needs a setting to vary"),
        (
            {"train": dict.fromkeys(["passes", "batch_size", "ffn_width", "test_trees"], MANY)},
            "100,000,000 cells may need 700,000,000 training jobs",
        ),
    ],
)
def test_a_faulty_or_oversized_grid_is_refused(grid, message):
    with pytest.raises(InputError, match=message):
        load_plan(CONFIG, {"use": "g", "grids": {"g": grid}})
