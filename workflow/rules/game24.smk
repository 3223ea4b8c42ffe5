rule game24_table:
    output:
        table="results/{variant}/seed-{seed}/game24.csv",
    log:
        "logs/{variant}/seed-{seed}/game24.log",
    params:
        **job("game24.hands.game24_table"),
    shell:
        RUN_JOB


rule game24_figure:
    input:
        tables=each_seed("game24"),
    output:
        png=reported("figures/{variant}/game24.png"),
        pdf="figures/{variant}/game24.pdf",
    log:
        "logs/{variant}/game24_figure.log",
    params:
        **job("game24.figure.game24_figure"),
    shell:
        RUN_JOB


rule game24:
    input:
        every_run(
            *rules.game24_figure.output,
            "results/{variant}/summary-game24.csv",
        ),
