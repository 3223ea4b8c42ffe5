from innersearch.experiments.catalogue import TABLES


rule summary_table:
    input:
        tables=lambda wildcards: expand(
            each_seed(*(name for name in TABLES if TABLES[name].summary == wildcards.summary)),
            variant=wildcards.variant,
        ),
    output:
        table="results/{variant}/{summary}.csv",
    log:
        "logs/{variant}/{summary}.log",
    wildcard_constraints:
        summary="|".join(sorted({table.summary for table in TABLES.values() if table.summary})),
    params:
        **job("summary.means.summary_table"),
    shell:
        RUN_JOB


rule summary:
    input:
        every_run("results/{variant}/summary.csv"),
