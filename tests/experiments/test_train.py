from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from support import REFERENCE

from innersearch import Controller, InputError, solve
from innersearch.evaluation.shifts import shifts
from innersearch.experiments.claims import verdicts
from innersearch.experiments.figures.figure1 import figure1
from innersearch.experiments.generalisation import evaluate
from innersearch.experiments.jobs import FigureFiles, TableFile, TableFiles
from innersearch.experiments.schema import Settings
from innersearch.experiments.train.fit import Outputs, blind_accuracy, train_model
from innersearch.experiments.train.scoring import TrainingFiles, trajectories
from innersearch.experiments.train.settings import Train
from innersearch.experiments.trees import draw
from innersearch.experiments.trees.files import read_trees
from innersearch.plumbing.files import Checkpoint
from innersearch.trees.codes import usual_code
from innersearch.trees.tree import complete_tree

OTHER_PROBLEMS = [
    ({"problem": "greedy"}, "greedy search with Δ = 1"),
    ({"gap": 0.1}, "DFS with Δ = 0.1"),
]


def run_training(folder, n_train, **changes):
    """Run the jobs behind one model of Figure 1, on trees of 7 nodes."""
    settings = Settings(train={"branching": 2, "levels": 3, "test_trees": 2} | changes)
    names = ["train.csv", "test.csv", "train-dictionary.csv"]
    inputs = TrainingFiles(*(folder / "trees" / name for name in names))
    names = ["n.safetensors", "n.csv", "losses.csv"]
    outputs = Outputs(*(folder / "models" / name for name in names))
    for path in (inputs.trees, outputs.weights):
        path.parent.mkdir(parents=True)
    draw.test_trees(0, settings, draw.TreesFile(inputs.test_trees))
    held_out = draw.HeldOut(inputs.test_trees)
    draw.training_trees(0, n_train, settings, held_out, draw.TreesFile(inputs.trees))
    draw.training_dictionary(0, settings, draw.DictionaryFile(inputs.dictionary))
    checkpoint = Checkpoint(folder / "checkpoint", "job", folder / "draft")
    train_model(0, n_train, settings, inputs, outputs, checkpoint)
    return SimpleNamespace(settings=settings, **inputs._asdict(), **outputs._asdict())


def test_the_blind_baseline_guesses_at_26_of_78_steps():
    tree = complete_tree(3, 4, np.random.default_rng(0))
    assert blind_accuracy("dfs", tree) == pytest.approx((52 + 13 / 3 + 13 / 2) / 78)


@pytest.mark.stages
def test_a_greedy_model_learns_its_search_and_its_file_says_so(tmp_path):
    run = run_training(tmp_path, 32, problem="greedy", passes=100)
    row = pd.read_csv(run.table).iloc[0]
    # Each walk has two steps, and each step is a choice between two children.
    assert (row["optimiser_steps"], row["blind_accuracy"]) == (200, 0.5)
    assert row["train_accuracy"] == 1

    model = Controller.load(run.weights)
    for tree in read_trees(run.trees)[:8]:
        child = max([2, 3], key=tree.reward)
        leaf = max([2 * child, 2 * child + 1], key=tree.reward)
        assert model.run(tree).walk == [1, child, leaf]
    with pytest.raises(InputError, match=r"one dictionary; use discovered-greedy\.safetensors"):
        solve([("r", "a", 1)], weights=run.weights)


@pytest.mark.stages
def test_the_gap_scales_the_rewards_of_every_tree_that_the_model_meets(tmp_path, monkeypatch):
    homes = []

    def keep_the_home(subject, seed, trees):
        homes.append(subject.home)
        return pd.DataFrame()

    monkeypatch.setattr(evaluate, "under_shifts", keep_the_home)
    rewards = {}
    for gap in (1, 0.25):
        run = run_training(tmp_path / str(gap), 4, gap=gap)
        files = evaluate.PaperFiles(run.weights, run.test_trees, run.dictionary)
        evaluate.paper_shifts(0, run.settings, files, TableFile(tmp_path / "shifts.csv"))
        shifted = [tree for shift in shifts(homes[-1], 0, 2) for tree in shift.trees]
        trees = [*read_trees(run.trees), *shifted]
        rewards[gap] = np.concatenate([tree.rewards for tree in trees])
    assert rewards[1].any()
    np.testing.assert_array_equal(rewards[0.25], rewards[1] / 4)


def test_the_generalisation_stage_refuses_a_greedy_model():
    assert Train(sizes=[8, 4], gap=0.1).size_for_shifts() == 8
    with pytest.raises(InputError, match=r"train\.problem is greedy"):
        Train(problem="greedy").size_for_shifts()


@pytest.mark.parametrize(("problem", "levels"), list(product(["dfs", "greedy"], [2, 3])))
def test_the_costs_count_the_real_steps_and_coordinates(problem, levels):
    settings = Train(problem=problem, levels=levels, test_trees=2)
    tree = complete_tree(3, levels, np.random.default_rng(0))
    walks = trajectories(problem, [tree], usual_code(len(tree), settings.dimension))
    assert walks.targets.shape == (1, settings.steps_per_tree, settings.token_width)


def words_of_figure_1(folder, monkeypatch, **changes):
    drawn = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.append(figure))
    tables = TableFiles([REFERENCE / "seed-0/sweep.csv", REFERENCE / "seed-0/learning.csv"])
    figure1(Settings(train=changes), tables, FigureFiles(folder / "a.png", folder / "a.pdf"))
    return " ".join(text.get_text() for text in drawn[0].findobj(Text)).replace("\n", " ")


@pytest.mark.parametrize(("changes", "name"), OTHER_PROBLEMS)
def test_figure_1_names_another_problem_and_drops_the_papers_values(
    tmp_path, monkeypatch, changes, name
):
    assert "The paper's" in words_of_figure_1(tmp_path, monkeypatch)
    words = words_of_figure_1(tmp_path, monkeypatch, **changes)
    assert f"training on {name} reaches" in words
    assert "The paper's" not in words


@pytest.mark.parametrize(("changes", "name"), OTHER_PROBLEMS)
def test_another_problem_gives_no_verdict_on_the_papers_curve(tmp_path, changes, name):
    inputs = verdicts.Inputs(sorted((REFERENCE / "seed-0").glob("*.csv")), [])
    verdicts.claims_table(Settings(), inputs, TableFile(tmp_path / "usual.csv"))
    verdicts.claims_table(Settings(train=changes), inputs, TableFile(tmp_path / "other.csv"))
    usual = pd.read_csv(tmp_path / "usual.csv", index_col="claim")
    other = pd.read_csv(tmp_path / "other.csv", index_col="claim")
    assert other.compare(usual).index.tolist() == ["Figure 1 right"]
    assert usual.loc["Figure 1 right", "verdict"] != "inconclusive"
    assert other.loc["Figure 1 right", "verdict"] == "inconclusive"
    assert name in other.loc["Figure 1 right", "measured"]
