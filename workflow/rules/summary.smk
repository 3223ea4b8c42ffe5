SUMMARISED = {
    "summary": "sweep learning separation",
    "summary-claims": "convergence rollouts thoughts walks lemma",
    "summary-game24": "game24",
    "summary-generalisation": "generalisation",
}


rule summary_table:
    input:
        tables=lambda wildcards: expand(
            every_table(SUMMARISED[wildcards.summary]), variant=wildcards.variant
        ),
    output:
        table="results/{variant}/{summary}.csv",
    log:
        "logs/{variant}/{summary}.log",
    wildcard_constraints:
        summary="|".join(SUMMARISED),
    params:
        **job("experiments.summary"),
    shell:
        RUN_MODULE
