rule attention_table:
    input:
        **tracked("attention_table"),
    output:
        table=reported("results/{variant}/attention.csv"),
    log:
        "logs/{variant}/attention.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("heads.attention.attention_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule heads_figure:
    input:
        **tracked("heads_figure", attention=rules.attention_table.output.table),
    output:
        png=reported("figures/{variant}/heads.png"),
        pdf=reported("figures/{variant}/heads.pdf"),
    log:
        "logs/{variant}/heads_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("heads.figures.heads_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule step_figure:
    input:
        **tracked("step_figure", attention=rules.attention_table.output.table),
    output:
        png=reported("figures/{variant}/step.png"),
        pdf=reported("figures/{variant}/step.pdf"),
    log:
        "logs/{variant}/step_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("heads.figures.step_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule heads:
    input:
        target(every_run(*rules.heads_figure.output, *rules.step_figure.output)),
    message:
        DONE
