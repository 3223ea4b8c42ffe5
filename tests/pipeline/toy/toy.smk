rule toy_part:
    output:
        table="results/{variant}/seed-{seed}/toy/part-{n_train}.csv",
        weights="results/{variant}/seed-{seed}/toy/part-{n_train}.bin",
    log:
        "logs/{variant}/seed-{seed}/part-{n_train}.log",
    params:
        **job("toy.part"),
    shell:
        RUN_JOB


rule toy_whole:
    input:
        parts=each_size(rules.toy_part.output.table, "train"),
    output:
        table="results/{variant}/seed-{seed}/whole.csv",
    log:
        "logs/{variant}/seed-{seed}/whole.log",
    params:
        **job("toy.whole"),
    shell:
        RUN_JOB


rule toy_picture:
    input:
        wholes=each_seed("whole"),
    output:
        png="figures/{variant}/picture.png",
        pdf="figures/{variant}/picture.pdf",
    log:
        "logs/{variant}/picture.log",
    params:
        **job("toy.picture"),
    shell:
        RUN_JOB


rule toy:
    input:
        # Just one file, so that all else is found through what it rests on.
        every_run(rules.toy_picture.output.png),
