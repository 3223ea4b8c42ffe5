BENCHMARKS = "results/{variant}/benchmarks"


rule timings_table:
    output:
        table=BENCHMARKS + "/timings.csv",
    log:
        "logs/{variant}/timings.log",
    # It uses one thread, and holds the others so that no job disturbs it.
    threads: workflow.cores or 1
    params:
        **job("experiments.benchmarks", benchmarks="dense prefixes closed_loop causal"),
    shell:
        RUN_MODULE


rule radius_table:
    output:
        table=BENCHMARKS + "/radius.csv",
    log:
        "logs/{variant}/radius.log",
    params:
        **job("experiments.radius", benchmarks="radius"),
    shell:
        RUN_MODULE


rule benchmarks_figure:
    input:
        timings=rules.timings_table.output.table,
        radius=rules.radius_table.output.table,
    output:
        png=reported("benchmarks"),
        pdf="figures/{variant}/benchmarks.pdf",
    log:
        "logs/{variant}/benchmarks_figure.log",
    params:
        **job("reports.benchmarks"),
    shell:
        RUN_MODULE


rule benchmarks:
    input:
        every_variant(*rules.benchmarks_figure.input, *rules.benchmarks_figure.output),
