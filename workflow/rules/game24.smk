rule game24_table:
    input:
        **tracked("game24_table"),
    output:
        table=reported("results/{variant}/seed-{seed}/game24.csv"),
    log:
        "logs/{variant}/seed-{seed}/game24.log",
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("game24.hands.game24_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule game24_figure:
    input:
        **tracked("game24_figure", tables=each_seed("game24")),
    output:
        png=reported("figures/{variant}/game24.png"),
        pdf=reported("figures/{variant}/game24.pdf"),
    log:
        "logs/{variant}/game24_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("game24.figure.game24_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule game24:
    input:
        target(
            every_run(
                *rules.game24_figure.output,
                "results/{variant}/summary-game24.csv",
            ),
        ),
    message:
        DONE
