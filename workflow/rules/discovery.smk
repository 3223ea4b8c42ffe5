from innersearch.experiments.section import LEARNED_PROBLEMS, PROBLEMS

# Only the paper's problems have a budget to be compared with.
PROBLEMS_IN = {
    "discovery": LEARNED_PROBLEMS,
    "discovery_losses": LEARNED_PROBLEMS,
    "discovery_budget": PROBLEMS,
}
LLAMA_SEARCHES = ["dfs", "greedy", "dfs-to-nine"]
DISCOVERY_TABLES = {"table": "|".join(PROBLEMS_IN)}


rule discovered_model:
    input:
        **tracked("discovered_model"),
    output:
        weights=update("results/{variant}/seed-{seed}/discovered-{problem}.safetensors"),
        table=update("results/{variant}/seed-{seed}/models/discovery_losses-{problem}.csv"),
    log:
        "logs/{variant}/seed-{seed}/discovered-{problem}.log",
    priority: 2000
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        **job("discovery.fit.discovered_model"),
    message:
        WHY
    shell:
        RUN_JOB


rule proved_model:
    input:
        **tracked("proved_model"),
    output:
        weights=update("results/{variant}/seed-{seed}/proved-{problem}.safetensors"),
    log:
        "logs/{variant}/seed-{seed}/proved-{problem}.log",
    wildcard_constraints:
        problem="dfs|greedy",
    priority: 2000
    resources:
        mem_mb=2000,
        runtime=120,
    params:
        **job("discovery.fit_proved.proved_model"),
    message:
        WHY
    shell:
        RUN_JOB


rule proved_llama:
    input:
        **tracked("proved_llama"),
    output:
        weights=update("results/{variant}/seed-{seed}/llama-{problem}.safetensors"),
    log:
        "logs/{variant}/seed-{seed}/llama-{problem}.log",
    wildcard_constraints:
        problem="|".join(LLAMA_SEARCHES),
    priority: 2000
    resources:
        mem_mb=2000,
        runtime=120,
    params:
        **job("discovery.fit_llama.proved_llama"),
    message:
        WHY
    shell:
        RUN_JOB


rule proofs_table:
    input:
        **tracked(
            "proofs_table",
            weights=expand(
                rules.proved_model.output.weights, problem=["dfs", "greedy"], allow_missing=True
            ),
            llamas=expand(
                rules.proved_llama.output.weights,
                problem=LLAMA_SEARCHES,
                allow_missing=True,
            ),
        ),
    output:
        table=reported("results/{variant}/seed-{seed}/proofs.csv"),
        cases=reported("results/{variant}/seed-{seed}/proof_cases.csv"),
    log:
        "logs/{variant}/seed-{seed}/proofs.log",
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        **job("discovery.proofs.proofs_table"),
    message:
        WHY
    shell:
        RUN_JOB


rule discovery_part:
    input:
        **tracked("discovery_part", weights=rules.discovered_model.output.weights),
    output:
        table=update("results/{variant}/seed-{seed}/models/discovery-{problem}.csv"),
    log:
        "logs/{variant}/seed-{seed}/discovery-{problem}.log",
    priority: 1000
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        **job("discovery.evaluate.discovery_part"),
    message:
        WHY
    shell:
        RUN_JOB


rule discovery_budget_part:
    input:
        **tracked("discovery_budget_part", weights=rules.discovered_model.output.weights),
    output:
        table=update("results/{variant}/seed-{seed}/models/discovery_budget-{problem}.csv"),
    log:
        "logs/{variant}/seed-{seed}/discovery_budget-{problem}.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("discovery.budget.budget_part"),
    message:
        WHY
    shell:
        RUN_JOB


rule discovery_table:
    input:
        **tracked(
            "discovery_table",
            DISCOVERY_TABLES,
            tables=lambda wildcards: expand(
                "results/{variant}/seed-{seed}/models/{table}-{problem}.csv",
                problem=PROBLEMS_IN[wildcards["table"]],
                **wildcards,
            ),
        ),
    output:
        table=reported("results/{variant}/seed-{seed}/{table}.csv"),
    log:
        "logs/{variant}/seed-{seed}/{table}.log",
    wildcard_constraints:
        **DISCOVERY_TABLES,
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("gather.stack"),
    message:
        WHY
    shell:
        RUN_JOB


rule discovery_shifts_table:
    input:
        **tracked(
            "discovery_shifts_table",
            weights="results/{variant}/seed-{seed}/discovered-dfs.safetensors",
        ),
    output:
        table=reported("results/{variant}/seed-{seed}/discovery_shifts.csv"),
    log:
        "logs/{variant}/seed-{seed}/discovery_shifts.log",
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        **job("generalisation.evaluate.tied_shifts"),
    message:
        WHY
    shell:
        RUN_JOB


rule insight_tables:
    input:
        **tracked(
            "insight_tables",
            weights=expand(
                rules.discovered_model.output.weights,
                problem=sorted(LEARNED_PROBLEMS),
                allow_missing=True,
            ),
        ),
    output:
        heads=reported("results/{variant}/seed-{seed}/discovery_heads.csv"),
        robustness=reported("results/{variant}/seed-{seed}/robustness.csv"),
    log:
        "logs/{variant}/seed-{seed}/insight.log",
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        **job("discovery.insight.insight_tables"),
    message:
        WHY
    shell:
        RUN_JOB


rule discovery_figure:
    input:
        **tracked("discovery_figure", tables=each_seed("discovery")),
    output:
        png=reported("figures/{variant}/discovery.png"),
        pdf=reported("figures/{variant}/discovery.pdf"),
    log:
        "logs/{variant}/discovery_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("discovery.figures.discovery_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule discovery_roles_figure:
    input:
        **tracked("discovery_roles_figure", tables=each_seed("discovery_heads")),
    output:
        png=reported("figures/{variant}/discovery_roles.png"),
        pdf=reported("figures/{variant}/discovery_roles.pdf"),
    log:
        "logs/{variant}/discovery_roles_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("discovery.figures.discovery_roles_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule robustness_figure:
    input:
        **tracked("robustness_figure", tables=each_seed("robustness")),
    output:
        png=reported("figures/{variant}/robustness.png"),
        pdf=reported("figures/{variant}/robustness.pdf"),
    log:
        "logs/{variant}/robustness_figure.log",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **job("discovery.figures.robustness_figure"),
    message:
        WHY
    shell:
        RUN_JOB


rule discovery:
    input:
        target(
            every_run(
                *expand(
                    rules.discovered_model.output.weights,
                    problem=LEARNED_PROBLEMS,
                    allow_missing=True,
                )
            ),
            every_run(
                *rules.discovery_figure.output,
                *rules.discovery_roles_figure.output,
                *rules.robustness_figure.output,
                *rules.discovery_shifts_table.output,
                *rules.proofs_table.output,
                "results/{variant}/seed-{seed}/discovery_budget.csv",
                "results/{variant}/seed-{seed}/discovery_losses.csv",
                "results/{variant}/summary-discovery.csv",
            ),
        ),
    message:
        DONE
