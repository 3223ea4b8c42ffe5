rule sensitivity_figure:
    input:
        **tracked("sensitivity_figure", tables=helpers.grid_tables),
    output:
        png=reported("figures/{variant}/sensitivity.png"),
        pdf=reported("figures/{variant}/sensitivity.pdf"),
    log:
        "logs/{variant}/sensitivity_figure.log",
    # What it gathers depends on the run's targets, which a cluster's node does not know.
    localrule: True
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("sensitivity.figure.sensitivity_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule first_size_table:
    input:
        **tracked("first_size_table", tables=helpers.first_size_models),
    output:
        table=reported("results/{variant}/seed-{seed}/first_size.csv"),
    log:
        "logs/{variant}/seed-{seed}/first_size.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("sensitivity.first_size.first_size_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule sensitivity:
    input:
        target(
            expand(
                [
                    "results/{variant}/grid.csv",
                    "results/{variant}/latex/grid.tex",
                    *rules.sensitivity_figure.output,
                ],
                variant=[
                    plan.sensitivity_grid(name)
                    for name in plan.selection.use
                    if name not in plan.grids
                ],
            ),
        ),
    message:
        DONE
