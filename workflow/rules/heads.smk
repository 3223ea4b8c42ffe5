rule attention_table:
    output:
        table="results/{variant}/attention.csv",
    log:
        "logs/{variant}/attention.log",
    params:
        **job("experiments.attention"),
    shell:
        RUN_MODULE


rule heads_figure:
    input:
        attention=rules.attention_table.output.table,
    output:
        png=reported("heads"),
        pdf="figures/{variant}/heads.pdf",
    log:
        "logs/{variant}/heads_figure.log",
    params:
        **job("reports.heads"),
    shell:
        RUN_MODULE


rule heads:
    input:
        every_variant(*rules.heads_figure.input, *rules.heads_figure.output),
