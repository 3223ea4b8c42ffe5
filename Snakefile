import gc
from pathlib import Path

from innersearch.errors import exit_on_bad_input
from innersearch.pipeline.bridge.arguments import read_plan
from innersearch.pipeline.config import VARIANT_NAME
from innersearch.pipeline.bridge.internals import Workflow
from innersearch.pipeline.ownership import RUN_VARIABLE
from innersearch.pipeline.report import report_values, reported
from innersearch.pipeline.rules import RUN_JOB, Run
from innersearch.pipeline.supervisor import Supervisor

# The collector would otherwise scan all that Snakemake has imported, again and again.
gc.freeze()

# This file's folder, even where another Snakefile includes it.
INNERSEARCH = Path(str(workflow.current_basedir))

with exit_on_bad_input():
    internals = Workflow(workflow)
    plan = read_plan(INNERSEARCH / "config.yaml", internals)

supervisor = Supervisor(internals, plan, reference=INNERSEARCH / "results/reference")
helpers = Run(plan)
job, each_seed, each_size = helpers.job, helpers.each_seed, helpers.each_size
every_run, every_size = helpers.every_run, helpers.every_size
config.update(report_values(plan))

# A stage is a rule file that ends in a target of its own name.
STAGES = sorted(path.stem for path in INNERSEARCH.glob("workflow/rules/[!.]*.smk"))


report: "workflow/report/overview.rst"


envvars:
    RUN_VARIABLE,


wildcard_constraints:
    variant=f"(?!reference/){VARIANT_NAME}",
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
    # A job without outputs always runs, and so the supervisor's last hook does too.
    shell:
        "echo 'Comparing with results/reference.' | tee {log:q} >&2"


rule everything:
    input:
        [getattr(rules, stage).input for stage in STAGES if rules.has(stage)],
