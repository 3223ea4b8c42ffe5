rule figure1_figure:
    input:
        **tracked("figure1_figure", tables=each_seed("sweep", "learning")),
    output:
        png=reported("figures/{variant}/figure1.png"),
        pdf=reported("figures/{variant}/figure1.pdf"),
    log:
        "logs/{variant}/figure1.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("figures.figure1.figure1"),
    message:
        WHY
    shell:
        RUN_JOB


rule figure1:
    input:
        target(every_run(*rules.figure1_figure.output)),
    message:
        DONE


rule figures:
    input:
        target(
            every_run(
                *rules.figure1_figure.output,
                "figures/{variant}/separation.png",
                "figures/{variant}/separation.pdf",
            ),
        ),
    message:
        DONE
