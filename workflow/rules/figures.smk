rule figure1:
    input:
        tables=each_seed("sweep", "learning"),
    output:
        png=reported("figures/{variant}/figure1.png"),
        pdf="figures/{variant}/figure1.pdf",
    log:
        "logs/{variant}/figure1.log",
    params:
        **job("figures.figure1.figure1"),
    shell:
        RUN_JOB


rule figures:
    input:
        every_run(
            *rules.figure1.output,
            "figures/{variant}/separation.png",
            "figures/{variant}/separation.pdf",
        ),
