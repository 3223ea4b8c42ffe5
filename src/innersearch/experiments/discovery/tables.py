from innersearch.results.keys import Table

TABLES = {
    "discovery": Table(
        keys=["problem", "rewards", "children", "nodes"],
        later_keys={"rewards": "uniform"},
        plotted=["walk_success"],
        summary="summary-discovery",
        fixed=["trees", "gap", "sharpening"],
        shares={"walk_success": "trees"},
        ranges={"converged": (0, 1)},
        blanks=["thought_error", "failure_nodes"],
    ),
    "proof_cases": Table(keys=["problem", "case", "part"]),
    "proofs": Table(keys=["problem", "model"], fixed=["nodes", "gap", "coherence"]),
    "discovery_budget": Table(keys=["problem", "model"]),
    "discovery_heads": Table(keys=["problem", "model", "head", "query"]),
    "robustness": Table(keys=["problem", "model", "change", "amount"], plotted=["walk_success"]),
    "discovery_losses": Table(keys=["problem", "step"], plotted=["loss"]),
    "discovery_roles": Table(keys=["problem", "evidence", "head", "role"]),
    "discovery_shifts": Table(
        keys=["model", "shift", "nodes"],
        fixed=["trees"],
        shares={"walk_success": "trees", "step_accuracy": "trees"},
        blanks=["walk_success", "step_accuracy"],
    ),
}
