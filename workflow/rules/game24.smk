rule game24_table:
    output:
        table=RESULTS + "/game24.csv",
    log:
        LOGS + "/game24.log",
    params:
        **job("experiments.game24", game24="puzzles"),
    shell:
        RUN_MODULE


rule game24_figure:
    input:
        game24=every_table("game24"),
    output:
        png=reported("game24"),
        pdf="figures/{variant}/game24.pdf",
    log:
        "logs/{variant}/game24_figure.log",
    params:
        **job("reports.game24"),
    shell:
        RUN_MODULE


rule game24:
    input:
        every_variant(
            *rules.game24_figure.input,
            *rules.game24_figure.output,
            "results/{variant}/summary-game24.csv",
        ),
