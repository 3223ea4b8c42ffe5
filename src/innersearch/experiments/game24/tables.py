from innersearch.results.keys import Table

TABLES = {
    "game24": Table(
        keys=["policy"],
        sample="puzzle",
        summary="summary-game24",
        magnitudes=["visits"],
        shares={"solved": "sample", "matches_teacher": "sample"},
    ),
}
