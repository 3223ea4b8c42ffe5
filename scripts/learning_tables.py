"""The generated tables on trained models."""

import pandas as pd
from doc_tables import REFERENCE, all_seeds, markdown

from innersearch.experiments.claims.criteria.learning import NUMERALS

NAMES = NUMERALS | {"best-first": "Best-first"}
SEARCHES = {"dfs": "DFS", "dfs goals=9": "DFS that ends at a nine", "greedy": "Greedy"}
SHIFTS = ["none", "node ids", "dictionary", "shapes", "rewards", "children", "children, 64 nodes"]


def three_digits(value: float) -> str:
    if pd.isna(value):
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def discovery() -> str:
    rows = [
        {
            "Problem": problem,
            "Most nodes": f"{tests['nodes'].max():,}",
            "Most children": tests["children"].max(),
            "Attempts": ", ".join(tests.groupby("seed")["attempts"].max().astype(str)),
            "Exact in the worst set": f"{tests['walk_success'].min():.1%}",
        }
        for problem, tests in all_seeds("discovery").replace({"problem": NAMES}).groupby("problem")
    ]
    return markdown(pd.DataFrame(rows))


def learning_speed() -> str:
    rows = pd.read_csv(REFERENCE / "benchmarks/learning_speed.csv")
    names = {
        "evaluate": "`evaluate`, for each tree",
        "figure1_step": "A training step of Figure 1",
        "training_step": "A training step of `learn`",
    }
    columns = {
        "Work": rows["work"].map(names),
        "Milliseconds": (1000 * rows["seconds"]).map(three_digits),
        "The plain way": (1000 * rows["plain_seconds"]).map(three_digits),
        "Ratio": rows["ratio"].map("{:.2f}".format),
        "Its arithmetic alone": (1000 * rows["arithmetic_seconds"]).map(three_digits),
    }
    return markdown(pd.DataFrame(columns))


def _spread(values: pd.Series, form: str) -> str:
    """Return the least and the largest value in that format, or one value if they read the same."""
    return " to ".join(dict.fromkeys(form.format(end) for end in (values.min(), values.max())))


def _proved(model: str) -> pd.DataFrame:
    """Return a row for each search, on how its trainings towards a proof went."""
    trained = all_seeds("proofs").query("model == @model")
    rows = [
        {
            "Search": SEARCHES[problem],
            "Seeds proved": f"{seeds['holds'].sum()} of {len(seeds)}",
            "Least margin": _spread(seeds["least_margin"], "{:.2f}"),
            "Smallest Δ": _spread(1 / seeds["least_gap"], "1/{:.0f}"),
            "Attempts": ", ".join(seeds["attempts"].astype(str)),
            "Steps": _spread(seeds["steps"], "{:,}"),
        }
        for problem, seeds in trained.groupby("problem")
    ]
    return pd.DataFrame(rows)


def proofs() -> str:
    return markdown(_proved("proved"))


def llama_proofs() -> str:
    # A Llama's rewards are digits, so its Δ is always 1.
    return markdown(_proved("llama").drop(columns="Smallest Δ"))


def shifts() -> str:
    rows = pd.concat([all_seeds("generalisation"), all_seeds("discovery_shifts")])
    medians = rows.groupby(["shift", "model"])[["walk_success", "step_accuracy"]].median()
    table = medians.apply(lambda row: "{:.2f} ({:.3f})".format(*row), axis=1).unstack()
    table = table.loc[SHIFTS, ["paper", "tied", "construction"]]
    return markdown(table.rename(columns=str.capitalize).rename_axis("Shift").reset_index())
