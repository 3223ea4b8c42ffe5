rule train_model:
    input:
        trees=rules.training_trees.output.trees,
        test_trees=rules.test_trees.output.trees,
        dictionary=rules.training_dictionary.output.dictionary,
    output:
        weights=RESULTS + "/models/n-{n_train}.safetensors",
        table=RESULTS + "/models/n-{n_train}.csv",
    log:
        LOGS + "/train-{n_train}.log",
    # The longest job starts first, so that the other cores have work until it ends.
    priority: lambda wildcards: int(wildcards.n_train)
    params:
        **job(
            "experiments.train",
            train="passes batch_size learning_rate layers heads ffn_width device",
        ),
    shell:
        RUN_MODULE


rule learning_table:
    input:
        parts=each_size(rules.train_model.output.table, "train"),
    output:
        table=RESULTS + "/learning.csv",
    log:
        LOGS + "/learning.log",
    params:
        **job("experiments.gather"),
    shell:
        RUN_MODULE


rule train:
    input:
        every_run(rules.learning_table.output.table),
        every_size(rules.train_model.output.weights),
