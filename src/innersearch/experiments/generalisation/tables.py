from innersearch.results.keys import Table

TABLES = {
    "generalisation": Table(
        keys=["model", "shift", "nodes"], plotted=["walk_success"], summary="summary-generalisation"
    ),
    "roles": Table(keys=["evidence", "layer", "head", "role"]),
}
