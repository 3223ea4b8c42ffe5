"""The tables of every stage, for `diff`, the summaries and the report."""

import math

from innersearch.tables.keys import Table

# The steps of one tree are not independent, so an accuracy counts as a share of only so many.
STEPS = 200

TABLES = {
    "sweep": Table(
        keys=["lambda_b"],
        shows="The constructed controller's error before rounding, and whether its walk is right, "
        "at each score radius.",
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
        shows="The accuracy and the mean squared error of Figure 1's trained controller, for each "
        "number of training trees.",
        plotted=["test_accuracy", "test_mse"],
        summary="summary",
        fixed=["blind_accuracy", "optimiser_steps"],
        magnitudes=["test_mse"],
        shares={"test_accuracy": STEPS, "train_accuracy": STEPS},
    ),
    "losses": Table(
        keys=["n_train", "step"], shows="The training loss of Figure 1's models at each step."
    ),
    "separation": Table(
        keys=["zeta", "depth"],
        shows="How often greedy search reaches the goal, and how many visits depth-first search "
        "takes, on Appendix E's simulated trees.",
        plotted=["greedy_success", "walk_mean"],
        summary="summary",
        fixed=["trials", "greedy_success_exact", "walk_mean_exact"],
        magnitudes=["walk_mean"],
        shares={"greedy_success": "trials"},
    ),
    "summary": Table(
        keys=["table", "row", "column"],
        shows="Each measure's mean over the seeds, with Student's 95% interval if there are "
        "several.",
    ),
    "audit": Table(
        keys=["problem", "varied", "factor"],
        shows="The constructions' widths and norms beside what Theorems 3.1 to 3.3 allow, as one "
        "bound at a time grows.",
        fixed=["token_width", "ffn_width", "value_norm", "score_norm", "ffn_norm", "ffn_gain"],
    ),
    "claims": Table(
        keys=["claim"],
        shows="The verdict on each claim of the paper, with what was measured, the criterion and "
        "the names of the evidence.",
    ),
    "entropy": Table(
        keys=["layers"],
        shows="The losses of two models with fixed norms at each depth, by which Lemma C.2 is "
        "judged.",
    ),
    "first_size": Table(
        keys=["train.optimiser", "train.passes", "train.layers", "train.dimension"],
        shows="The accuracy and the mean squared error at the paper's smallest number of training "
        "trees, in each cell of the sensitivity grid.",
    ),
    "thresholds": Table(
        keys=["sample"],
        shows="The least score radius that recovers the walk, for trees of Figure 1 that have a "
        "dictionary each.",
    ),
    "tree_checks": Table(
        keys=["problem", "n_train", "set", "steps"],
        shows="Each trained model's failing trees and its control risk, by which Theorem 5.1 is "
        "judged.",
    ),
    "envelope": Table(
        keys=["problem", "model"],
        shows="The output's norm and the loss of each model and walk, beside the bounds of Lemma "
        "C.1.",
        sample="sample",
    ),
    "minimisers": Table(
        keys=["problem", "n_train"],
        shows="The risk of the models that stand in for empirical minimisers, for each problem "
        "and number of training trees.",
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
        shows="The constructed controllers' walks on Appendix E's trees, beside those of the "
        "simulation.",
        summary="summary-claims",
        fixed=["trials", "greedy_as_simulated", "dfs_as_simulated"],
        magnitudes=["walk_mean"],
        shares={"greedy_success": "trials"},
    ),
    "lemma": Table(
        keys=["nodes", "epsilon", "dimension"],
        shows="The share of random dictionaries that fit, at the dimension of Lemma A.1 and at "
        "half of it.",
        summary="summary-claims",
        fixed=["trials"],
        shares={"success": "trials"},
    ),
    "thoughts": Table(
        keys=["lambda_b"],
        shows="The error on a thought at each score radius, by which Theorem 3.3 is judged.",
        plotted=["thought_error"],
        summary="summary-claims",
        fixed=["tail", "bound", "risk_bound"],
        magnitudes=["thought_error", "risk"],
        ranges={"discrete_exact": (0, 1), "closed_loop_exact": (0, 1)},
        later_columns=["risk", "risk_bound"],
    ),
    "tuning": Table(
        keys=["problem", "head", "step"],
        shows="Each head's temperature and loss during gradient descent, beside the bounds of "
        "Proposition B.18.",
    ),
    "walks": Table(
        keys=["problem"],
        shows="Whether the constructions' closed-loop walks on irregular trees are exact.",
        sample="sample",
        summary="summary-claims",
        shares={"exact": "sample", "exact_projected": "sample"},
    ),
    "attention": Table(
        keys=["head", "step", "source"],
        shows="The attention of each head of the paper's controller to each token, at every step "
        "on a small tree.",
    ),
    "game24": Table(
        keys=["policy"],
        shows="Whether greedy and depth-first search solve the puzzles of the Game of 24.",
        sample="puzzle",
        summary="summary-game24",
        magnitudes=["visits"],
        shares={"solved": "sample", "matches_teacher": "sample"},
    ),
    "generalisation": Table(
        keys=["model", "shift", "nodes"],
        shows="How well each controller walks on trees that differ from its training trees.",
        plotted=["walk_success"],
        summary="summary-generalisation",
        fixed=["trees"],
        shares={"walk_success": "trees", "step_accuracy": "trees"},
        blanks=["walk_success", "step_accuracy"],  # where a model cannot take so large a tree
    ),
    "llamas": Table(
        keys=["model", "nodes"],
        shows="The share of exact walks, and the kinds of mistake, of each Llama on the same "
        "prompts.",
        plotted=["exact", "steps_right"],
        fixed=["trees"],
        shares={"exact": "trees", "steps_right": "trees"},
    ),
    "stock_rates": Table(
        keys=["run", "rate"],
        shows="The stock Llama's validation loss with each learning rate that was tried, and "
        "after its whole training.",
    ),
    "stock_losses": Table(
        keys=["step"], shows="The stock Llama's loss during training.", plotted=["loss"]
    ),
    "reward_curves": Table(
        keys=["step"],
        shows="The share of exact walks while a language model learns from reward alone.",
        plotted=["exact"],
    ),
    "discovery": Table(
        keys=["problem", "rewards", "children", "nodes"],
        shows="The share of exact walks of each problem's trained model, on each set of unseen "
        "trees.",
        later_keys={"rewards": "uniform"},
        plotted=["walk_success"],
        summary="summary-discovery",
        fixed=["trees", "gap", "sharpening"],
        shares={"walk_success": "trees"},
        ranges={"converged": (0, 1)},
        blanks=["thought_error", "failure_nodes"],
    ),
    "proof_cases": Table(
        keys=["problem", "case", "part"],
        shows="The margin that a proof finds in each of its cases, beside the margin that it "
        "needs.",
    ),
    "proofs": Table(
        keys=["problem", "model"],
        shows="Whether each model is proved right, and on which trees.",
        fixed=["nodes", "gap", "coherence"],
    ),
    "discovery_budget": Table(
        keys=["problem", "model"],
        shows="The widths and norms of each trained model, beside the construction's and the "
        "theorem's.",
    ),
    "discovery_heads": Table(
        keys=["problem", "model", "head", "query"],
        shows="What each head reads at each kind of token, and whether the walk needs it there.",
    ),
    "robustness": Table(
        keys=["problem", "model", "change", "amount"],
        shows="The share of exact walks when a model's weights get noise, or are rounded to fewer "
        "bits.",
        plotted=["walk_success"],
    ),
    "discovery_losses": Table(
        keys=["problem", "step"],
        shows="The training loss of each problem's model, in each of its attempts.",
        plotted=["loss"],
    ),
    "discovery_shifts": Table(
        keys=["model", "shift", "nodes"],
        shows="How well the trained model of depth-first search walks on trees that differ from "
        "its training trees.",
        fixed=["trees"],
        shares={"walk_success": "trees", "step_accuracy": "trees"},
        blanks=["walk_success", "step_accuracy"],
    ),
    # A grid's keys are its axes, and `diff` leaves the benchmarks out, so these five name no keys.
    "grid": Table(
        keys=[],
        shows="Each measure's mean over the seeds in every cell of the grid, with Student's 95% "
        "interval if there are several seeds.",
    ),
    "timings": Table(
        keys=[],
        shows="The time and the peak memory of a whole walk, for each evaluator and size of tree.",
    ),
    "learning_speed": Table(
        keys=[],
        shows="The time of a training step and of an evaluation, beside the plain way to do the "
        "same work.",
    ),
    "peers": Table(
        keys=[],
        shows="The time of the compiled Llama's walk in our engine, in transformers and in "
        "llama.cpp.",
    ),
    "radius": Table(
        keys=[],
        shows="The smallest score radius at which the construction is exact, for each size of "
        "tree.",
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
