"""What Snakemake's report shows beside the figures: the verdicts, and each figure's settings."""

from pathlib import Path, PurePath
from typing import Any

from snakemake.io import report

from innersearch.experiments.schema import Settings
from innersearch.pipeline.config import Plan
from innersearch.tables import provenance


def reported(path: str) -> Any:
    """A figure that the report shows, with the caption of its name from workflow/report/."""
    name = PurePath(path).stem
    return report(
        path, caption=f"../report/{name}.rst", category="{variant}", labels={"figure": name}
    )


def claims_tables(plan: Plan) -> dict[str, str]:
    """For the overview. The verdicts are shown wherever they exist, whatever the target."""
    tables = {variant: Path("results", variant, "claims.csv") for variant in plan.variants}
    return {name: str(path.resolve()) if path.exists() else "" for name, path in tables.items()}


def settings_behind(figure: Path) -> str:
    """As reStructuredText, from the figure's own provenance."""
    record = provenance.read_checkable(figure)
    if not record:
        return "This figure has no provenance, so its settings are not known."
    stated = Settings().stated_by_the_paper()
    papers, ours = [], []
    settings = dict(record["settings"])
    cells = settings.pop(provenance.GRID_CELLS, [])
    for axis in cells[0] if cells else []:
        values = dict.fromkeys(str(cell[axis]) for cell in cells)
        ours.append(f"``{axis} = {' or '.join(values)}``")
    for name, value in settings.items():
        if name not in stated:
            ours.append(f"``{name} = {value}``")
        elif value == stated[name]:
            papers.append(f"``{name} = {value}``")
        else:
            ours.append(f"``{name} = {value}`` (the paper has {stated[name]})")
    if record["seeds"]:
        ours.append(f"``seeds = {record['seeds']}``")
    groups = {"Settings that the paper states": papers, "Settings that we chose": ours}
    paragraphs = [f"**{title}:** {', '.join(items)}." for title, items in groups.items() if items]
    return "\n\n".join(paragraphs) or "No setting affects this figure."
