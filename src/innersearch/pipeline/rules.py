"""What the rule files are written with: the paths of a run, and the way to a job's function."""

import json
import sys
from collections.abc import Callable, Mapping
from operator import attrgetter
from pathlib import Path, PurePath
from typing import Any

from snakemake.io import expand, report

from innersearch.pipeline.config import Plan
from innersearch.pipeline.sources import settings_read, source_hash

# `printf` is part of the shell, so the system's limit on an argument's length does not apply.
RUN_JOB = (
    "printf '%s\\n' {params.job:q} {params.files:q} "
    "| {params.python:q} -m innersearch.pipeline.job 2>&1 | tee {log:q} >&2"
)


class Run:
    """The variants and seeds that were asked for."""

    def __init__(self, plan: Plan):
        self.plan = plan

    def every_run(self, *patterns: str) -> list[str]:
        """For a target: the paths of every variant and seed."""
        return expand(patterns, variant=self.plan.variants, seed=self.plan.seeds)

    def every_size(self, pattern: str) -> list[str]:
        """For a target: the same, and for every size that Figure 1 trains on."""
        return [
            path
            for variant, settings in self.plan.variants.items()
            for path in expand(
                pattern, variant=variant, seed=self.plan.seeds, n_train=settings.train.sizes
            )
        ]

    def each_seed(self, *tables: str) -> list[str]:
        """For a job that gathers: the named tables of each seed of its variant."""
        return [
            f"results/{{variant}}/seed-{seed}/{table}.csv"
            for table in tables
            for seed in self.plan.seeds
        ]

    def each_size(self, pattern: str, section: str) -> Callable[[Any], list[str]]:
        """For a job that gathers: a path for each size that a section of its settings lists."""

        def paths(wildcards: Any) -> list[str]:
            settings = getattr(self.plan.variants[wildcards.variant], section)
            return expand(pattern, n_train=settings.sizes, **wildcards)

        return paths

    def job(self, function: str | Callable[[Any], str]) -> dict[str, Any]:
        """The parameters of a rule that runs a function, which is named from `experiments` on.

        Snakemake reruns the rule when `job` changes, and so with the function's sources and the
        settings that it reads.
        """

        def describe(wildcards: Any) -> str:
            chosen = function if isinstance(function, str) else function(wildcards)
            name = f"innersearch.experiments.{chosen}"
            settings = self.plan.variants[wildcards.variant]
            return json.dumps(
                {
                    "function": name,
                    "source_hash": source_hash(name.rpartition(".")[0]),
                    "wildcards": dict(wildcards.items()),
                    "settings": {each: attrgetter(each)(settings) for each in settings_read(name)},
                }
            )

        def files(wildcards: Any, input: Mapping[str, Any], output: Mapping[str, Any]) -> str:
            return json.dumps({"inputs": dict(input.items()), "outputs": dict(output.items())})

        return {"python": sys.executable, "job": describe, "files": files}


def reported(path: str) -> Any:
    """A figure that the report shows, with the caption of its name from workflow/report/."""
    name = PurePath(path).stem
    return report(
        path, caption=f"../report/{name}.rst", category="{variant}", labels={"figure": name}
    )


def claims_tables(plan: Plan) -> dict[str, str]:
    """For the report, which shows the verdicts wherever they exist, whatever its target."""
    paths = {variant: Path("results", variant, "claims.csv") for variant in plan.variants}
    return {
        variant: str(path.resolve()) if path.exists() else "" for variant, path in paths.items()
    }
