rule walks_table:
    output:
        table=RESULTS + "/walks.csv",
    log:
        LOGS + "/walks.log",
    params:
        **job("experiments.walks", claims="max_nodes trees generated_trees"),
    shell:
        RUN_MODULE


rule audit_table:
    output:
        table=RESULTS + "/audit.csv",
    log:
        LOGS + "/audit.log",
    params:
        **job("experiments.audit", claims="decades"),
    shell:
        RUN_MODULE


rule thoughts_table:
    output:
        table=RESULTS + "/thoughts.csv",
    log:
        LOGS + "/thoughts.log",
    params:
        **job("experiments.thoughts", claims="max_nodes lambda_b"),
    shell:
        RUN_MODULE


rule tuning_table:
    output:
        table=RESULTS + "/tuning.csv",
    log:
        LOGS + "/tuning.log",
    params:
        **job("experiments.tuning", claims="tuning_steps"),
    shell:
        RUN_MODULE


rule lemma_table:
    output:
        table=RESULTS + "/lemma.csv",
    log:
        LOGS + "/lemma.log",
    params:
        **job("experiments.lemma", claims="dictionary_trials"),
    shell:
        RUN_MODULE


rule converge_model:
    input:
        trees=rules.training_trees.output.trees,
        test_trees=rules.test_trees.output.trees,
        dictionary=rules.training_dictionary.output.dictionary,
    output:
        weights=RESULTS + "/models/converged-{n_train}.safetensors",
        table=RESULTS + "/models/converged-{n_train}.csv",
    log:
        LOGS + "/converge-{n_train}.log",
    params:
        **job(
            "experiments.converge",
            claims="training_steps",
            train="learning_rate layers heads ffn_width device",
        ),
    shell:
        RUN_MODULE


rule convergence_table:
    input:
        parts=each_size(rules.converge_model.output.table, "claims"),
    output:
        table=RESULTS + "/convergence.csv",
    log:
        LOGS + "/convergence.log",
    params:
        **job("experiments.gather"),
    shell:
        RUN_MODULE


rule rollouts_table:
    input:
        converged=each_size(rules.converge_model.output.weights, "claims"),
        fixed_pass=each_size(rules.train_model.output.weights, "train"),
        test_trees=rules.test_trees.output.trees,
        dictionary=rules.training_dictionary.output.dictionary,
    output:
        table=RESULTS + "/rollouts.csv",
    log:
        LOGS + "/rollouts.log",
    params:
        **job("experiments.rollouts"),
    shell:
        RUN_MODULE


rule claims_table:
    input:
        tables=every_table("audit learning lemma rollouts separation sweep thoughts tuning walks"),
    output:
        table="results/{variant}/claims.csv",
    log:
        "logs/{variant}/claims.log",
    params:
        **job("claims.verdicts"),
    shell:
        RUN_MODULE


rule convergence_figure:
    input:
        convergence=every_table("convergence"),
        learning=every_table("learning"),
        rollouts=every_table("rollouts"),
    output:
        png=reported("convergence"),
        pdf="figures/{variant}/convergence.pdf",
    log:
        "logs/{variant}/convergence_figure.log",
    params:
        **job("reports.convergence"),
    shell:
        RUN_MODULE


rule theorems_figure:
    input:
        audit=every_table("audit"),
        thoughts=every_table("thoughts"),
        tuning=every_table("tuning"),
    output:
        png=reported("theorems"),
        pdf="figures/{variant}/theorems.pdf",
    log:
        "logs/{variant}/theorems_figure.log",
    params:
        **job("reports.theorems"),
    shell:
        RUN_MODULE


rule claims:
    input:
        every_variant(
            *rules.claims_table.input,
            *rules.claims_table.output,
            *rules.convergence_figure.input,
            *rules.convergence_figure.output,
            *rules.theorems_figure.output,
            "results/{variant}/summary-claims.csv",
        ),
        rules.figures.input,
