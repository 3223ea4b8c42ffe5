def each_size(pattern, section):
    """An input function: one run's files, for the sizes that a section of the settings lists."""
    return lambda wildcards: expand(
        pattern, n_train=getattr(plan.variants[wildcards.variant], section).sizes, **wildcards
    )


def every_size(pattern):
    return [
        path
        for variant, settings in plan.variants.items()
        for path in expand(pattern, variant=variant, seed=plan.seeds, n_train=settings.train.sizes)
    ]


rule sweep_trees:
    output:
        trees=RESULTS + "/trees/sweep.csv",
    log:
        LOGS + "/sweep_trees.log",
    params:
        **job("experiments.trees", sweep="branching levels samples gap"),
    shell:
        RUN_MODULE


rule sweep_dictionary:
    output:
        dictionary=RESULTS + "/trees/sweep-dictionary.csv",
    log:
        LOGS + "/sweep_dictionary.log",
    params:
        **job("experiments.dictionary", sweep="branching levels dimension epsilon"),
    shell:
        RUN_MODULE


rule test_trees:
    output:
        trees=RESULTS + "/trees/test.csv",
    log:
        LOGS + "/test_trees.log",
    params:
        **job("experiments.trees", train="branching levels test_trees"),
    shell:
        RUN_MODULE


rule training_trees:
    input:
        held_out=rules.test_trees.output.trees,
    output:
        trees=RESULTS + "/trees/train-{n_train}.csv",
    log:
        LOGS + "/training_trees-{n_train}.log",
    params:
        **job("experiments.trees", train="branching levels"),
    shell:
        RUN_MODULE


rule training_dictionary:
    output:
        dictionary=RESULTS + "/trees/train-dictionary.csv",
    log:
        LOGS + "/training_dictionary.log",
    params:
        **job("experiments.dictionary", train="branching levels dimension epsilon"),
    shell:
        RUN_MODULE


rule trees:
    input:
        every_run(
            *rules.sweep_trees.output,
            *rules.sweep_dictionary.output,
            *rules.test_trees.output,
            *rules.training_dictionary.output,
        ),
        every_size(rules.training_trees.output.trees),
