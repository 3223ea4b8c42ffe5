"""The columns that identify a row of each table. Plots run along the last, samples aside."""

KEYS = {
    "attention": ["head", "step", "source"],
    "audit": ["problem", "varied", "factor"],
    "claims": ["claim"],
    "convergence": ["n_train"],
    "game24": ["policy", "puzzle"],
    "generalisation": ["model", "shift", "nodes"],
    "learning": ["n_train"],
    "lemma": ["nodes", "epsilon", "dimension"],
    "roles": ["evidence", "layer", "head", "role"],
    "rollouts": ["training", "n_train"],
    "separation": ["zeta", "depth"],
    "summary": ["table", "row", "column"],
    "sweep": ["lambda_b", "sample"],
    "thoughts": ["lambda_b"],
    "tuning": ["problem", "head", "step"],
    "walks": ["problem", "sample"],
}


SAMPLES = ["puzzle", "sample"]  # keys that a summary or a plot averages over


def keys_of(table: str) -> list[str]:
    """Empty for a table that the workflow does not write."""
    return KEYS.get(table.rpartition("/")[2].removesuffix(".csv").partition("-")[0], [])


def is_interval(column: str) -> bool:
    return column.endswith(("_low", "_high"))
