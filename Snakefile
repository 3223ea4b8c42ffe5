import sys
from pathlib import Path

from innersearch.errors import InputError
from innersearch.pipeline import locks
from innersearch.pipeline.config import VARIANT_NAME, load_plan
from innersearch.pipeline.rules import RUN_JOB, Run, claims_tables, reported

try:
    # In rising precedence: config.yaml, --configfile, --config.
    given = workflow.config_settings
    plan = load_plan(Path(workflow.basedir, "config.yaml"), *given.configfiles, given.config)
except InputError as error:
    print(f"innersearch: {error}", file=sys.stderr)
    sys.exit(2)

helpers = Run(plan)
job, each_seed, each_size = helpers.job, helpers.each_seed, helpers.each_size
every_run, every_size = helpers.every_run, helpers.every_size
config["claims_tables"] = claims_tables(plan)

# A stage is a rule file that ends in a target of its own name.
STAGES = sorted(path.stem for path in Path(workflow.basedir, "workflow/rules").glob("[!.]*.smk"))


report: "workflow/report/overview.rst"


wildcard_constraints:
    variant=VARIANT_NAME,
    seed=r"\d+",
    n_train=r"\d+",


for stage in STAGES:

    include: f"workflow/rules/{stage}.smk"


rule all:
    default_target: True
    input:
        # The tables are listed too, so that deleted ones return even if the figures remain.
        rules.trees.input,
        rules.sweep.input,
        rules.train.input,
        rules.separation.input,
        rules.figures.input,
        rules.summary.input,


rule everything:
    input:
        [getattr(rules, stage).input for stage in STAGES],


onstart:
    locks.hold(plan.variants)
