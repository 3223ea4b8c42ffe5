"""The learning curve at convergence beside the fixed-pass one, and Theorem 5.1."""

from pathlib import Path

from innersearch.pipeline.job import run_job
from innersearch.reports import style
from innersearch.tables import read_seeds

LOOKS = {
    "converged": {"color": style.BLUE, "marker": "o", "label": "Converged, masked"},
    "fixed-pass": {"color": style.RED, "marker": "s", "label": "Fixed passes, unmasked"},
}


def main(
    convergence: list[Path], learning: list[Path], rollouts: list[Path], png: Path, pdf: Path
) -> None:
    curves = {"converged": read_seeds(convergence), "fixed-pass": read_seeds(learning)}
    walked = read_seeds(rollouts)
    with style.drawing(png, pdf, height=3.2) as figure:
        steps, walks = figure.subplots(1, 2)
        for training, looks in LOOKS.items():
            faint = {"color": looks["color"], "linewidth": 1}
            style.curve(steps, curves[training], "n_train", "test_accuracy", **looks)
            style.curve(steps, curves[training], "n_train", "train_accuracy", ls=":", **faint)
            rows = walked[walked["training"] == training]
            style.curve(walks, rows, "n_train", "walk_success", **looks)
            rows = rows.assign(success_bound=rows["success_bound"].clip(lower=0))
            style.curve(walks, rows, "n_train", "success_bound", ls="--", **faint)
        blind = curves["fixed-pass"]["blind_accuracy"].mean()
        steps.axhline(blind, color="0.3", linestyle="-.", linewidth=1, label="Reward-blind")
        steps.plot([], color="0.3", linestyle=":", label="On training trees")
        walks.plot([], color="0.3", linestyle="--", label="Theorem 5.1's bound")
        steps.set(title="(a) Steps, teacher-forced", ylabel="Step accuracy")
        walks.set(title="(b) Whole walks, in closed loop", ylabel="Share of exact walks")
        for axes in (steps, walks):
            axes.set_xlabel("Training trees $N$")
            style.doubling_x(axes, walked["n_train"])
            style.legend_below(axes)
        style.footnote(figure, f"Held-out trees. Bands: {style.spread_note(walked)}.")


if __name__ == "__main__":
    run_job(main)
