"""What Snakemake's report shows: the findings, and each result with its title and its settings."""

import csv
from base64 import encodebytes
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath
from typing import Any

from snakemake.io import report

from innersearch.experiments.catalogue import TABLES
from innersearch.experiments.schema import Settings
from innersearch.pipeline.config import Plan
from innersearch.pipeline.planning.freshness import changes_since
from innersearch.tables import provenance
from innersearch.tables.keys import look_up

STATED = Settings().stated_by_the_paper()
TITLE = ".. title: "  # a comment, which begins a caption's file
FORMATS = {".png": "Image", ".pdf": "PDF"}
TABLES_BY_SIZE = ("learning.csv", "losses.csv")
# The sections of the settings on which Figure 1 and the verdicts rest
BEHIND_THE_FINDINGS = ("sweep", "train", "separation", "claims", "sensitivity")
IN_PLAIN_WORDS = {
    "reproduced": "We find what the paper states.",
    "consistent": "We see its trend, but hidden constants leave its size untested.",
    "inconclusive": "This run cannot tell.",
    "underdetermined": "It depends on settings that the paper does not give.",
    "partly": "One part holds, and another does not.",
    "differs": "Our result disagrees with the statement.",
}


def reported_in(plan: Plan, captions: Path, path: str, check: Callable[[str], None]) -> Any:
    """Mark an output as a table or a figure of Snakemake's report.

    A figure takes its title and its caption from the file of its name in `captions`. `check` is
    called with the output's path when a report is about to show it.
    """
    name = PurePath(path).stem
    suffix = PurePath(path).suffix
    if suffix == ".csv":
        kind = "Tables"
        caption = "table.rst"
        labels = {"Table": f"{name}, seed {{seed}}" if "{seed}" in path else name}
    else:
        kind = "Figures"
        caption = f"{name}.rst"
        labels = {"Figure": _title(captions, name), "Format": FORMATS[suffix]}

    def category(wildcards: Any) -> str:
        check(path.format(**wildcards))
        grid = plan.grid_of(wildcards.variant)
        return f"Variant {grid.name if grid else wildcards.variant}"

    def subcategory(wildcards: Any) -> str:
        return f"{kind} of {wildcards.variant}" if plan.grid_of(wildcards.variant) else kind

    return report(path, f"../report/{caption}", category, subcategory, labels=labels)


def _title(captions: Path, figure: str) -> str:
    """Return a figure's title, which is the first line of its caption's file."""
    caption = (captions / f"{figure}.rst").read_text(encoding="utf-8")
    return caption.partition("\n")[0].removeprefix(TITLE)


def tables_shown(outputs: Iterable[str]) -> dict[str, str]:
    """Return a sentence on each table among a job's outputs, by its file's name.

    Snakemake tells a caption its job and not its file, so a job's tables share one caption.
    """
    sentences = {}
    for path in map(PurePath, outputs):
        sentence = look_up(TABLES, path).shows
        if averaged := [name for name, table in TABLES.items() if table.summary == path.stem]:
            sentence += f" It covers {', '.join(f'{name}.csv' for name in averaged)}."
        if path.suffix == ".csv":
            sentences[path.name] = sentence
    return sentences


def findings(plan: Plan, captions: Path) -> dict[str, dict[str, Any]]:
    """Return each variant's Figure 1 and verdicts, for the report's first screen.

    They are shown whatever the target was, but only if they are current.
    """
    found: dict[str, dict[str, Any]] = {}
    for variant in (name for name in plan.variants if not plan.grid_of(name)):
        figure = Path(f"figures/{variant}/figure1.png")
        table = Path(f"results/{variant}/claims.csv")
        found[variant] = {"changed": changed_settings(plan.settings(variant))}
        if _is_current(figure, plan, variant):
            found[variant]["figure"] = encodebytes(figure.read_bytes()).decode()  # in short lines
        if _is_current(table, plan, variant):
            seeds = provenance.read(table)["seeds"]
            claims = [
                {
                    **row,
                    "meaning": IN_PLAIN_WORDS[row["verdict"]],
                    "figures": _figures_behind(row, variant, captions),
                    "tables": _tables_behind(row, variant, plan, seeds),
                }
                for row in _rows(table)
            ]
            found[variant] |= {"claims": claims, "seeds": seeds}
    return found


def changed_settings(settings: Settings) -> list[str]:
    """Describe each setting behind the findings whose value is not that of our reproduction."""
    ours = Settings().model_dump(mode="json")
    given = settings.model_dump(mode="json")
    return [
        f"{section}.{name} = {value} (ours is {ours[section][name]})"
        for section in BEHIND_THE_FINDINGS
        for name, value in given[section].items()
        if value != ours[section][name]
    ]


def _figures_behind(claim: dict[str, str], variant: str, captions: Path) -> dict[str, str]:
    """Return the title of each figure that a row of claims.csv names, by the figure's path."""
    names = claim["figures"].split()
    return {f"figures/{variant}/{name}.png": _title(captions, name) for name in names}


def _tables_behind(
    claim: dict[str, str], variant: str, plan: Plan, seeds: list[int]
) -> dict[str, str]:
    """Return the menu's label of each table that a row of claims.csv names, by the table's path."""
    labels = {}
    for name in claim["tables"].split():
        folder = plan.sensitivity_grid(variant) if name == "first_size" else variant
        for seed in seeds:
            labels[f"results/{folder}/seed-{seed}/{name}.csv"] = f"{name}, seed {seed}"
    return labels


def _is_current(result: Path, plan: Plan, variant: str) -> bool:
    record = provenance.read_checkable(result) if result.is_file() else None
    if not record or provenance.is_edited(result):
        return False
    return not any(changes_since(record, plan.values(variant)))


def _rows(table: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(table.read_text(encoding="utf-8").splitlines()))


def settings_behind(result: Path, inputs: Iterable[str]) -> dict[str, str]:
    """Describe the settings in a result's provenance, as the paper's and as ours."""
    record = provenance.read_checkable(result)
    if not record:
        return {"paper": "not known", "ours": "not known"}
    papers = []
    ours = []
    settings = dict(record["settings"]) | _training_sizes(record, [*map(Path, inputs), result])
    cells = settings.pop(provenance.GRID_CELLS, [])
    axes = cells[0].keys() if cells else []
    for axis in axes:
        values = dict.fromkeys(str(cell[axis]) for cell in cells)
        settings.pop(axis, None)
        ours.append(f"{axis} = {' or '.join(values)}")
    for name, value in settings.items():
        if name not in STATED:
            ours.append(f"{name} = {value}")
        elif value == STATED[name]:
            papers.append(f"{name} = {value}")
        else:
            ours.append(f"{name} = {value} (the paper has {STATED[name]})")
    if record["seeds"]:
        ours.append(f"seeds = {record['seeds']}")
    return {"paper": "; ".join(papers) or "none", "ours": "; ".join(ours) or "none"}


def _training_sizes(record: dict[str, Any], files: list[Path]) -> dict[str, Any]:
    """Return the setting `train.sizes` behind a result, if one of its tables shows the sizes.

    The provenance lacks that setting. It decides which jobs there are, so no job reads it.
    """
    behind = [*record["outputs"].values(), *record["inputs"].get("tables", [])]
    for path in files:
        if path.name in TABLES_BY_SIZE and path.is_file() and provenance.digest(path) in behind:
            return {"train.sizes": sorted({int(row["n_train"]) for row in _rows(path)})}
    return {}
