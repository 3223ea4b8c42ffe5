# The longest training should start at once, so what it waits for goes before all else.
FIRST = 10**9


rule sweep_trees:
    input:
        **tracked("sweep_trees"),
    output:
        trees=update("results/{variant}/seed-{seed}/trees/sweep.csv"),
    log:
        "logs/{variant}/seed-{seed}/sweep_trees.log",
    priority: FIRST
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("trees.draw.sweep_trees"),
    message:
        WHY
    shell:
        RUN_JOB


rule sweep_dictionary:
    input:
        **tracked("sweep_dictionary"),
    output:
        dictionary=update("results/{variant}/seed-{seed}/trees/sweep-dictionary.csv"),
    log:
        "logs/{variant}/seed-{seed}/sweep_dictionary.log",
    priority: FIRST
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("trees.draw.sweep_dictionary"),
    message:
        WHY
    shell:
        RUN_JOB


rule test_trees:
    input:
        **tracked("test_trees"),
    output:
        trees=update("results/{variant}/seed-{seed}/trees/test.csv"),
    log:
        "logs/{variant}/seed-{seed}/test_trees.log",
    priority: FIRST
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("trees.draw.test_trees"),
    message:
        WHY
    shell:
        RUN_JOB


rule training_trees:
    input:
        **tracked("training_trees", held_out=rules.test_trees.output.trees),
    output:
        trees=update("results/{variant}/seed-{seed}/trees/train-{n_train}.csv"),
    log:
        "logs/{variant}/seed-{seed}/training_trees-{n_train}.log",
    priority: FIRST
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("trees.draw.training_trees"),
    message:
        WHY
    shell:
        RUN_JOB


rule training_dictionary:
    input:
        **tracked("training_dictionary"),
    output:
        dictionary=update("results/{variant}/seed-{seed}/trees/train-dictionary.csv"),
    log:
        "logs/{variant}/seed-{seed}/training_dictionary.log",
    priority: FIRST
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("trees.draw.training_dictionary"),
    message:
        WHY
    shell:
        RUN_JOB


rule trees:
    input:
        target(
            every_run(
                *rules.sweep_trees.output,
                *rules.sweep_dictionary.output,
                *rules.test_trees.output,
                *rules.training_dictionary.output,
            ),
            every_size(rules.training_trees.output.trees),
        ),
    message:
        DONE
