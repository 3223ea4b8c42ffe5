rule toy_part:
    input:
        **tracked("toy_part"),
    output:
        table=update("results/{variant}/seed-{seed}/toy/part-{n_train}.csv"),
        weights=update("results/{variant}/seed-{seed}/toy/part-{n_train}.bin"),
    log:
        "logs/{variant}/seed-{seed}/part-{n_train}.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("toy.part"),
    message:
        WHY
    shell:
        RUN_JOB


rule toy_whole:
    input:
        **tracked("toy_whole", parts=each_size(rules.toy_part.output.table)),
    output:
        table=update("results/{variant}/seed-{seed}/whole.csv"),
    log:
        "logs/{variant}/seed-{seed}/whole.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("toy.whole"),
    message:
        WHY
    shell:
        RUN_JOB


rule toy_picture:
    input:
        **tracked("toy_picture", wholes=each_seed("whole")),
    output:
        png=update("figures/{variant}/picture.png"),
        pdf=update("figures/{variant}/picture.pdf"),
    log:
        "logs/{variant}/picture.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("toy.picture"),
    message:
        WHY
    shell:
        RUN_JOB


rule toy:
    input:
        target(
            # Just one file, so that all else is found through what it rests on.
            every_run(rules.toy_picture.output.png),
        ),
    message:
        DONE
