"""The tables of every stage, for `diff` and the summaries."""

import math

from innersearch.tables.keys import Table

# The steps of one tree are not independent, so an accuracy counts as a share of only so many.
STEPS = 200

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
    ),
    "learning": Table(
        keys=["n_train"],
        plotted=["test_accuracy", "test_mse"],
        summary="summary",
        fixed=["blind_accuracy", "optimiser_steps"],
        magnitudes=["test_mse"],
        shares={"test_accuracy": STEPS, "train_accuracy": STEPS},
    ),
    "losses": Table(keys=["n_train", "step"]),
    "separation": Table(
        keys=["zeta", "depth"],
        plotted=["greedy_success", "walk_mean"],
        summary="summary",
        fixed=["trials", "greedy_success_exact", "walk_mean_exact"],
        magnitudes=["walk_mean"],
        shares={"greedy_success": "trials"},
    ),
    "summary": Table(keys=["table", "row", "column"]),
    "audit": Table(
        keys=["problem", "varied", "factor"],
        fixed=["token_width", "ffn_width", "value_norm", "score_norm", "ffn_norm", "ffn_gain"],
    ),
    "claims": Table(keys=["claim"]),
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
    "attention": Table(keys=["head", "step", "source"]),
    "game24": Table(
        keys=["policy"],
        sample="puzzle",
        summary="summary-game24",
        magnitudes=["visits"],
        shares={"solved": "sample", "matches_teacher": "sample"},
    ),
    "generalisation": Table(
        keys=["model", "shift", "nodes"],
        plotted=["walk_success"],
        summary="summary-generalisation",
        fixed=["trees"],
        shares={"walk_success": "trees", "step_accuracy": "trees"},
        blanks=["walk_success", "step_accuracy"],  # where a model cannot take so large a tree
    ),
    "llamas": Table(
        keys=["model", "nodes"],
        plotted=["exact", "steps_right"],
        fixed=["trees"],
        shares={"exact": "trees", "steps_right": "trees"},
    ),
    "stock_rates": Table(keys=["run", "rate"]),
    "stock_losses": Table(keys=["step"], plotted=["loss"]),
    "reward_curves": Table(keys=["step"], plotted=["exact"]),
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
    "discovery_shifts": Table(
        keys=["model", "shift", "nodes"],
        fixed=["trees"],
        shares={"walk_success": "trees", "step_accuracy": "trees"},
        blanks=["walk_success", "step_accuracy"],
    ),
    # No job writes these four, but `diff` reads those of earlier releases.
    "discovery_roles": Table(keys=["problem", "evidence", "head", "role"]),
    "roles": Table(keys=["evidence", "layer", "head", "role"]),
    "convergence": Table(
        keys=["n_train"],
        plotted=["test_accuracy"],
        fixed=["optimiser_steps"],
        magnitudes=["test_mse"],
        shares={"test_accuracy": STEPS, "train_accuracy": STEPS},
    ),
    "rollouts": Table(
        keys=["training", "n_train"],
        plotted=["walk_success"],
        magnitudes=["risk", "control_risk"],
        shares={"walk_success": "trees"},
        ranges={"success_bound": (-math.inf, 1)},
        later_columns=["trees"],
    ),
}
