rule attention_table:
    output:
        table="results/{variant}/attention.csv",
    log:
        "logs/{variant}/attention.log",
    params:
        **job("heads.attention.attention_table"),
    shell:
        RUN_JOB


rule heads_figure:
    input:
        attention=rules.attention_table.output.table,
    output:
        png=reported("figures/{variant}/heads.png"),
        pdf="figures/{variant}/heads.pdf",
    log:
        "logs/{variant}/heads_figure.log",
    params:
        **job("heads.figure.heads_figure"),
    shell:
        RUN_JOB


rule step_figure:
    input:
        attention=rules.attention_table.output.table,
    output:
        png=reported("figures/{variant}/step.png"),
        pdf="figures/{variant}/step.pdf",
    log:
        "logs/{variant}/step_figure.log",
    params:
        **job("heads.step_figure.step_figure"),
    shell:
        RUN_JOB


rule heads:
    input:
        every_run(*rules.heads_figure.output, *rules.step_figure.output),
