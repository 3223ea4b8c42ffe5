"""The numbers that stand inside the docs' sentences, each between <!--NAME--> and <!--/-->."""

import tomllib
from pathlib import Path

import pandas as pd
from doc_tables import REFERENCE, ROOT, all_seeds

from innersearch.experiments.sensitivity.figure import OTHER_CHOICES, largest_gap
from innersearch.language.format import LEVELS, MOST_NODES
from innersearch.tokens.explicit import MAX_UNMASKED_NODES
from innersearch.training.rounds import MOST_TRAINING_NODES
from innersearch.training.towards_proof import SETTING
from innersearch.trees.sampling import TreeClass


def _lines_in(files: list[Path]) -> str:
    return f"{sum(len(path.read_bytes().splitlines()) for path in files):,}"


def _count(holds: pd.Series) -> str:
    return f"{holds.sum():,} of {len(holds):,}"


def _limits() -> dict[str, str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pythons = [classifier.rpartition(" ")[2] for classifier in project["classifiers"]]
    return {
        "python": f"{pythons[0]} to {pythons[-1]}",
        "training_nodes": str(MOST_TRAINING_NODES),
        "most_nodes": f"{MAX_UNMASKED_NODES:,}",
    }


def _sensitivity() -> dict[str, str]:
    grid = pd.read_csv(REFERENCE / "grid.csv").rename(columns=lambda c: c.removeprefix("train."))
    models = grid.pivot(index=[*OTHER_CHOICES, "passes", "row"], columns="column", values="mean")
    return {
        "more_trees": f"{grid['passes'].max() / grid['passes'].min():g}",
        "gap_at_equal_steps": f"{largest_gap(models.reset_index(), 'optimiser_steps'):.2f}",
    }


def _discovery() -> dict[str, str]:
    rows = all_seeds("discovery")
    dfs = rows.query("problem == 'dfs'")
    errors = rows.query("problem == 'implicit'").query("nodes == nodes.max()")["thought_error"]
    return {
        "largest_test": f"{dfs['nodes'].max():,}",
        "exact_dfs": _count(dfs.groupby("seed")["walk_success"].min() == 1),
        "thought_errors": f"{errors.min():.3f} to {errors.max():.3f}",
        "failures": _count(rows.groupby(["problem", "seed"])["failure_nodes"].count() > 0),
    }


def _proofs() -> dict[str, str]:
    rows = all_seeds("proofs").query("problem == 'dfs' and model == 'proved'")
    stored = rows.set_index("seed").loc[0]
    llamas = all_seeds("proofs").query("model == 'llama'")
    files = (ROOT / "src/innersearch/proving").glob("*.py")
    trusted = [path for path in files if path.stem != "hints"]
    trusted.append(ROOT / "src/innersearch/controller/proof.py")
    steps = all_seeds("llamas").groupby("model")["steps"].max()
    of_llama = list((ROOT / "src/innersearch/language/proving").rglob("*.py"))
    others = [
        "language/words",
        "language/format",
        "trees/search",
        "proving/intervals",
        "proving/proof",
    ]
    of_llama += [ROOT / f"src/innersearch/{name}.py" for name in others]
    return {
        "trusted_lines": _lines_in(trusted),
        "llama_trusted_lines": _lines_in(of_llama),
        **{f"steps_{model}": f"{steps[model]:,}" for model in steps.index.drop("constructed")},
        "proved_llamas": _count(llamas["holds"] == 1),
        "llama_attempts": str(llamas["attempts"].sum()),
        "llama_nodes": f"{MOST_NODES:,}",
        "llama_children": str(LEVELS),
        "proved_dfs": _count(rows["holds"] == 1),
        "proved_attempts": str(rows["attempts"].sum()),
        "proved_children": str(TreeClass(1, rows["gap"].max() / SETTING.reward_bound).most_rivals),
        "proved_nodes": f"{rows['nodes'].min():,}",
        "stretched_children": f"{stored['most_children']:,}",
        "stretched_nodes": f"{stored['most_nodes']:,}",
        "proved_reward": f"{SETTING.reward_bound:g}",
        "proved_gap": f"{rows['gap'].max():g}",
    }


def numbers() -> dict[str, str]:
    walks = {"exact_walks": _count(all_seeds("walks")["exact"] == 1)}
    return _limits() | walks | _sensitivity() | _discovery() | _proofs()
