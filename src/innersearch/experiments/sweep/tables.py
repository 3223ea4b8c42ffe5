from innersearch.results.keys import Table

TABLES = {
    "sweep": Table(
        keys=["lambda_b"],
        sample="sample",
        plotted=["error", "recovered", "exact"],
        summary="summary",
        fixed=["bound"],
        magnitudes=["error"],
        shares={"recovered": "sample", "exact": "sample"},
        later_columns=["exact"],
    )
}
