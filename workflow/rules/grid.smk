rule grid_table:
    input:
        **tracked("grid_table", tables=helpers.grid_tables),
    output:
        table=reported("results/{variant}/grid.csv"),
    log:
        "logs/{variant}/grid_table.log",
    # What it gathers depends on the run's targets, which a cluster's node does not know.
    localrule: True
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("grid.gather.grid_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule grid_latex:
    input:
        **tracked("grid_latex", tables=helpers.grid_tables),
    output:
        latex=update("results/{variant}/latex/grid.tex"),
    log:
        "logs/{variant}/grid_latex.log",
    # What it gathers depends on the run's targets, which a cluster's node does not know.
    localrule: True
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("grid.latex.grid_latex"),
    message:
        WHY
    shell:
        RUN_JOB


rule grid_figure:
    input:
        **tracked("grid_figure", tables=helpers.grid_tables),
    output:
        png=reported("figures/{variant}/grid.png"),
        pdf=reported("figures/{variant}/grid.pdf"),
    log:
        "logs/{variant}/grid_figure.log",
    # What it gathers depends on the run's targets, which a cluster's node does not know.
    localrule: True
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("grid.figure.grid_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule grid:
    input:
        target(
            expand(
                [*rules.grid_table.output, *rules.grid_latex.output, *rules.grid_figure.output],
                variant=plan.grids,
            )
        ),
    message:
        DONE
