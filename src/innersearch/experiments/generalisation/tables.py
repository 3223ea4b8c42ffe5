from innersearch.results.keys import Table

TABLES = {
    "generalisation": Table(
        keys=["model", "shift", "nodes"],
        plotted=["walk_success"],
        summary="summary-generalisation",
        fixed=["trees"],
        shares={"walk_success": "trees", "step_accuracy": "trees"},
        blanks=["walk_success", "step_accuracy"],  # where a model cannot take so large a tree
    ),
    "roles": Table(keys=["evidence", "layer", "head", "role"]),
}
