rule separation_table:
    input:
        **tracked("separation_table"),
    output:
        table=reported("results/{variant}/seed-{seed}/separation.csv"),
    log:
        "logs/{variant}/seed-{seed}/separation.log",
    priority: 300  # as the sweep's
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("separation.simulate.separation_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule separation_figure:
    input:
        **tracked("separation_figure", tables=each_seed("separation")),
    output:
        png=reported("figures/{variant}/separation.png"),
        pdf=reported("figures/{variant}/separation.pdf"),
    log:
        "logs/{variant}/separation_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("separation.figure.separation_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule separation:
    input:
        target(every_run(rules.separation_table.output.table)),
    message:
        DONE
