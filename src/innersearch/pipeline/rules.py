"""What the rule files are written with: the paths of a run, and the way to a job's function."""

import json
import sys
from collections.abc import Callable, Mapping
from typing import Any

from snakemake.io import expand

from innersearch.claims import paper
from innersearch.errors import InputError, exit_on_bad_input
from innersearch.experiments.schema import Settings
from innersearch.pipeline.config import Plan
from innersearch.pipeline.server import KEEP_FREED_MEMORY
from innersearch.pipeline.sources import settings_read, source_hash
from innersearch.results.provenance import Recipe

# `printf` is part of the shell, so the system's limit on an argument's length does not apply.
RUN_JOB = (
    "printf '%s\\n' {params.request:q} "
    "| {params.environment} {params.python:q} -m innersearch.pipeline.server 2>&1 "
    "| tee {log:q} >&2"
)


class Run:
    """The variants and seeds that were asked for."""

    def __init__(self, plan: Plan):
        self.plan = plan

    def settings(self, wildcards: Any) -> Settings:
        with exit_on_bad_input():
            return self.plan.settings(wildcards.variant)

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
            settings = getattr(self.settings(wildcards), section)
            return expand(pattern, n_train=settings.sizes, **wildcards)

        return paths

    def first_size_tables(self, wildcards: Any) -> list[str]:
        """The sensitivity grid at the paper's first size, if Figure 1's verdict can use it."""
        variant, sizes = wildcards.variant, self.settings(wildcards).train.sizes
        if self.plan.grid_of(variant) or not set(paper.TEST_ACCURACY) <= set(sizes):
            return []
        grid = self.plan.sensitivity_grid(variant)
        return [f"results/{grid}/seed-{seed}/first_size.csv" for seed in self.plan.seeds]

    def first_size_models(self, wildcards: Any) -> list[str]:
        """The table of each cell's model at that size."""
        with exit_on_bad_input():
            if (grid := self.plan.grid(wildcards.variant)) is None:
                raise InputError(f"{wildcards.variant} is not a grid")
        name = f"seed-{wildcards.seed}/models/n-{min(paper.TEST_ACCURACY)}.csv"
        return [f"results/{cell}/{name}" for cell in grid.cells]

    def job(self, function: str | Callable[[Any], str]) -> dict[str, Any]:
        """The parameters of a rule that runs a function, which is named from `experiments` on."""

        def recipe(wildcards: Any) -> Recipe:
            chosen = function if isinstance(function, str) else function(wildcards)
            job = f"innersearch.experiments.{chosen}"
            values = self.plan.values(wildcards.variant)
            read = [name.format(**wildcards).replace("-", "_") for name in settings_read(job)]
            if unknown := set(read) - values.keys():
                raise InputError(f"{chosen} reads {min(unknown)}, which is not a setting")
            return Recipe(
                job,
                source_hash(job.rpartition(".")[0]),
                {name: value for name, value in wildcards.items() if name != "variant"},
                {name: values[name] for name in read},
            )

        def request(wildcards: Any, input: Mapping[str, Any], output: Mapping[str, Any]) -> str:
            files = {"inputs": dict(input.items()), "outputs": dict(output.items())}
            return json.dumps({"recipe": recipe(wildcards), **files})

        return {
            "environment": " ".join(map("=".join, KEEP_FREED_MEMORY.items())),
            "python": sys.executable,
            "recipe": recipe,
            "request": request,
        }
