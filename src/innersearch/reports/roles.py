"""The general controller's heads beside the construction's roles."""

from pathlib import Path

from innersearch.pipeline.job import run_job
from innersearch.reports import style
from innersearch.tables import read_seeds

ROLES = ["next sibling", "own edge", "visited", "last visited", "forward", "backtrack", "route"]
EVIDENCE = {
    "attention": ("Blues", "Attention on the role's sources"),
    "ablation": ("Oranges", "Steps that fail without the head"),
}
SEEDS_SHOWN = 3  # heads differ between seeds, so they cannot be averaged


def main(roles: list[Path], png: Path, pdf: Path) -> None:
    table = read_seeds(roles[:SEEDS_SHOWN])
    table["name"] = table["layer"].astype(str) + "." + table["head"].astype(str)
    with style.drawing(png, pdf, height=4.4) as figure:
        panels = figure.subplots(
            2, table["seed"].nunique(), squeeze=False, sharey="row", height_ratios=[7, 4]
        )
        for row, (evidence, (colours, meaning)) in zip(panels, EVIDENCE.items(), strict=True):
            rows = table[table["evidence"] == evidence]
            top = 1 if evidence == "attention" else max(rows["value"].max(), 0.01)
            for axes, (seed, values) in zip(row, rows.groupby("seed"), strict=True):
                grid = values.pivot(index="role", columns="name", values="value")
                grid = grid.loc[[role for role in ROLES if role in grid.index]]
                image = axes.imshow(grid, cmap=colours, vmin=0, vmax=top, aspect="auto")
                axes.set_xticks(range(grid.shape[1]), grid.columns, rotation=90)
                axes.set_yticks(range(len(grid)), grid.index)
                if evidence == "attention":
                    axes.set_title(f"Seed {seed}")
                else:
                    axes.set_xlabel("Layer.head")
            figure.colorbar(image, ax=row, pad=0.02).set_label(meaning.replace(" the ", "\nthe "))


if __name__ == "__main__":
    run_job(main)
