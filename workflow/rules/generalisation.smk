LLAMA_WEIGHTS = {
    "constructed": [],
    "rewarded": ["rewarded-llama"],
    "stock": ["stock-llama"],
    "taught": ["taught-llama"],
    "trained": ["llama-dfs"],
}
LLAMAS = {"model": "|".join(LLAMA_WEIGHTS)}


rule stock_llama:
    input:
        **tracked("stock_llama"),
    output:
        weights=update("results/{variant}/seed-{seed}/stock-llama.safetensors"),
        table=reported("results/{variant}/seed-{seed}/stock_rates.csv"),
        losses=reported("results/{variant}/seed-{seed}/stock_losses.csv"),
    log:
        "logs/{variant}/seed-{seed}/stock-llama.log",
    priority: 2000
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        **job("generalisation.fit.stock_llama"),
    message:
        WHY
    shell:
        RUN_JOB


rule taught_llama:
    input:
        **tracked("taught_llama"),
    output:
        weights=update("results/{variant}/seed-{seed}/taught-llama.safetensors"),
    log:
        "logs/{variant}/seed-{seed}/taught-llama.log",
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        **job("generalisation.our_llamas.taught_llama"),
    message:
        WHY
    shell:
        RUN_JOB


rule rewarded_llama:
    input:
        **tracked("rewarded_llama"),
    output:
        weights=update("results/{variant}/seed-{seed}/rewarded-llama.safetensors"),
        table=reported("results/{variant}/seed-{seed}/reward_curves.csv"),
    log:
        "logs/{variant}/seed-{seed}/rewarded-llama.log",
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        **job("generalisation.our_llamas.rewarded_llama"),
    message:
        WHY
    shell:
        RUN_JOB


rule llama_scores:
    input:
        **tracked(
            "llama_scores",
            LLAMAS,
            weights=lambda wildcards: expand(
                "results/{variant}/seed-{seed}/{name}.safetensors",
                name=LLAMA_WEIGHTS[wildcards["model"]],
                **wildcards,
            ),
        ),
    output:
        table=update("results/{variant}/seed-{seed}/models/llamas-{model}.csv"),
    log:
        "logs/{variant}/seed-{seed}/llamas-{model}.log",
    wildcard_constraints:
        **LLAMAS,
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("generalisation.llamas.llama_scores"),
    message:
        WHY
    shell:
        RUN_JOB


rule llamas_table:
    input:
        **tracked(
            "llamas_table",
            tables=expand(
                rules.llama_scores.output.table, model=LLAMA_WEIGHTS, allow_missing=True
            ),
        ),
    output:
        table=reported("results/{variant}/seed-{seed}/llamas.csv"),
    log:
        "logs/{variant}/seed-{seed}/llamas.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("gather.stack"),
    message:
        WHY
    shell:
        RUN_JOB


rule construction_shifts:
    input:
        **tracked("construction_shifts"),
    output:
        table=update("results/{variant}/seed-{seed}/models/shifts-construction.csv"),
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


rule paper_shifts:
    input:
        **tracked(
            "paper_shifts",
            weights=lambda wildcards: str(rules.train_model.output.weights).format(
                n_train=helpers.settings(wildcards).train.size_for_shifts(), **wildcards
            ),
            test_trees="results/{variant}/seed-{seed}/trees/test.csv",
            dictionary="results/{variant}/seed-{seed}/trees/train-dictionary.csv",
        ),
    output:
        table=update("results/{variant}/seed-{seed}/models/shifts-paper.csv"),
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
            tables=[
                rules.construction_shifts.output.table,
                rules.paper_shifts.output.table,
                "results/{variant}/seed-{seed}/discovery_shifts.csv",
            ],
        ),
    output:
        table=reported("results/{variant}/seed-{seed}/generalisation.csv"),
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


rule generalisation_figure:
    input:
        **tracked("generalisation_figure", tables=each_seed("llamas")),
    output:
        png=reported("figures/{variant}/generalisation.png"),
        pdf=reported("figures/{variant}/generalisation.pdf"),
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


rule reward_figure:
    input:
        **tracked("reward_figure", tables=each_seed("reward_curves")),
    output:
        png=reported("figures/{variant}/reward.png"),
        pdf=reported("figures/{variant}/reward.pdf"),
    log:
        "logs/{variant}/reward_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("generalisation.figure.reward_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule generalisation:
    input:
        target(
            every_run(*rules.stock_llama.output, rules.generalisation_table.output.table),
            every_run(
                *rules.generalisation_figure.output,
                *rules.reward_figure.output,
                "results/{variant}/summary-generalisation.csv",
            ),
        ),
    message:
        DONE
