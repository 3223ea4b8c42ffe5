rule separation_table:
    output:
        table="results/{variant}/seed-{seed}/separation.csv",
    log:
        "logs/{variant}/seed-{seed}/separation.log",
    priority: 300  # as the sweep's
    params:
        **job("separation.simulate.separation_table"),
    shell:
        RUN_JOB


rule separation_figure:
    input:
        tables=each_seed("separation"),
    output:
        png=reported("figures/{variant}/separation.png"),
        pdf="figures/{variant}/separation.pdf",
    log:
        "logs/{variant}/separation_figure.log",
    params:
        **job("separation.figure.separation_figure"),
    shell:
        RUN_JOB


rule separation:
    input:
        every_run(rules.separation_table.output.table),
