import gc
from pathlib import Path

from innersearch.errors import exit_on_bad_input
from innersearch.pipeline.config import VARIANT_NAME, load_plan
from innersearch.pipeline.internals import Workflow
from innersearch.pipeline.ownership import RUN_VARIABLE
from innersearch.pipeline.report import report_values, reported
from innersearch.pipeline.rules import RUN_JOB, Run
from innersearch.pipeline.supervisor import Supervisor

# The collector would otherwise scan all that Snakemake has imported, again and again.
gc.freeze()

with exit_on_bad_input():
    internals = Workflow(workflow)
    # In rising precedence: config.yaml, --configfile, --config.
    plan = load_plan(Path(workflow.basedir, "config.yaml"), *internals.config_layers)

supervisor, helpers = Supervisor(internals, plan), Run(plan)
job, each_seed, each_size = helpers.job, helpers.each_seed, helpers.each_size
every_run, every_size = helpers.every_run, helpers.every_size
config.update(report_values(plan))

# A stage is a rule file that ends in a target of its own name.
STAGES = sorted(path.stem for path in Path(workflow.basedir, "workflow/rules").glob("[!.]*.smk"))


report: "workflow/report/overview.rst"


envvars:
    RUN_VARIABLE,


wildcard_constraints:
    variant=VARIANT_NAME,
    seed=r"\d+",
    n_train=r"\d+",
    problem=r"[a-z-]+",


for stage in STAGES:

    include: f"workflow/rules/{stage}.smk"


rule all:
    default_target: True
    input:
        rules.trees.input,
        rules.sweep.input,
        rules.train.input,
        rules.separation.input,
        rules.figures.input,
        every_run("results/{variant}/summary.csv"),


rule verify:
    input:
        rules.all.input,
    log:
        "logs/verify.log",
    localrule: True
    # A job without outputs always runs, and so `onsuccess` does too.
    shell:
        "echo 'Comparing with results/reference.' | tee {log:q} >&2"


rule everything:
    input:
        [getattr(rules, stage).input for stage in STAGES],


supervisor.watch_rules()


onstart:
    supervisor.start()


onsuccess:
    supervisor.succeed()
    supervisor.verify_if_asked(Path(workflow.basedir, "results/reference"))


onerror:
    supervisor.end()
