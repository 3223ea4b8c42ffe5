rule figure1:
    input:
        sweep=every_table("sweep"),
        learning=every_table("learning"),
    output:
        png=reported("figure1"),
        pdf="figures/{variant}/figure1.pdf",
    log:
        "logs/{variant}/figure1.log",
    params:
        **job("reports.figure1"),
    shell:
        RUN_MODULE


rule separation_figure:
    input:
        separation=every_table("separation"),
    output:
        png=reported("separation"),
        pdf="figures/{variant}/separation.pdf",
    log:
        "logs/{variant}/separation_figure.log",
    params:
        **job("reports.separation"),
    shell:
        RUN_MODULE


rule figures:
    input:
        every_variant(*rules.figure1.output, *rules.separation_figure.output),
