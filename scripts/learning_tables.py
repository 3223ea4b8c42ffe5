"""The generated tables on trained models."""

import pandas as pd
from doc_tables import BUDGET, REFERENCE, markdown, three_digits

from innersearch.claims.learning import NUMERALS
from innersearch.results.tables import read_seeds

NAMES = NUMERALS | {"best-first": "Best-first"}
SHIFTS = ["none", "node ids", "dictionary", "shapes", "rewards", "children", "children, 64 nodes"]


def _all_seeds(name: str) -> pd.DataFrame:
    return read_seeds(sorted(REFERENCE.glob(f"seed-*/{name}.csv")))


def _shares_by_seed(rows: pd.DataFrame, keys: dict[str, str]) -> pd.DataFrame:
    shares = rows.pivot(index=list(keys), columns="seed", values="walk_success")
    shares = shares.add_prefix("Seed ").assign(Median=shares.median(axis=1)).map("{:.2f}".format)
    return shares.rename_axis(list(keys.values())).reset_index()


def minimisers() -> str:
    rows = pd.read_csv(REFERENCE / "seed-0/minimisers.csv").replace({"problem": NUMERALS})
    measures = {
        "Median risk": ("risk", "median"),
        "Worst risk": ("risk", "max"),
        "Median training risk": ("train_risk", "median"),
        "Worst training risk": ("train_risk", "max"),
        "Worst share of exact walks": ("walk_success", "min"),
        "Starts": ("starts", "sum"),
    }
    parts = {
        problem: own.groupby("n_train").agg(**measures).T.dropna()
        for problem, own in rows.groupby("problem")
    }
    table = pd.concat(parts, names=["Problem", "N"]).map("{:.3g}".format)
    return markdown(table.reset_index())


def discovery() -> str:
    rows = _all_seeds("discovery").replace({"problem": NAMES})
    keys = {
        "problem": "Problem",
        "rewards": "Rewards",
        "children": "Most children",
        "nodes": "Nodes",
        "trees": "Trees",
    }
    return markdown(_shares_by_seed(rows, keys))


def restarts() -> str:
    rows = _all_seeds("discovery").replace({"problem": NAMES}).query("rewards == 'extreme'")

    def cell(row: pd.Series) -> str:
        ending = "" if row["converged"] else ", not converged"
        return f"{row['attempts']}: {row['steps']:,} ({row['lost_steps']:,}){ending}"

    table = rows.assign(cell=rows.apply(cell, axis=1))
    table = table.pivot(index="problem", columns="seed", values="cell").add_prefix("Seed ")
    return markdown(table.rename_axis("Problem").reset_index())


def failures() -> str:
    rows = _all_seeds("discovery").replace({"problem": NAMES}).query("rewards == 'extreme'")
    table = rows.pivot(index="problem", columns="seed", values="failure_nodes").add_prefix("Seed ")
    table = table.map("{:.0f} nodes".format, na_action="ignore").astype(object).fillna("none")
    return markdown(table.rename_axis("Problem").reset_index())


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


def proofs() -> str:
    rows = _all_seeds("proofs").query("model == 'proved' or seed == 0")
    rows = rows.sort_values(["problem", "model", "seed"], ascending=[False, True, True])
    is_trained = rows["model"] == "proved"
    columns = {
        "Problem": rows["problem"].map(NUMERALS),
        "Model": rows["seed"].map("Seed {}".format).where(is_trained, "Construction"),
        "Proved": rows["holds"].map({1: "yes", 0: "no"}),
        "Least margin": rows["least_margin"].map("{:.2f}".format),
        "Smallest Δ": (1 / rows["least_gap"]).map("1/{:.0f}".format).where(rows["holds"] == 1, ""),
        "Attempts": rows["attempts"].astype(str).where(is_trained, ""),
        "Steps": rows["steps"].map("{:,}".format).where(is_trained, ""),
    }
    return markdown(pd.DataFrame(columns))


def proof_cases() -> str:
    cases = pd.read_csv(REFERENCE / "seed-0/proof_cases.csv").query("problem == 'dfs'")
    columns = {
        "Case": cases["case"].str.capitalize(),
        "Part": cases["part"],
        "What it reads or writes": cases["what"],
        "Margin": cases["margin"].map(three_digits),
    }
    return markdown(pd.DataFrame(columns))


def learned_budget() -> str:
    rows = pd.read_csv(REFERENCE / "seed-0/discovery_budget.csv").replace({"problem": NUMERALS})
    norms = BUDGET | {"ffn_gain_reached": "c_ffn"}
    rows["model"] = rows["model"].str.capitalize()
    table = rows.set_index(["problem", "model"])[list(norms)].rename(columns=norms).sort_index()
    return markdown(table.map(three_digits).rename_axis(["Problem", "Model"]).reset_index())


def larger_trees() -> str:
    rows = _all_seeds("generalisation").query(
        "model == 'general' and shift.str.startswith('nodes')"
    )
    table = _shares_by_seed(rows, {"shift": "Most children", "nodes": "Nodes", "trees": "Trees"})
    table["Most children"] = table["Most children"].str.extract(r"(\d+)").fillna("4")
    return markdown(table)


def shifts() -> str:
    rows = pd.concat([_all_seeds("generalisation"), _all_seeds("discovery_shifts")])
    medians = rows.groupby(["shift", "model"])[["walk_success", "step_accuracy"]].median()
    table = medians.apply(lambda row: "{:.2f} ({:.3f})".format(*row), axis=1).unstack()
    table = table.loc[SHIFTS, ["paper", "ordinary", "general", "tied", "construction"]]
    return markdown(table.rename(columns=str.capitalize).rename_axis("Shift").reset_index())
