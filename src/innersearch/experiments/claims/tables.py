import math

from innersearch.experiments.train.tables import STEPS
from innersearch.results.keys import Table

TABLES = {
    "audit": Table(
        keys=["problem", "varied", "factor"],
        fixed=["token_width", "ffn_width", "value_norm", "score_norm", "ffn_norm", "ffn_gain"],
    ),
    "claims": Table(keys=["claim"]),
    "convergence": Table(
        keys=["n_train"],
        plotted=["test_accuracy"],
        summary="summary-claims",
        fixed=["optimiser_steps"],
        magnitudes=["test_mse"],
        shares={"test_accuracy": STEPS, "train_accuracy": STEPS},
    ),
    "entropy": Table(keys=["layers"]),
    "first_size": Table(
        keys=["train.optimiser", "train.passes", "train.layers", "train.dimension"]
    ),
    "thresholds": Table(keys=["sample"]),
    "tree_checks": Table(keys=["problem", "n_train", "set", "steps"]),
    "envelope": Table(keys=["problem", "model"], sample="sample"),
    "minimisers": Table(
        keys=["problem", "n_train"],
        sample="set",
        later_keys={"set": 0},
        plotted=["risk"],
        summary="summary-claims",
        fixed=["trees", "risk_rate"],
        magnitudes=["risk", "control_risk"],
        shares={"walk_success": "sample"},
        ranges={"success_bound": (-math.inf, 1), "unseen_weight": (0, 1)},
        blanks=["walk_success", "success_bound"],  # section 5 leaves Problem III out
    ),
    "noisy_walks": Table(
        keys=["tree", "zeta", "depth"],
        summary="summary-claims",
        fixed=["trials", "greedy_as_simulated", "dfs_as_simulated"],
        magnitudes=["walk_mean"],
        shares={"greedy_success": "trials"},
    ),
    "lemma": Table(
        keys=["nodes", "epsilon", "dimension"],
        summary="summary-claims",
        fixed=["trials"],
        shares={"success": "trials"},
    ),
    "rollouts": Table(
        keys=["training", "n_train"],
        plotted=["walk_success"],
        summary="summary-claims",
        magnitudes=["risk", "control_risk"],
        shares={"walk_success": "trees"},
        ranges={"success_bound": (-math.inf, 1)},
        later_columns=["trees"],
    ),
    "thoughts": Table(
        keys=["lambda_b"],
        plotted=["thought_error"],
        summary="summary-claims",
        fixed=["tail", "bound", "risk_bound"],
        magnitudes=["thought_error", "risk"],
        ranges={"discrete_exact": (0, 1), "closed_loop_exact": (0, 1)},
        later_columns=["risk", "risk_bound"],
    ),
    "tuning": Table(keys=["problem", "head", "step"]),
    "walks": Table(
        keys=["problem"],
        sample="sample",
        summary="summary-claims",
        shares={"exact": "sample", "exact_projected": "sample"},
    ),
}
