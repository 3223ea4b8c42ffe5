rule sweep_table:
    input:
        **tracked(
            "sweep_table",
            trees="results/{variant}/seed-{seed}/trees/sweep.csv",
            dictionary="results/{variant}/seed-{seed}/trees/sweep-dictionary.csv",
        ),
    output:
        table=reported("results/{variant}/seed-{seed}/sweep.csv"),
    log:
        "logs/{variant}/seed-{seed}/sweep.log",
    priority: 300  # among the trainings, so that no core is idle at the end
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("sweep.measure.sweep_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule sweep:
    input:
        target(every_run(rules.sweep_table.output.table)),
    message:
        DONE
