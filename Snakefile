import gc
from pathlib import Path

from innersearch.errors import InputError, exit_on_bad_input
from innersearch.pipeline.arguments import read_plan
from innersearch.pipeline.ownership import RUN_VARIABLE
from innersearch.pipeline.planning.graph import WILDCARDS
from innersearch.pipeline.report import findings, reported_in
from innersearch.pipeline.rules import DONE, RUN_JOB, WHY, Run

# The collector would otherwise scan all that Snakemake has imported, again and again.
gc.freeze()

# This file's folder, even where another Snakefile includes it.
INNERSEARCH = Path(str(workflow.current_basedir))
# A stage is a rule file that ends in a target of its own name.
STAGES = sorted(path.stem for path in INNERSEARCH.glob("workflow/rules/[!.]*.smk"))
CORES = workflow.cores or 1

with exit_on_bad_input():
    # Rules from another commit than the installed package's would not fit its jobs.
    if not INNERSEARCH.is_dir():
        raise InputError(
            "this Snakefile must lie on disk, so name a clone's, or the installed package's: "
            'str(importlib.resources.files("innersearch") / "packaged/Snakefile")'
        )
    is_included = not INNERSEARCH.samefile(workflow.basedir)
    plan = read_plan(INNERSEARCH / "config.yaml", config, is_included)

helpers = Run(plan, rules, config, CORES)
tracked, job, target = helpers.tracked, helpers.job, helpers.target
each_seed, each_size = helpers.each_seed, helpers.each_size
every_run, every_size = helpers.every_run, helpers.every_size
CAPTIONS = INNERSEARCH / "workflow/report"
# Every output of a job needs `update`, or Snakemake deletes it, edits and all, before the job.
reported = lambda path: update(reported_in(plan, CAPTIONS, path, helpers.require_fresh))
config["innersearch_findings"] = findings(plan, CAPTIONS)


report: "workflow/report/overview.rst"


envvars:
    RUN_VARIABLE,


wildcard_constraints:
    **WILDCARDS,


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
        target(every_run("results/{variant}/summary.csv")),
    message:
        DONE


rule everything:
    input:
        helpers.inputs_of(STAGES),
    message:
        DONE


include: "workflow/guards.smk"
include: "workflow/verify.smk"
