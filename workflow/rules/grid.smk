rule grid_table:
    input:
        tables=supervisor.grid_tables,
    output:
        table="results/{variant}/grid.csv",
    log:
        "logs/{variant}/grid_table.log",
    # What it gathers depends on the run's targets, which a cluster's node does not know.
    localrule: True
    params:
        **job("grid.gather.grid_table"),
    shell:
        RUN_JOB


rule grid_figure:
    input:
        tables=supervisor.grid_tables,
    output:
        png=reported("figures/{variant}/grid.png"),
        pdf="figures/{variant}/grid.pdf",
    log:
        "logs/{variant}/grid_figure.log",
    # What it gathers depends on the run's targets, which a cluster's node does not know.
    localrule: True
    params:
        **job("grid.figure.grid_figure"),
    shell:
        RUN_JOB


rule grid:
    input:
        expand([*rules.grid_table.output, *rules.grid_figure.output], variant=plan.grids),
