import sys
from functools import partial
from pathlib import Path

from innersearch.errors import InputError
from innersearch.pipeline import locks
from innersearch.pipeline.config import VARIANT_NAME, load_plan
from innersearch.pipeline.rules import RUN_MODULE, job_params

try:
    # In rising precedence: config.yaml, --configfile, --config.
    given = workflow.config_settings
    plan = load_plan(Path(workflow.basedir, "config.yaml"), *given.configfiles, given.config)
except InputError as error:
    print(f"innersearch: {error}", file=sys.stderr)
    sys.exit(2)

PYTHON = sys.executable
RESULTS = "results/{variant}/seed-{seed}"
LOGS = "logs/{variant}/seed-{seed}"
job = partial(job_params, plan)


def every_run(*patterns):
    return expand(patterns, variant=plan.variants, seed=plan.seeds)


def every_variant(*patterns):
    return expand(patterns, variant=plan.variants)


def every_table(names):
    return expand(RESULTS + "/{name}.csv", name=names.split(), seed=plan.seeds, allow_missing=True)


wildcard_constraints:
    variant=VARIANT_NAME,
    seed=r"\d+",
    n_train=r"\d+",


include: "workflow/rules/report.smk"
include: "workflow/rules/trees.smk"
include: "workflow/rules/sweep.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/separation.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/summary.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/heads.smk"
include: "workflow/rules/benchmarks.smk"
include: "workflow/rules/game24.smk"
include: "workflow/rules/generalisation.smk"


rule all:
    default_target: True
    input:
        # The tables are listed too, so that deleted ones return even if the figures remain.
        rules.trees.input,
        rules.sweep.input,
        rules.train.input,
        rules.separation.input,
        rules.figures.input,
        every_variant("results/{variant}/summary.csv"),


rule everything:
    input:
        rules.all.input,
        rules.claims.input,
        rules.heads.input,
        rules.benchmarks.input,
        rules.game24.input,
        rules.generalisation.input,


onstart:
    locks.hold(plan.variants)
