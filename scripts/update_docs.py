"""Rewrite the generated parts of the README and the docs, from the reference."""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable
from tempfile import TemporaryDirectory

import learning_tables
import networkx as nx
import pandas as pd
import verdict_tables
from doc_numbers import numbers
from doc_tables import REFERENCE, ROOT, markdown

from innersearch.experiments.benchmarks.figure import EVALUATORS
from innersearch.experiments.catalogue import TABLES
from innersearch.pipeline.verify import PARTS
from innersearch.plumbing.files import write_whole
from innersearch.tables.across_seeds import compare_across_seeds
from innersearch.tables.seed_samples import read_samples

BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
NUMBER = re.compile(r"(<!--(\w+)-->).*?(<!--/-->)")


def noticed() -> str:
    """Return the table of the least changes that a run of one seed could detect.

    Against one seed, those limits follow from the reference's own spread.
    """
    tables = {name: TABLES[name] for name in PARTS}
    reference = read_samples(REFERENCE, tables)
    one = read_samples(REFERENCE / "seed-0", tables)
    cells = pd.DataFrame(compare_across_seeds(reference, [one], tables)[0]["cells"])
    cells["N"] = cells["row"].str.removeprefix("n_train=")
    names = {"test_accuracy": "Test accuracy, a change of", "test_mse": "Test MSE, a factor of"}
    rows = {
        name: cells[cells["column"] == column].set_index("N")["detectable"].map("{:.2g}".format)
        for column, name in names.items()
    }
    return markdown(pd.DataFrame(rows).T.rename_axis("N").reset_index())


def timings() -> str:
    """Return the table of each evaluator's time and memory on its largest tree."""
    table = pd.read_csv(REFERENCE / "benchmarks/timings.csv")
    table = table[table["nodes"] == table.groupby("evaluator")["nodes"].transform("max")]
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
    """Return the table of our engine beside the other runtimes, on the largest tree."""
    table = pd.read_csv(REFERENCE / "benchmarks/peers.csv").query("nodes == nodes.max()")
    columns = {
        "Runtime": table["runtime"].replace("engine", "Our engine"),
        "Nodes": table["nodes"],
        "Seconds": table["seconds"].map("{:.3g}".format),
        "Times ours": table["times_ours"].map("{:.1f}".format),
        "Exact": table["exact"].map({1: "yes", 0: "no"}),
    }
    return markdown(pd.DataFrame(columns))


def stages() -> str:
    """Return a Mermaid chart of which stage reads which, without arrows that follow from others."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "snakemake", "everything", "--directory", folder]
        dot = subprocess.check_output(
            [*command, "--rulegraph"], cwd=ROOT, text=True, stderr=subprocess.DEVNULL
        )
    stage_of = {
        rule: path.stem
        for path in ROOT.glob("workflow/rules/*.smk")
        for rule in re.findall(r"^rule (\w+):", path.read_text(encoding="utf-8"), re.MULTILINE)
        if rule not in (path.stem, "summary_table")  # a target, and a rule that all stages share
    }
    names = re.findall(r'(\d+)\[label = "(\w+)"', dot)
    nodes = {number: stage_of[rule] for number, rule in names if rule in stage_of}
    graph = nx.empty_graph(nodes.values(), nx.DiGraph)
    for first, second in re.findall(r"(\d+) -> (\d+)", dot):
        if first in nodes and second in nodes and nodes[first] != nodes[second]:
            graph.add_edge(nodes[first], nodes[second])
    arrows = [f"{first} --> {second}" for first, second in nx.transitive_reduction(graph).edges]
    lines = [f"    {line}\n" for line in (*sorted(arrows), *sorted(nx.isolates(graph)))]
    return f"```mermaid\nflowchart LR\n{''.join(lines)}```\n"


GENERATORS: dict[str, Callable[[], str]] = {
    "verdict_summary": verdict_tables.summary,
    "verdicts": verdict_tables.verdicts,
    "noticed": noticed,
    "timings": timings,
    "peers": peers,
    "discovery": learning_tables.discovery,
    "learning_speed": learning_tables.learning_speed,
    "proofs": learning_tables.proofs,
    "llama_proofs": learning_tables.llama_proofs,
    "shifts": learning_tables.shifts,
    "stages": stages,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only list the stale pages")
    options = parser.parse_args()
    stale = False
    values = numbers()
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
        old = page.read_text(encoding="utf-8")
        new = BLOCK.sub(lambda block: block[1] + GENERATORS[block[2]]() + block[3], old)
        new = NUMBER.sub(lambda span: span[1] + values[span[2]] + span[3], new)
        if new != old:
            stale = True
            print(page.relative_to(ROOT))
            if not options.check:
                write_whole(page, new)
    return int(stale and options.check)


if __name__ == "__main__":
    sys.exit(main())
