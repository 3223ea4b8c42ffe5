TRAINED_MODELS = {"model": "general|ordinary"}


rule general_model:
    input:
        **tracked("general_model"),
    output:
        weights="results/{variant}/seed-{seed}/general.safetensors",
    log:
        "logs/{variant}/seed-{seed}/general.log",
    priority: 2000
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        **job("generalisation.fit.general_model"),
    message:
        WHY
    shell:
        RUN_JOB


rule ordinary_model:
    input:
        **tracked("ordinary_model"),
    output:
        weights="results/{variant}/seed-{seed}/ordinary.safetensors",
    log:
        "logs/{variant}/seed-{seed}/ordinary.log",
    priority: 2000
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        **job("generalisation.fit.ordinary_model"),
    message:
        WHY
    shell:
        RUN_JOB


rule construction_shifts:
    input:
        **tracked("construction_shifts"),
    output:
        table="results/{variant}/seed-{seed}/models/shifts-construction.csv",
    log:
        "logs/{variant}/seed-{seed}/shifts-construction.log",
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("generalisation.evaluate.construction_shifts"),
    message:
        WHY
    shell:
        RUN_JOB


rule shifts_table:
    input:
        **tracked(
            "shifts_table",
            TRAINED_MODELS,
            weights="results/{variant}/seed-{seed}/{model}.safetensors",
        ),
    output:
        table="results/{variant}/seed-{seed}/models/shifts-{model}.csv",
    log:
        "logs/{variant}/seed-{seed}/shifts-{model}.log",
    wildcard_constraints:
        **TRAINED_MODELS,
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("generalisation.evaluate.trained_shifts"),
    message:
        WHY
    shell:
        RUN_JOB


rule paper_shifts:
    input:
        **tracked(
            "paper_shifts",
            weights=lambda wildcards: str(rules.train_model.output.weights).format(
                n_train=max(helpers.settings(wildcards).train.sizes), **wildcards
            ),
            test_trees="results/{variant}/seed-{seed}/trees/test.csv",
            dictionary="results/{variant}/seed-{seed}/trees/train-dictionary.csv",
        ),
    output:
        table="results/{variant}/seed-{seed}/models/shifts-paper.csv",
    log:
        "logs/{variant}/seed-{seed}/shifts-paper.log",
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("generalisation.evaluate.paper_shifts"),
    message:
        WHY
    shell:
        RUN_JOB


rule generalisation_table:
    input:
        **tracked(
            "generalisation_table",
            tables=expand(
                rules.shifts_table.output.table,
                model=["construction", "general", "ordinary", "paper"],
                allow_missing=True,
            ),
        ),
    output:
        table="results/{variant}/seed-{seed}/generalisation.csv",
    log:
        "logs/{variant}/seed-{seed}/generalisation.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("gather.stack"),
    message:
        WHY
    shell:
        RUN_JOB


rule roles_table:
    input:
        **tracked("roles_table", weights=rules.general_model.output.weights),
    output:
        table="results/{variant}/seed-{seed}/roles.csv",
    log:
        "logs/{variant}/seed-{seed}/roles.log",
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("generalisation.roles.roles_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule generalisation_figure:
    input:
        **tracked("generalisation_figure", tables=each_seed("generalisation")),
    output:
        png=reported("figures/{variant}/generalisation.png"),
        pdf="figures/{variant}/generalisation.pdf",
    log:
        "logs/{variant}/generalisation_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("generalisation.figure.generalisation_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule roles_figure:
    input:
        **tracked("roles_figure", tables=each_seed("roles")),
    output:
        png=reported("figures/{variant}/roles.png"),
        pdf="figures/{variant}/roles.pdf",
    log:
        "logs/{variant}/roles_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("generalisation.figure.roles_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule generalisation:
    input:
        target(
            every_run(rules.general_model.output.weights),
            every_run(
                *rules.generalisation_figure.output,
                *rules.roles_figure.output,
                "results/{variant}/summary-generalisation.csv",
            ),
        ),
    message:
        DONE
