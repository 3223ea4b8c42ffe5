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


rule summary_latex:
    input:
        table="results/{variant}/summary.csv",
    output:
        latex="results/{variant}/latex/summary.tex",
    log:
        "logs/{variant}/summary_latex.log",
    params:
        **job("summary.latex.summary_latex"),
    shell:
        RUN_JOB


rule verdicts_latex:
    input:
        table="results/{variant}/claims.csv",
    output:
        latex="results/{variant}/latex/claims.tex",
    log:
        "logs/{variant}/verdicts_latex.log",
    params:
        **job("summary.latex.verdicts_latex"),
    shell:
        RUN_JOB


rule summary:
    input:
        every_run(*rules.summary_latex.output, *rules.verdicts_latex.output),
