# The stored model, so that timing it does not mean training it.
TIMED_MODEL = INNERSEARCH / "results/reference/seed-0/discovered-dfs.safetensors"


rule timings_table:
    input:
        **tracked("timings_table", weights=TIMED_MODEL),
    output:
        table=reported("results/{variant}/benchmarks/timings.csv"),
    log:
        "logs/{variant}/timings.log",
    # It uses one thread, and holds the others so that no job disturbs it.
    threads: CORES
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("benchmarks.timings.timings_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule learning_speed_table:
    input:
        **tracked("learning_speed_table", weights=TIMED_MODEL),
    output:
        table=reported("results/{variant}/benchmarks/learning_speed.csv"),
    log:
        "logs/{variant}/learning_speed.log",
    threads: CORES
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("benchmarks.learning.learning_speed_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule peers_table:
    input:
        **tracked("peers_table"),
    output:
        table=reported("results/{variant}/benchmarks/peers.csv"),
    log:
        "logs/{variant}/peers.log",
    threads: CORES
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("benchmarks.peers.peers_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule radius_table:
    input:
        **tracked("radius_table"),
    output:
        table=reported("results/{variant}/benchmarks/radius.csv"),
    log:
        "logs/{variant}/radius.log",
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("benchmarks.radius.radius_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule benchmarks_figure:
    input:
        **tracked("benchmarks_figure", timings=rules.timings_table.output.table),
    output:
        png=reported("figures/{variant}/benchmarks.png"),
        pdf=reported("figures/{variant}/benchmarks.pdf"),
    log:
        "logs/{variant}/benchmarks_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("benchmarks.figure.benchmarks_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule radius_figure:
    input:
        **tracked("radius_figure", radius=rules.radius_table.output.table),
    output:
        png=reported("figures/{variant}/radius.png"),
        pdf=reported("figures/{variant}/radius.pdf"),
    log:
        "logs/{variant}/radius_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("benchmarks.figure.radius_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule benchmarks:
    input:
        target(
            every_run(
                *rules.benchmarks_figure.output,
                *rules.radius_figure.output,
                *rules.peers_table.output,
                *rules.learning_speed_table.output,
            ),
        ),
    message:
        DONE
