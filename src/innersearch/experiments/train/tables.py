from innersearch.results.keys import Table

# The steps of one tree are not independent, so an accuracy counts as a share of only so many.
STEPS = 200

TABLES = {
    "learning": Table(
        keys=["n_train"],
        plotted=["test_accuracy", "test_mse"],
        summary="summary",
        fixed=["blind_accuracy", "optimiser_steps"],
        magnitudes=["test_mse"],
        shares={"test_accuracy": STEPS, "train_accuracy": STEPS},
    ),
    "losses": Table(keys=["n_train", "step"]),
}
