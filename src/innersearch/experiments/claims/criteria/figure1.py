"""What the paper says of its Figure 1."""

import pandas as pd

from innersearch.experiments.claims.criteria import paper
from innersearch.experiments.claims.criteria.claim import Claim, Finding, Tables, at_most, course

NEAR = 0.05  # in accuracy, to a value that the paper quotes
ZERO_PREDICTORS_MSE = 1 / 2  # a little over (2d + 1) / (4d + 6), in our convention
# The paper's own MSE falls 20-fold. Unlike the MSE itself, that does not depend on its scale.
PAPERS_FALL = paper.TEST_MSE[16] / paper.TEST_MSE[1024]
LEAST_FALL = PAPERS_FALL / 2


def _holds_from(holds: pd.Series) -> float | None:
    """Return the smallest Λ_B from which a condition holds at every larger one, if there is one."""
    start = None
    for radius, is_true in holds.sort_index(ascending=False).items():
        if not is_true:
            break
        start = radius
    return start


def left(tables: Tables) -> Finding:
    """Judge the left panel: as Λ_B grows, the error falls and every trajectory is recovered."""
    sweep = tables["sweep"]
    means = sweep.groupby("lambda_b")[["error", "bound", "recovered", "exact"]].mean()
    recovered = _holds_from((means["error"] < 0.5) & (means["recovered"] == 1))
    if recovered is None:
        measured = "Not every trajectory is recovered at the largest Λ_B."
        if means["bound"].iloc[-1] >= 0.5:
            return "inconclusive", f"{measured} The bound does not promise it there either."
        return "differs", measured
    measured = f"From Λ_B = {recovered:g} on, the error is under 1/2 and rounding recovers all."
    if (exact := _holds_from(means["exact"] == 1)) is not None:
        measured += f" The model's own last FFN is exact from {exact:g} on."
    if len(found := tables["thresholds"]["threshold"].dropna()):
        least, most = f"{found.min():.1f}", f"{found.max():.1f}"
        start = least if least == most else f"{least} to {most}"
        measured += f" With {len(found)} other dictionaries, recovery starts at Λ_B = {start}."
    if not at_most(sweep["error"], sweep["bound"]).all():
        return "partly", f"{measured} The error exceeds the bound somewhere."
    if not means["error"].iloc[-1] < means["error"].iloc[0]:
        return "inconclusive", f"{measured} These radii do not show the error falling."
    return "reproduced", f"{measured} The bound lies above the error."


def right(tables: Tables) -> Finding:
    """Judge the right panel: as N grows, the accuracy rises and the MSE falls as quoted."""
    means = tables["learning"].groupby("n_train").mean(numeric_only=True)
    quoted = pd.Series(paper.TEST_ACCURACY)
    if not quoted.index.isin(means.index).all():
        return "inconclusive", (
            f"Accuracy {course(means['test_accuracy'], '.2f')}. "
            "The paper speaks of N = 16 and N = 1,024, and this run lacks one of them."
        )
    means = means.loc[quoted.index]
    accuracy = means["test_accuracy"]
    error = means["test_mse"]
    fall = float(f"{error.iloc[0] / error.iloc[-1]:.2g}")  # to two significant digits
    change = f"a {fall:,.10g}-fold fall" if fall > 1 else "no fall"
    measured = (
        f"Accuracy {course(accuracy, '.2f')}. The MSE {course(error, '.2g')}, {change} where the "
        f"paper's is {PAPERS_FALL:.0f}-fold."
    )
    uses_rewards = accuracy.iloc[-1] > max(accuracy.iloc[0], means["blind_accuracy"].iloc[-1])
    falls = error.iloc[0] >= LEAST_FALL * error.iloc[-1]
    if not (uses_rewards and falls and (error < ZERO_PREDICTORS_MSE).all()):
        return "differs", measured
    missed = quoted.index[~at_most((accuracy - quoted).abs(), NEAR)]
    if list(missed) == [quoted.index[0]] and "first_size" in tables:
        rows = tables["first_size"]
        by_setting = rows.groupby(list(rows.filter(like="train.")))["test_accuracy"].mean()
        measured += (
            f" Over {len(by_setting)} choices of settings that the paper does not give, the "
            f"accuracy at N = {missed[0]} runs from "
            f"{by_setting.min():.2f} to {by_setting.max():.2f}."
        )
        if by_setting.min() <= quoted.iloc[0] <= by_setting.max():
            return "underdetermined", measured
    if len(missed):
        sizes = " and ".join(map(str, missed))
        return "partly", f"{measured} The trend holds, but not the quoted accuracy at N = {sizes}."
    return "reproduced", measured


PANELS = [
    Claim(
        "Figure 1 left",
        "As Λ_B grows the error falls below 1/2, and every trajectory is recovered.",
        "The mean error falls. From some Λ_B to the largest, it is under 1/2 and every sample is "
        "recovered. If the error ever exceeds the bound, the verdict is partly.",
        "Our construction on {sweep_tree}, with this run's d and ε. The samples of rewards share "
        "that tree and one dictionary, so they are not independent cases.",
        left,
        tables=["sweep", "thresholds"],
        figures=["figure1"],
    ),
    Claim(
        "Figure 1 right",
        "From N = 16 to 1024, accuracy rises from 0.60 to 1.00 and the MSE falls 20-fold.",
        "Accuracy rises above what is possible without the rewards. The MSE is under that of "
        f"always answering zero, and falls at least {LEAST_FALL:.0f}-fold. Unless both quoted "
        f"accuracies are met within {NEAR}, the verdict is partly. It is underdetermined if only "
        "that at N = 16 is missed, and lies in the range that the sensitivity grid gives.",
        "Training with random rewards on {training_tree}, with this run's architecture, optimiser "
        "and training length, which the paper leaves open.",
        right,
        tables=["learning", "first_size"],
        figures=["figure1"],
    ),
]
