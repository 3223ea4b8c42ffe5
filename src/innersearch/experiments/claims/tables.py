from innersearch.results.keys import Table

TABLES = {
    "audit": Table(keys=["problem", "varied", "factor"]),
    "claims": Table(keys=["claim"]),
    "convergence": Table(keys=["n_train"], plotted=["test_accuracy"], summary="summary-claims"),
    "envelope": Table(keys=["problem", "model"], sample="sample"),
    "noisy_walks": Table(keys=["tree", "zeta", "depth"], summary="summary-claims"),
    "lemma": Table(keys=["nodes", "epsilon", "dimension"], summary="summary-claims"),
    "rollouts": Table(
        keys=["training", "n_train"], plotted=["walk_success"], summary="summary-claims"
    ),
    "thoughts": Table(keys=["lambda_b"], plotted=["thought_error"], summary="summary-claims"),
    "tuning": Table(keys=["problem", "head", "step"]),
    "walks": Table(keys=["problem"], sample="sample", summary="summary-claims"),
}
