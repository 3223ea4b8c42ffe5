from innersearch.results.keys import Table

TABLES = {
    "separation": Table(
        keys=["zeta", "depth"], plotted=["greedy_success", "walk_mean"], summary="summary"
    ),
}
