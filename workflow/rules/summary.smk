from innersearch.experiments.catalogue import TABLES

SUMMARIES = {
    "summary": "|".join(sorted({each.summary for each in TABLES.values() if each.summary}))
}


rule summary_table:
    input:
        **tracked(
            "summary_table",
            SUMMARIES,
            tables=lambda wildcards: each_seed(
                *(name for name in TABLES if TABLES[name].summary == wildcards["summary"])
            ),
        ),
    output:
        table=reported("results/{variant}/{summary}.csv"),
    log:
        "logs/{variant}/{summary}.log",
    wildcard_constraints:
        **SUMMARIES,
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("summary.means.summary_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule summary_latex:
    input:
        **tracked(
            "summary_latex",
            tables=each_seed(*(name for name in TABLES if TABLES[name].summary == "summary")),
        ),
    output:
        latex=update("results/{variant}/latex/summary.tex"),
    log:
        "logs/{variant}/summary_latex.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("summary.latex.summary_latex"),
    message:
        WHY
    shell:
        RUN_JOB


rule verdicts_latex:
    input:
        **tracked("verdicts_latex", table="results/{variant}/claims.csv"),
    output:
        latex=update("results/{variant}/latex/claims.tex"),
    log:
        "logs/{variant}/verdicts_latex.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("summary.latex.verdicts_latex"),
    message:
        WHY
    shell:
        RUN_JOB


rule summary:
    input:
        target(
            every_run(
                "results/{variant}/summary.csv",
                *rules.summary_latex.output,
                *rules.verdicts_latex.output,
            )
        ),
    message:
        DONE
