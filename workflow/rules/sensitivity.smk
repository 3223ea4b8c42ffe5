rule sensitivity_figure:
    input:
        tables=supervisor.grid_tables,
    output:
        png=reported("figures/{variant}/sensitivity.png"),
        pdf="figures/{variant}/sensitivity.pdf",
    log:
        "logs/{variant}/sensitivity_figure.log",
    # What it gathers depends on the run's targets, which a cluster's node does not know.
    localrule: True
    params:
        **job("sensitivity.figure.sensitivity_figure"),
    shell:
        RUN_JOB


rule first_size_table:
    input:
        tables=helpers.first_size_models,
    output:
        table="results/{variant}/seed-{seed}/first_size.csv",
    log:
        "logs/{variant}/seed-{seed}/first_size.log",
    params:
        **job("sensitivity.first_size.first_size_table"),
    shell:
        RUN_JOB


rule sensitivity:
    input:
        expand(
            ["results/{variant}/grid.csv", *rules.sensitivity_figure.output],
            variant=[
                plan.sensitivity_grid(name)
                for name in plan.selection.use
                if name not in plan.grids
            ],
        ),
