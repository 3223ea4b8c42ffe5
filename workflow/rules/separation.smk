rule separation_table:
    output:
        table=RESULTS + "/separation.csv",
    log:
        LOGS + "/separation.log",
    params:
        **job("experiments.separation", separation="zetas depths trials"),
    shell:
        RUN_MODULE


rule separation:
    input:
        every_run(rules.separation_table.output.table),
