import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from innersearch.cli import main
from innersearch.experiments.catalogue import TABLES
from innersearch.experiments.separation.simulate import separation
from innersearch.experiments.sweep.measure import sweep
from innersearch.tables.across_seeds import compare_across_seeds
from innersearch.tables.seed_samples import Samples
from innersearch.trees.dictionaries import draw_dictionary
from innersearch.trees.tree import complete_tree


@pytest.fixture
def folder(tmp_path):
    def make(name, errors, accuracy=1.0, steps=10, passes=1):
        for seed, error in enumerate(errors):
            path = tmp_path / name / f"seed-{seed}"
            path.mkdir(parents=True)
            row = {
                "n_train": 16,
                "test_mse": error,
                "test_accuracy": accuracy,
                "train_accuracy": accuracy,
                "blind_accuracy": 0.5,
                "optimiser_steps": steps,
            }
            pd.DataFrame([row]).to_csv(path / "learning.csv", index=False)
            record = {"seeds": [seed], "settings": {"train.passes": passes}}
            (path / "learning.provenance.json").write_text(json.dumps(record))
        return str(tmp_path / name)

    return make


def compare(capsys, *arguments):
    status = main(["diff", *arguments, "--across-seeds", "--json"])
    comparisons = json.loads(capsys.readouterr().out)["comparisons"]
    return status, {cell["column"]: cell for cell in comparisons[0]["cells"]}


@pytest.mark.parametrize("others", [[4e-9, 6e-9, 3e-9], [5e-9]])
def test_the_interval_is_students_on_the_logarithms(folder, capsys, others):
    errors = [1.0e-3, 1.3e-3, 0.8e-3, 1.1e-3]
    status, cells = compare(capsys, folder("a", errors), folder("b", others))
    expected = stats.ttest_ind(np.log(others), np.log(errors)).confidence_interval(1 - 0.01 / 6)
    assert [cells["test_mse"]["low"], cells["test_mse"]["high"]] == pytest.approx(np.exp(expected))
    assert (status, cells["test_mse"]["differs"], cells["test_accuracy"]["differs"]) == (
        1,
        True,
        False,
    )


def test_every_folder_shares_the_error_rate(folder, capsys):
    a, b = folder("a", [1, 2, 3]), folder("b", [2, 3, 4])
    _, two_folders = compare(capsys, a, b, b, "--error-rate", "0.02")
    _, one_folder = compare(capsys, a, b)
    assert two_folders == one_folder


@pytest.mark.parametrize(("accuracy", "status"), [(1, 0), (0.998, 0), (0.9, 1)])
def test_a_share_that_is_stuck_at_1(folder, capsys, accuracy, status):
    found, cells = compare(capsys, folder("a", [0] * 5), folder("b", [1e-17], accuracy))
    assert found == status
    assert 0.002 < cells["test_accuracy"]["detectable"] < 0.1


def test_a_column_that_no_seed_affects_is_compared_exactly(folder, capsys):
    assert (
        main(["diff", folder("a", [1]), folder("b", [1], steps=11, passes=2), "--across-seeds"])
        == 1
    )
    verdict, first, *rest = capsys.readouterr().out.splitlines()
    assert "differ" in verdict
    assert first.startswith("  learning optimiser_steps at n_train=16: 10 -> 11")
    assert "  setting train.passes: 1 -> 2" in rest


@pytest.mark.parametrize(
    ("seeds", "steps", "ending"),
    [
        (1, 11, "have too few seeds to tell whether the other values differ."),
        (2, 11, "have too few seeds to tell whether the other values differ."),
        (2, 10, "but have too few seeds to tell any but a large difference."),
        (3, 11, "no seed affects, and otherwise agree within the noise between seeds."),
        (3, 10, "agree within the noise between seeds."),
    ],
)
def test_the_first_line_says_when_so_few_seeds_cannot_tell(folder, capsys, seeds, steps, ending):
    errors = [1, 2, 3][:seeds]
    main(["diff", folder("a", errors), folder("b", errors, steps=steps), "--across-seeds"])
    assert capsys.readouterr().out.splitlines()[0].endswith(ending)


def test_too_few_seeds_say_how_many_more_it_takes(folder, capsys):
    assert main(["diff", folder("a", [1]), folder("b", [9]) + "/seed-0", "--across-seeds"]) == 2
    assert "it needs 2 more" in capsys.readouterr().err


def test_agreement_comes_with_what_could_have_been_seen_and_a_plot(folder, capsys, tmp_path):
    arguments = [folder("a", [1, 1.1, 0.9]), folder(r"$\b$", [1, 1.2]), "--across-seeds"]
    assert main(["diff", *arguments, "--plot", str(tmp_path / "noise.png")]) == 0
    assert "test_mse, 1 row: it could have seen a factor of" in capsys.readouterr().out
    assert (tmp_path / "noise.png").read_bytes().startswith(b"\x89PNG")


def test_seeds_of_different_settings_are_not_pooled(folder, capsys, tmp_path):
    mixed, other = folder("a", [1]), folder("b", [1, 2], passes=2)
    (tmp_path / "b/seed-1").rename(tmp_path / "a/seed-2")
    assert main(["diff", mixed, other, "--across-seeds"]) == 2
    assert "train.passes = 2, and cannot be mixed" in capsys.readouterr().err


def test_a_copied_seed_does_not_count_twice(folder, capsys, tmp_path):
    a, b = folder("a", [1, 2]), folder("b", [1, 2])
    assert main(["diff", a, b, "--across-seeds"]) == 0
    assert "Both sides hold seeds [0, 1]" in capsys.readouterr().out
    shutil.copytree(tmp_path / "a/seed-0", tmp_path / "a/seed-2")
    assert main(["diff", a, b, "--across-seeds"]) == 2
    assert "is a copy of seed 0" in capsys.readouterr().err


@pytest.mark.stages
def test_real_runs_with_equal_settings_rarely_raise_an_alarm(tmp_path):
    def run(seed):
        rng = np.random.default_rng(seed)
        trees = [complete_tree(2, 3, rng) for _ in range(3)]
        tables = {
            "sweep": sweep(trees, draw_dictionary(7, 32, 0.25, rng), 1, 0.25, [5, 15, 25, 40]),
            "separation": separation(seed, [0.1, 0.4], [2, 8, 32], 100),
        }
        return {name: table.set_index(TABLES[name].row_keys) for name, table in tables.items()}

    def samples(chosen):
        return Samples(
            tmp_path,
            {name: {tmp_path / f"{i}/x": runs[i][name] for i in chosen} for name in runs[0]},
            {},
        )

    runs, rng, alarms = [run(seed) for seed in range(12)], np.random.default_rng(0), 0
    for split in range(40):
        order, cut = rng.permutation(12)[:6], [3, 5][split % 2]
        (found,) = compare_across_seeds(samples(order[:cut]), [samples(order[cut:])], TABLES)
        alarms += found["verdict"] != "within noise"
    assert alarms <= 1
