rule train_model:
    input:
        trees="results/{variant}/seed-{seed}/trees/train-{n_train}.csv",
        test_trees="results/{variant}/seed-{seed}/trees/test.csv",
        dictionary="results/{variant}/seed-{seed}/trees/train-dictionary.csv",
    output:
        weights="results/{variant}/seed-{seed}/models/n-{n_train}.safetensors",
        table="results/{variant}/seed-{seed}/models/n-{n_train}.csv",
        losses="results/{variant}/seed-{seed}/models/losses-{n_train}.csv",
    log:
        "logs/{variant}/seed-{seed}/train-{n_train}.log",
    # The longest job starts first, so that the other cores have work until it ends.
    priority: lambda wildcards: int(wildcards.n_train)
    params:
        **job("train.fit.train_model"),
    shell:
        RUN_JOB


rule learning_table:
    input:
        tables=each_size(rules.train_model.output.table, "train"),
    output:
        table="results/{variant}/seed-{seed}/learning.csv",
    log:
        "logs/{variant}/seed-{seed}/learning.log",
    params:
        **job("gather.stack"),
    shell:
        RUN_JOB


rule losses_table:
    input:
        tables=each_size(rules.train_model.output.losses, "train"),
    output:
        table="results/{variant}/seed-{seed}/losses.csv",
    log:
        "logs/{variant}/seed-{seed}/losses.log",
    params:
        **job("gather.stack"),
    shell:
        RUN_JOB


rule losses_figure:
    input:
        tables=each_seed("losses"),
    output:
        png=reported("figures/{variant}/losses.png"),
        pdf="figures/{variant}/losses.pdf",
    log:
        "logs/{variant}/losses_figure.log",
    params:
        **job("train.figure.losses_figure"),
    shell:
        RUN_JOB


rule train:
    input:
        every_run(rules.learning_table.output.table, *rules.losses_figure.output),
        every_size(rules.train_model.output.weights),
