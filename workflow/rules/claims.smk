from innersearch.experiments.section import PROBLEMS


rule walks_table:
    output:
        table="results/{variant}/seed-{seed}/walks.csv",
    log:
        "logs/{variant}/seed-{seed}/walks.log",
    params:
        **job("claims.constructions.walks.walks_table"),
    shell:
        RUN_JOB


rule audit_table:
    output:
        table="results/{variant}/seed-{seed}/audit.csv",
    log:
        "logs/{variant}/seed-{seed}/audit.log",
    params:
        **job("claims.constructions.audit.audit_table"),
    shell:
        RUN_JOB


rule thoughts_table:
    output:
        table="results/{variant}/seed-{seed}/thoughts.csv",
    log:
        "logs/{variant}/seed-{seed}/thoughts.log",
    params:
        **job("claims.constructions.thoughts.thoughts_table"),
    shell:
        RUN_JOB


rule tuning_table:
    output:
        table="results/{variant}/seed-{seed}/tuning.csv",
    log:
        "logs/{variant}/seed-{seed}/tuning.log",
    params:
        **job("claims.constructions.tuning.tuning_table"),
    shell:
        RUN_JOB


rule lemma_table:
    output:
        table="results/{variant}/seed-{seed}/lemma.csv",
    log:
        "logs/{variant}/seed-{seed}/lemma.log",
    params:
        **job("claims.constructions.lemma.lemma_table"),
    shell:
        RUN_JOB


rule envelope_table:
    output:
        table="results/{variant}/seed-{seed}/envelope.csv",
    log:
        "logs/{variant}/seed-{seed}/envelope.log",
    params:
        **job("claims.constructions.envelope.envelope_table"),
    shell:
        RUN_JOB


rule noisy_walks_table:
    output:
        table="results/{variant}/seed-{seed}/noisy_walks.csv",
    log:
        "logs/{variant}/seed-{seed}/noisy_walks.log",
    params:
        **job("claims.separation.walks.noisy_walks_table"),
    shell:
        RUN_JOB


rule converge_model:
    input:
        trees="results/{variant}/seed-{seed}/trees/train-{n_train}.csv",
        test_trees="results/{variant}/seed-{seed}/trees/test.csv",
        dictionary="results/{variant}/seed-{seed}/trees/train-dictionary.csv",
    output:
        weights="results/{variant}/seed-{seed}/models/converged-{n_train}.safetensors",
        table="results/{variant}/seed-{seed}/models/converged-{n_train}.csv",
    log:
        "logs/{variant}/seed-{seed}/converge-{n_train}.log",
    params:
        **job("claims.learning.converge.converge_model"),
    shell:
        RUN_JOB


rule convergence_table:
    input:
        tables=each_size(rules.converge_model.output.table, "claims"),
    output:
        table="results/{variant}/seed-{seed}/convergence.csv",
    log:
        "logs/{variant}/seed-{seed}/convergence.log",
    params:
        **job("gather.stack"),
    shell:
        RUN_JOB


rule rollouts_table:
    input:
        converged=each_size(rules.converge_model.output.weights, "claims"),
        fixed_pass=each_size(
            "results/{variant}/seed-{seed}/models/n-{n_train}.safetensors", "train"
        ),
        test_trees="results/{variant}/seed-{seed}/trees/test.csv",
        dictionary="results/{variant}/seed-{seed}/trees/train-dictionary.csv",
    output:
        table="results/{variant}/seed-{seed}/rollouts.csv",
    log:
        "logs/{variant}/seed-{seed}/rollouts.log",
    params:
        **job("claims.learning.rollouts.rollouts_table"),
    shell:
        RUN_JOB


rule minimiser_row:
    output:
        table="results/{variant}/seed-{seed}/models/minimiser-{problem}-{n_train}.csv",
        checks="results/{variant}/seed-{seed}/models/tree_checks-{problem}-{n_train}.csv",
    log:
        "logs/{variant}/seed-{seed}/minimiser-{problem}-{n_train}.log",
    params:
        **job("claims.learning.minimisers.minimiser_row"),
    shell:
        RUN_JOB


rule minimisers_table:
    input:
        tables=lambda wildcards: expand(
            rules.minimiser_row.output.table,
            problem=PROBLEMS,
            n_train=helpers.settings(wildcards).claims.minimiser_sizes,
            **wildcards,
        ),
    output:
        table="results/{variant}/seed-{seed}/minimisers.csv",
    log:
        "logs/{variant}/seed-{seed}/minimisers.log",
    params:
        **job("gather.stack"),
    shell:
        RUN_JOB


rule tree_checks_table:
    input:
        tables=lambda wildcards: expand(
            rules.minimiser_row.output.checks,
            problem=["dfs", "greedy"],  # section 5 leaves Problem III out
            n_train=helpers.settings(wildcards).claims.minimiser_sizes,
            **wildcards,
        ),
    output:
        table="results/{variant}/seed-{seed}/tree_checks.csv",
    log:
        "logs/{variant}/seed-{seed}/tree_checks.log",
    params:
        **job("gather.stack"),
    shell:
        RUN_JOB


rule entropy_table:
    output:
        table="results/{variant}/seed-{seed}/entropy.csv",
    log:
        "logs/{variant}/seed-{seed}/entropy.log",
    params:
        **job("claims.constructions.entropy.entropy_table"),
    shell:
        RUN_JOB


rule thresholds_table:
    input:
        trees="results/{variant}/seed-{seed}/trees/sweep.csv",
    output:
        table="results/{variant}/seed-{seed}/thresholds.csv",
    log:
        "logs/{variant}/seed-{seed}/thresholds.log",
    params:
        **job("sweep.thresholds.thresholds_table"),
    shell:
        RUN_JOB


rule claims_table:
    input:
        tables=each_seed(
            "audit",
            "learning",
            "envelope",
            "lemma",
            "noisy_walks",
            "entropy",
            "minimisers",
            "thresholds",
            "tree_checks",
            "separation",
            "sweep",
            "thoughts",
            "tuning",
            "walks",
        ),
        first_size=helpers.first_size_tables,
    output:
        table="results/{variant}/claims.csv",
    log:
        "logs/{variant}/claims.log",
    params:
        **job("claims.judge.claims_table"),
    shell:
        RUN_JOB


rule convergence_figure:
    input:
        tables=each_seed("convergence", "learning", "rollouts"),
    output:
        png=reported("figures/{variant}/convergence.png"),
        pdf="figures/{variant}/convergence.pdf",
    log:
        "logs/{variant}/convergence_figure.log",
    params:
        **job("claims.learning.figure.convergence_figure"),
    shell:
        RUN_JOB


rule minimisers_figure:
    input:
        tables=each_seed("minimisers"),
    output:
        png=reported("figures/{variant}/minimisers.png"),
        pdf="figures/{variant}/minimisers.pdf",
    log:
        "logs/{variant}/minimisers_figure.log",
    params:
        **job("claims.learning.figure.minimisers_figure"),
    shell:
        RUN_JOB


rule failures_figure:
    input:
        tables=each_seed("tree_checks"),
    output:
        png=reported("figures/{variant}/failures.png"),
        pdf="figures/{variant}/failures.pdf",
    log:
        "logs/{variant}/failures_figure.log",
    params:
        **job("claims.learning.figure.failures_figure"),
    shell:
        RUN_JOB


rule theorems_figure:
    input:
        tables=each_seed("audit"),
    output:
        png=reported("figures/{variant}/theorems.png"),
        pdf="figures/{variant}/theorems.pdf",
    log:
        "logs/{variant}/theorems_figure.log",
    params:
        **job("claims.constructions.figure.theorems_figure"),
    shell:
        RUN_JOB


rule thoughts_figure:
    input:
        tables=each_seed("thoughts"),
    output:
        png=reported("figures/{variant}/thoughts.png"),
        pdf="figures/{variant}/thoughts.pdf",
    log:
        "logs/{variant}/thoughts_figure.log",
    params:
        **job("claims.constructions.figure.thoughts_figure"),
    shell:
        RUN_JOB


rule tuning_figure:
    input:
        tables=each_seed("tuning"),
    output:
        png=reported("figures/{variant}/tuning.png"),
        pdf="figures/{variant}/tuning.pdf",
    log:
        "logs/{variant}/tuning_figure.log",
    params:
        **job("claims.constructions.figure.tuning_figure"),
    shell:
        RUN_JOB


rule noisy_walks_figure:
    input:
        tables=each_seed("noisy_walks", "separation"),
    output:
        png=reported("figures/{variant}/noisy_walks.png"),
        pdf="figures/{variant}/noisy_walks.pdf",
    log:
        "logs/{variant}/noisy_walks_figure.log",
    params:
        **job("claims.separation.figure.noisy_walks_figure"),
    shell:
        RUN_JOB


rule claims:
    input:
        every_run(
            *rules.claims_table.output,
            *rules.convergence_figure.output,
            *rules.minimisers_figure.output,
            *rules.failures_figure.output,
            *rules.theorems_figure.output,
            *rules.thoughts_figure.output,
            *rules.tuning_figure.output,
            *rules.noisy_walks_figure.output,
            "results/{variant}/summary-claims.csv",
            "figures/{variant}/figure1.png",
            "figures/{variant}/separation.png",
        ),
