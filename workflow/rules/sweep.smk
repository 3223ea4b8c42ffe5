rule sweep_table:
    input:
        trees=rules.sweep_trees.output.trees,
        dictionary=rules.sweep_dictionary.output.dictionary,
    output:
        table=RESULTS + "/sweep.csv",
    log:
        LOGS + "/sweep.log",
    params:
        **job("experiments.sweep", sweep="gap epsilon lambda_b"),
    shell:
        RUN_MODULE


rule sweep:
    input:
        every_run(rules.sweep_table.output.table),
