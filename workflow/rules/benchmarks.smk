rule timings_table:
    input:
        # The stored model, so that timing it does not mean training it.
        weights=INNERSEARCH / "results/reference/seed-0/discovered-dfs.safetensors",
    output:
        table="results/{variant}/benchmarks/timings.csv",
    log:
        "logs/{variant}/timings.log",
    # It uses one thread, and holds the others so that no job disturbs it.
    threads: workflow.cores or 1
    params:
        **job("benchmarks.timings.timings_table"),
    shell:
        RUN_JOB


rule learning_speed_table:
    input:
        weights=rules.timings_table.input.weights,
    output:
        table="results/{variant}/benchmarks/learning_speed.csv",
    log:
        "logs/{variant}/learning_speed.log",
    threads: workflow.cores or 1
    params:
        **job("benchmarks.learning.learning_speed_table"),
    shell:
        RUN_JOB


rule peers_table:
    output:
        table="results/{variant}/benchmarks/peers.csv",
    log:
        "logs/{variant}/peers.log",
    threads: workflow.cores or 1
    params:
        **job("benchmarks.peers.peers_table"),
    shell:
        RUN_JOB


rule radius_table:
    output:
        table="results/{variant}/benchmarks/radius.csv",
    log:
        "logs/{variant}/radius.log",
    params:
        **job("benchmarks.radius.radius_table"),
    shell:
        RUN_JOB


rule benchmarks_figure:
    input:
        timings=rules.timings_table.output.table,
    output:
        png=reported("figures/{variant}/benchmarks.png"),
        pdf="figures/{variant}/benchmarks.pdf",
    log:
        "logs/{variant}/benchmarks_figure.log",
    params:
        **job("benchmarks.figure.benchmarks_figure"),
    shell:
        RUN_JOB


rule radius_figure:
    input:
        radius=rules.radius_table.output.table,
    output:
        png=reported("figures/{variant}/radius.png"),
        pdf="figures/{variant}/radius.pdf",
    log:
        "logs/{variant}/radius_figure.log",
    params:
        **job("benchmarks.figure.radius_figure"),
    shell:
        RUN_JOB


rule benchmarks:
    input:
        every_run(
            *rules.benchmarks_figure.output,
            *rules.radius_figure.output,
            *rules.peers_table.output,
            *rules.learning_speed_table.output,
        ),
