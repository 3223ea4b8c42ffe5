rule sweep_table:
    input:
        trees="results/{variant}/seed-{seed}/trees/sweep.csv",
        dictionary="results/{variant}/seed-{seed}/trees/sweep-dictionary.csv",
    output:
        table="results/{variant}/seed-{seed}/sweep.csv",
    log:
        "logs/{variant}/seed-{seed}/sweep.log",
    priority: 300  # among the trainings of its length, so that no core is idle at the end
    params:
        **job("sweep.measure.sweep_table"),
    shell:
        RUN_JOB


rule sweep:
    input:
        every_run(rules.sweep_table.output.table),
