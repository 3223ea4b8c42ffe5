from innersearch.results.keys import Table

TABLES = {
    "separation": Table(
        keys=["zeta", "depth"],
        plotted=["greedy_success", "walk_mean"],
        summary="summary",
        fixed=["trials", "greedy_success_exact", "walk_mean_exact"],
        magnitudes=["walk_mean"],
        shares={"greedy_success": "trials"},
    )
}
