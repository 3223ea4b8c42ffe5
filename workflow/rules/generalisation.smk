MODELS = ["construction", "general", "ordinary", "paper"]


def model_files(wildcards):
    if wildcards.model == "construction":
        return {}
    files = {"weights": RESULTS + "/{model}.safetensors"}
    if wildcards.model == "paper":
        largest = max(plan.variants[wildcards.variant].train.sizes)
        files = {
            "weights": RESULTS + f"/models/n-{largest}.safetensors",
            "test_trees": rules.test_trees.output.trees,
            "dictionary": rules.training_dictionary.output.dictionary,
        }
    return {name: path.format(**wildcards) for name, path in files.items()}


rule general_model:
    output:
        weights=RESULTS + "/general.safetensors",
    log:
        LOGS + "/general.log",
    priority: 2000
    params:
        **job(
            "experiments.general",
            generalisation="max_children learning_rate steps layers heads score_noise",
            train="device",
        ),
    shell:
        RUN_MODULE


rule ordinary_model:
    output:
        weights=RESULTS + "/ordinary.safetensors",
    log:
        LOGS + "/ordinary.log",
    priority: 2000
    params:
        **job(
            "experiments.general",
            generalisation="max_children learning_rate ordinary_steps",
            train="device",
        ),
    shell:
        RUN_MODULE


rule shifts_table:
    input:
        unpack(model_files),
    output:
        table=RESULTS + "/models/shifts-{model}.csv",
    log:
        LOGS + "/shifts-{model}.log",
    wildcard_constraints:
        model="|".join(MODELS),
    params:
        **job("experiments.generalisation", generalisation="max_children sizes trees large_trees"),
    shell:
        RUN_MODULE


rule generalisation_table:
    input:
        parts=expand(rules.shifts_table.output.table, model=MODELS, allow_missing=True),
    output:
        table=RESULTS + "/generalisation.csv",
    log:
        LOGS + "/generalisation.log",
    params:
        **job("experiments.gather"),
    shell:
        RUN_MODULE


rule roles_table:
    input:
        weights=rules.general_model.output.weights,
    output:
        table=RESULTS + "/roles.csv",
    log:
        LOGS + "/roles.log",
    params:
        **job("experiments.roles", generalisation="max_children trees"),
    shell:
        RUN_MODULE


rule generalisation_figure:
    input:
        generalisation=every_table("generalisation"),
    output:
        png=reported("generalisation"),
        pdf="figures/{variant}/generalisation.pdf",
    log:
        "logs/{variant}/generalisation_figure.log",
    params:
        **job("reports.generalisation"),
    shell:
        RUN_MODULE


rule roles_figure:
    input:
        roles=every_table("roles"),
    output:
        png=reported("roles"),
        pdf="figures/{variant}/roles.pdf",
    log:
        "logs/{variant}/roles_figure.log",
    params:
        **job("reports.roles"),
    shell:
        RUN_MODULE


rule generalisation:
    input:
        every_run(rules.general_model.output.weights),
        every_variant(
            *rules.generalisation_figure.input,
            *rules.generalisation_figure.output,
            *rules.roles_figure.input,
            *rules.roles_figure.output,
            "results/{variant}/summary-generalisation.csv",
        ),
