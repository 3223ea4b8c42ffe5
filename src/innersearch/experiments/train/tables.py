from innersearch.results.keys import Table

TABLES = {
    "learning": Table(keys=["n_train"], plotted=["test_accuracy", "test_mse"], summary="summary"),
}
