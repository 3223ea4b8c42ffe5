SHIFTS_JOBS = {
    "construction": "generalisation.evaluate.construction_shifts",
    "general": "generalisation.evaluate.trained_shifts",
    "ordinary": "generalisation.evaluate.trained_shifts",
    "paper": "generalisation.evaluate.paper_shifts",
}
SHIFTS_INPUTS = {
    "construction": {},
    "general": {"weights": "results/{variant}/seed-{seed}/general.safetensors"},
    "ordinary": {"weights": "results/{variant}/seed-{seed}/ordinary.safetensors"},
    "paper": {
        "weights": "results/{variant}/seed-{seed}/models/n-{largest}.safetensors",
        "test_trees": "results/{variant}/seed-{seed}/trees/test.csv",
        "dictionary": "results/{variant}/seed-{seed}/trees/train-dictionary.csv",
    },
}


rule general_model:
    output:
        weights="results/{variant}/seed-{seed}/general.safetensors",
    log:
        "logs/{variant}/seed-{seed}/general.log",
    priority: 2000
    params:
        **job("generalisation.fit.general_model"),
    shell:
        RUN_JOB


rule ordinary_model:
    output:
        weights="results/{variant}/seed-{seed}/ordinary.safetensors",
    log:
        "logs/{variant}/seed-{seed}/ordinary.log",
    priority: 2000
    params:
        **job("generalisation.fit.ordinary_model"),
    shell:
        RUN_JOB


rule shifts_table:
    input:
        unpack(
            lambda wildcards: {
                name: path.format(
                    largest=max(helpers.settings(wildcards).train.sizes), **wildcards
                )
                for name, path in SHIFTS_INPUTS[wildcards.model].items()
            }
        ),
    output:
        table="results/{variant}/seed-{seed}/models/shifts-{model}.csv",
    log:
        "logs/{variant}/seed-{seed}/shifts-{model}.log",
    wildcard_constraints:
        model="|".join(SHIFTS_JOBS),
    params:
        **job(lambda wildcards: SHIFTS_JOBS[wildcards.model]),
    shell:
        RUN_JOB


rule generalisation_table:
    input:
        tables=expand(rules.shifts_table.output.table, model=SHIFTS_JOBS, allow_missing=True),
    output:
        table="results/{variant}/seed-{seed}/generalisation.csv",
    log:
        "logs/{variant}/seed-{seed}/generalisation.log",
    params:
        **job("gather.stack"),
    shell:
        RUN_JOB


rule roles_table:
    input:
        weights=rules.general_model.output.weights,
    output:
        table="results/{variant}/seed-{seed}/roles.csv",
    log:
        "logs/{variant}/seed-{seed}/roles.log",
    params:
        **job("generalisation.roles.roles_table"),
    shell:
        RUN_JOB


rule generalisation_figure:
    input:
        tables=each_seed("generalisation"),
    output:
        png=reported("figures/{variant}/generalisation.png"),
        pdf="figures/{variant}/generalisation.pdf",
    log:
        "logs/{variant}/generalisation_figure.log",
    params:
        **job("generalisation.figure.generalisation_figure"),
    shell:
        RUN_JOB


rule roles_figure:
    input:
        tables=each_seed("roles"),
    output:
        png=reported("figures/{variant}/roles.png"),
        pdf="figures/{variant}/roles.pdf",
    log:
        "logs/{variant}/roles_figure.log",
    params:
        **job("generalisation.figure.roles_figure"),
    shell:
        RUN_JOB


rule generalisation:
    input:
        every_run(rules.general_model.output.weights),
        every_run(
            *rules.generalisation_figure.output,
            *rules.roles_figure.output,
            "results/{variant}/summary-generalisation.csv",
        ),
