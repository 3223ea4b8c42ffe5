"""Rewrite the generated parts of the README and the docs.

With --reference, first copy the tables and figures of the `paper` variant into the reference.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

import learning_tables
import pandas as pd
from doc_tables import BUDGET, REFERENCE, ROOT, markdown, three_digits
from settings_page import settings_table

from innersearch import BestFirst, Controller, Dfs, Policy
from innersearch.claims import paper
from innersearch.experiments.benchmarks.figure import EVALUATORS
from innersearch.experiments.catalogue import TABLES
from innersearch.experiments.schema import Settings
from innersearch.pipeline.selection import Selection
from innersearch.pipeline.verify import PARTS
from innersearch.plumbing.files import write_whole
from innersearch.results import provenance
from innersearch.results.across_seeds import compare_across_seeds
from innersearch.results.seed_samples import read_samples
from innersearch.results.tables import read_seeds

BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def claims(*columns: str) -> str:
    table = pd.read_csv(REFERENCE / "claims.csv")[list(columns)]
    return markdown(table.rename(columns=str.capitalize))


def convergence() -> str:
    walks = pd.read_csv(REFERENCE / "seed-0/rollouts.csv").query("training == 'converged'")
    table = pd.read_csv(REFERENCE / "seed-0/convergence.csv").merge(walks, on="n_train")
    names = {
        "train_accuracy": "Training accuracy",
        "test_accuracy": "Test accuracy",
        "walk_success": "Exact walks",
        "control_risk": "Control risk",
    }
    rows = table.set_index("n_train")[list(names)].rename(columns=names).map("{:.3g}".format).T
    return markdown(rows.rename_axis("N").reset_index())


def learning() -> str:
    by_size = read_seeds(sorted(REFERENCE.glob("seed-*/learning.csv"))).groupby("n_train")
    rows = {
        "Test accuracy, mean of the seeds": by_size["test_accuracy"].mean().map("{:.3f}".format),
        "Lowest seed": by_size["test_accuracy"].min().map("{:.3f}".format),
        "Highest seed": by_size["test_accuracy"].max().map("{:.3f}".format),
        "Training accuracy, mean": by_size["train_accuracy"].mean().map("{:.3f}".format),
        "The paper's test accuracy": pd.Series(paper.TEST_ACCURACY).map("{:.2f}".format),
    }
    return markdown(pd.DataFrame(rows).fillna("").T.rename_axis("N").reset_index())


def noticed() -> str:
    """Against one seed, the limits follow from the reference's own spread."""
    tables = {name: TABLES[name] for name in PARTS}
    reference, one = read_samples(REFERENCE, tables), read_samples(REFERENCE / "seed-0", tables)
    cells = pd.DataFrame(compare_across_seeds(reference, [one], tables)[0]["cells"])
    cells["N"] = cells["row"].str.removeprefix("n_train=")
    names = {"test_accuracy": "Test accuracy, a change of", "test_mse": "Test MSE, a factor of"}
    rows = {
        name: cells[cells["column"] == column].set_index("N")["detectable"].map("{:.2g}".format)
        for column, name in names.items()
    }
    return markdown(pd.DataFrame(rows).T.rename_axis("N").reset_index())


def sweep() -> str:
    by_radius = pd.read_csv(REFERENCE / "seed-0/sweep.csv").groupby("lambda_b")
    rows = {
        "Mean error": by_radius["error"].mean().map("{:.3g}".format),
        "Bound": by_radius["bound"].mean().map("{:.3g}".format),
        "Recovered, of 30": by_radius["recovered"].sum(),
        "Exact, of 30": by_radius["exact"].sum(),
    }
    table = pd.DataFrame(rows).loc[[16, 20, 24.5, 25, 30, 31, 40, 60]].rename("{:g}".format)
    return markdown(table.T.rename_axis("Λ_B").reset_index())


def budget() -> str:
    audit = pd.read_csv(REFERENCE / "seed-0/audit.csv", index_col="dimension").query(
        "varied == 'd'"
    )
    shallow, deep = (audit[audit["problem"] == name] for name in ("implicit", "implicit, deep"))
    rows = {
        "c_ffn, from below": shallow["ffn_gain_reached"],
        "c_ffn, from above": shallow["ffn_gain"],
        "Λ_ffn with one hidden layer": shallow["ffn_norm"],
        "Λ_ffn with deep FFNs": deep["ffn_norm"],
        "Their depth L_ffn": deep["ffn_depth"],
    }
    return markdown(pd.DataFrame(rows).map("{:.3g}".format).T.rename_axis("d").reset_index())


def best_first() -> str:
    bounds: dict[str, Any] = {"nodes": 100, "dimension": 64, "reward_bound": 50, "reward_gap": 1}
    policies: dict[str, Policy] = {"Best-first": BestFirst(**bounds), "DFS": Dfs(**bounds)}
    rows = {name: Controller(policy).budget()._asdict() for name, policy in policies.items()}
    table = pd.DataFrame(rows).T[list(BUDGET)].rename(columns=BUDGET).map(three_digits)
    return markdown(table.rename_axis("Policy").reset_index())


def timings() -> str:
    table = pd.read_csv(REFERENCE / "benchmarks/timings.csv")
    columns = {
        "Work": table["evaluator"].map(EVALUATORS | {"explore": "`explore`"}),
        "Nodes": table["nodes"].map("{:,}".format),
        "Seconds": table["seconds"].map("{:.3g}".format),
        "Units": table["units"].map(lambda u: f"{u:.3g}" if u > 0.1 else f"1/{1 / u:,.0f}"),
        "Peak MB": table["peak_mb"].map("{:.0f}".format),
        "Step / read": (table["step_seconds"] / table["read_seconds"]).map("{:.1f}".format),
        "Exact": table["exact"].map({1: "yes", 0: "no"}),
    }
    return markdown(pd.DataFrame(columns).replace("nan", ""))


def peers() -> str:
    table = pd.read_csv(REFERENCE / "benchmarks/peers.csv")
    columns = {
        "Runtime": table["runtime"].replace("engine", "Our engine"),
        "Nodes": table["nodes"],
        "Seconds": table["seconds"].map("{:.3g}".format),
        "Times ours": table["times_ours"].map("{:.1f}".format),
        "Exact": table["exact"].map({1: "yes", 0: "no"}),
    }
    return markdown(pd.DataFrame(columns))


def game24() -> str:
    by_policy = pd.read_csv(REFERENCE / "seed-0/game24.csv").groupby("policy")
    columns = {
        "Solved": by_policy["solved"].agg(lambda solved: f"{solved.sum()} of {len(solved)}"),
        "Median visits": by_policy["visits"].median().map("{:,.0f}".format),
        "Most visits": by_policy["visits"].max().map("{:,}".format),
    }
    return markdown(pd.DataFrame(columns).rename_axis("Policy").reset_index())


def settings() -> str:
    sections = {"Top level": Selection(), **dict(Settings())}
    parts = []
    for name, section in sections.items():
        table = markdown(settings_table(type(section)))
        parts.append(f"## {name}\n\n{section.__doc__}\n\n{table}")
    return "\n".join(parts)


def rules() -> str:
    """The rule graph, without the targets that only gather files."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "snakemake", "everything", "--directory", folder]
        dot = subprocess.check_output(
            [*command, "--rulegraph"], cwd=ROOT, text=True, stderr=subprocess.DEVNULL
        )
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    edges = sorted((names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", dot))
    lines = [f"    {a} --> {b}\n" for a, b in edges if b != "everything"]
    return f"```mermaid\nflowchart LR\n{''.join(lines)}```\n"


GENERATORS: dict[str, Callable[[], str]] = {
    "verdicts": lambda: claims("claim", "paper", "measured", "verdict"),
    "criteria": lambda: claims("claim", "criterion", "covers"),
    "convergence": convergence,
    "learning": learning,
    "noticed": noticed,
    "sweep": sweep,
    "budget": budget,
    "timings": timings,
    "game24": game24,
    "peers": peers,
    "best_first": best_first,
    "minimisers": learning_tables.minimisers,
    "discovery": learning_tables.discovery,
    "restarts": learning_tables.restarts,
    "failures": learning_tables.failures,
    "learning_speed": learning_tables.learning_speed,
    "proofs": learning_tables.proofs,
    "proof_cases": learning_tables.proof_cases,
    "learned_budget": learning_tables.learned_budget,
    "larger_trees": learning_tables.larger_trees,
    "shifts": learning_tables.shifts,
    "settings": settings,
    "rules": rules,
}


def copy_reference() -> None:
    patterns = ["*.csv", "seed-*/*.csv", "benchmarks/*.csv"]
    patterns += ["seed-0/general.safetensors", "seed-0/discovered-*.safetensors"]
    patterns += ["seed-0/proved-*.safetensors"]
    results = [path for each in patterns for path in (ROOT / "results/paper").glob(each)]
    results += ROOT.glob("figures/paper/*.png")
    results += [ROOT / "results/sensitivity/grid.csv", ROOT / "figures/sensitivity/sensitivity.png"]
    results += ROOT.glob("results/sensitivity/seed-*/first_size.csv")
    origins = [path.with_suffix(provenance.SUFFIX) for path in results]
    for path in (*results, *origins):
        kind, _, *inner = path.relative_to(ROOT).parts
        write_whole(ROOT.joinpath(kind, "reference", *inner), path.read_bytes())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", action="store_true")
    parser.add_argument("--check", action="store_true", help="only list the stale pages")
    options = parser.parse_args()
    if options.reference:
        copy_reference()
    stale = False
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
        old = page.read_text(encoding="utf-8")
        new = BLOCK.sub(lambda block: block[1] + GENERATORS[block[2]]() + block[3], old)
        if new != old:
            stale = True
            print(page.relative_to(ROOT))
            if not options.check:
                write_whole(page, new)
    return int(stale and options.check)


if __name__ == "__main__":
    sys.exit(main())
