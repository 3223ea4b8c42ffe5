rule train_model:
    input:
        **tracked(
            "train_model",
            trees="results/{variant}/seed-{seed}/trees/train-{n_train}.csv",
            test_trees="results/{variant}/seed-{seed}/trees/test.csv",
            dictionary="results/{variant}/seed-{seed}/trees/train-dictionary.csv",
        ),
    output:
        weights=update("results/{variant}/seed-{seed}/models/n-{n_train}.safetensors"),
        table=update("results/{variant}/seed-{seed}/models/n-{n_train}.csv"),
        losses=update("results/{variant}/seed-{seed}/models/losses-{n_train}.csv"),
    log:
        "logs/{variant}/seed-{seed}/train-{n_train}.log",
    # Among equals, Snakemake starts the job with the largest input, which is the longest.
    priority: 300
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("train.fit.train_model"),
    message:
        WHY
    shell:
        RUN_JOB


rule learning_table:
    input:
        **tracked("learning_table", tables=each_size(rules.train_model.output.table)),
    output:
        table=reported("results/{variant}/seed-{seed}/learning.csv"),
    log:
        "logs/{variant}/seed-{seed}/learning.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("gather.stack"),
    message:
        WHY
    shell:
        RUN_JOB


rule losses_table:
    input:
        **tracked("losses_table", tables=each_size(rules.train_model.output.losses)),
    output:
        table=reported("results/{variant}/seed-{seed}/losses.csv"),
    log:
        "logs/{variant}/seed-{seed}/losses.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("gather.stack"),
    message:
        WHY
    shell:
        RUN_JOB


rule losses_figure:
    input:
        **tracked("losses_figure", tables=each_seed("losses")),
    output:
        png=reported("figures/{variant}/losses.png"),
        pdf=reported("figures/{variant}/losses.pdf"),
    log:
        "logs/{variant}/losses_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("train.figure.losses_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule train:
    input:
        target(
            every_run(rules.learning_table.output.table, *rules.losses_figure.output),
            every_size(rules.train_model.output.weights),
        ),
    message:
        DONE
