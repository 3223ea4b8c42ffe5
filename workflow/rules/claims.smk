from innersearch.experiments.section import PROBLEMS


rule walks_table:
    input:
        **tracked("walks_table"),
    output:
        table=reported("results/{variant}/seed-{seed}/walks.csv"),
    log:
        "logs/{variant}/seed-{seed}/walks.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.walks.walks_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule audit_table:
    input:
        **tracked("audit_table"),
    output:
        table=reported("results/{variant}/seed-{seed}/audit.csv"),
    log:
        "logs/{variant}/seed-{seed}/audit.log",
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("claims.audit.audit_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule thoughts_table:
    input:
        **tracked("thoughts_table"),
    output:
        table=reported("results/{variant}/seed-{seed}/thoughts.csv"),
    log:
        "logs/{variant}/seed-{seed}/thoughts.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.walks.thoughts_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule tuning_table:
    input:
        **tracked("tuning_table"),
    output:
        table=reported("results/{variant}/seed-{seed}/tuning.csv"),
    log:
        "logs/{variant}/seed-{seed}/tuning.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.tuning.tuning_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule lemma_table:
    input:
        **tracked("lemma_table"),
    output:
        table=reported("results/{variant}/seed-{seed}/lemma.csv"),
    log:
        "logs/{variant}/seed-{seed}/lemma.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.lemmas.lemma_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule envelope_table:
    input:
        **tracked("envelope_table"),
    output:
        table=reported("results/{variant}/seed-{seed}/envelope.csv"),
    log:
        "logs/{variant}/seed-{seed}/envelope.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.lemmas.envelope_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule noisy_walks_table:
    input:
        **tracked("noisy_walks_table"),
    output:
        table=reported("results/{variant}/seed-{seed}/noisy_walks.csv"),
    log:
        "logs/{variant}/seed-{seed}/noisy_walks.log",
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        **job("claims.noisy_walks.noisy_walks_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule minimiser_row:
    input:
        **tracked("minimiser_row"),
    output:
        table=update("results/{variant}/seed-{seed}/models/minimiser-{problem}-{n_train}.csv"),
        checks=update("results/{variant}/seed-{seed}/models/tree_checks-{problem}-{n_train}.csv"),
    log:
        "logs/{variant}/seed-{seed}/minimiser-{problem}-{n_train}.log",
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        **job("claims.minimisers.minimiser_row"),
    message:
        WHY
    shell:
        RUN_JOB


rule minimisers_table:
    input:
        **tracked(
            "minimisers_table",
            tables=lambda wildcards: expand(
                rules.minimiser_row.output.table,
                problem=PROBLEMS,
                n_train=helpers.settings(wildcards).claims.minimiser_sizes,
                **wildcards,
            ),
        ),
    output:
        table=reported("results/{variant}/seed-{seed}/minimisers.csv"),
    log:
        "logs/{variant}/seed-{seed}/minimisers.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("gather.stack"),
    message:
        WHY
    shell:
        RUN_JOB


rule tree_checks_table:
    input:
        **tracked(
            "tree_checks_table",
            tables=lambda wildcards: expand(
                rules.minimiser_row.output.checks,
                problem=["dfs", "greedy"],  # section 5 leaves Problem III out
                n_train=helpers.settings(wildcards).claims.minimiser_sizes,
                **wildcards,
            ),
        ),
    output:
        table=reported("results/{variant}/seed-{seed}/tree_checks.csv"),
    log:
        "logs/{variant}/seed-{seed}/tree_checks.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("gather.stack"),
    message:
        WHY
    shell:
        RUN_JOB


rule entropy_table:
    input:
        **tracked("entropy_table"),
    output:
        table=reported("results/{variant}/seed-{seed}/entropy.csv"),
    log:
        "logs/{variant}/seed-{seed}/entropy.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.lemmas.entropy_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule thresholds_table:
    input:
        **tracked("thresholds_table", trees="results/{variant}/seed-{seed}/trees/sweep.csv"),
    output:
        table=reported("results/{variant}/seed-{seed}/thresholds.csv"),
    log:
        "logs/{variant}/seed-{seed}/thresholds.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("sweep.measure.thresholds_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule claims_table:
    input:
        **tracked(
            "claims_table",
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
        ),
    output:
        table=reported("results/{variant}/claims.csv"),
    log:
        "logs/{variant}/claims.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.verdicts.claims_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule minimisers_figure:
    input:
        **tracked("minimisers_figure", tables=each_seed("minimisers")),
    output:
        png=reported("figures/{variant}/minimisers.png"),
        pdf=reported("figures/{variant}/minimisers.pdf"),
    log:
        "logs/{variant}/minimisers_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.figures.minimisers_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule failures_figure:
    input:
        **tracked("failures_figure", tables=each_seed("tree_checks")),
    output:
        png=reported("figures/{variant}/failures.png"),
        pdf=reported("figures/{variant}/failures.pdf"),
    log:
        "logs/{variant}/failures_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.figures.failures_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule theorems_figure:
    input:
        **tracked("theorems_figure", tables=each_seed("audit")),
    output:
        png=reported("figures/{variant}/theorems.png"),
        pdf=reported("figures/{variant}/theorems.pdf"),
    log:
        "logs/{variant}/theorems_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.figures.theorems_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule thoughts_figure:
    input:
        **tracked("thoughts_figure", tables=each_seed("thoughts")),
    output:
        png=reported("figures/{variant}/thoughts.png"),
        pdf=reported("figures/{variant}/thoughts.pdf"),
    log:
        "logs/{variant}/thoughts_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.figures.thoughts_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule tuning_figure:
    input:
        **tracked("tuning_figure", tables=each_seed("tuning")),
    output:
        png=reported("figures/{variant}/tuning.png"),
        pdf=reported("figures/{variant}/tuning.pdf"),
    log:
        "logs/{variant}/tuning_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.figures.tuning_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule noisy_walks_figure:
    input:
        **tracked("noisy_walks_figure", tables=each_seed("noisy_walks", "separation")),
    output:
        png=reported("figures/{variant}/noisy_walks.png"),
        pdf=reported("figures/{variant}/noisy_walks.pdf"),
    log:
        "logs/{variant}/noisy_walks_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("claims.figures.noisy_walks_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule claims:
    input:
        target(
            every_run(
                *rules.claims_table.output,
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
        ),
    message:
        DONE
