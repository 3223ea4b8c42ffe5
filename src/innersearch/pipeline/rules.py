"""What the rule files are written with: the files of a run, and the way to a job's function."""

import copy
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from snakemake.io import expand

from innersearch.errors import InputError, exit_on_bad_input
from innersearch.experiments.catalogue import TABLES
from innersearch.experiments.claims.criteria import paper
from innersearch.experiments.schema import Settings
from innersearch.pipeline import ownership, server
from innersearch.pipeline.arguments import our_part
from innersearch.pipeline.config import Plan
from innersearch.pipeline.grids import VariantGrid
from innersearch.pipeline.planning.freshness import why_stale
from innersearch.pipeline.planning.graph import Files, Graph, Rule, Wildcards
from innersearch.pipeline.planning.recipes import Recipes
from innersearch.pipeline.planning.spellings import Spellings
from innersearch.pipeline.planning.tasks import Task
from innersearch.pipeline.report import settings_behind

PYTHON = "INNERSEARCH_PYTHON"  # a variable, so that the report shows no path of this machine
_MEMORY = " ".join(map("=".join, server.KEEP_FREED_MEMORY.items()))
_PROGRAM = f'{_MEMORY} "${PYTHON}" -m {server.__name__}'
RUN_JOB = _PROGRAM + " {input.recipe[0]:q} 2>&1 | tee {log:q} >&2"
WHY = "{rule} makes {output[0]}, because {params.runs_when}."
DONE = "The target {rule} is complete."


class Run:
    """The variants and seeds that were asked for. `rules` and `config` are Snakemake's."""

    def __init__(self, plan: Plan, rules: Any, config: Mapping[str, Any], cores: int):
        self.plan = plan
        self._graph, self._recipes = Graph(rules, plan), Recipes(plan, cores)
        self.spellings = Spellings(self._graph)
        self._config, self._config_as_read = config, copy.deepcopy(our_part(config))
        self._gathered: set[str] = set()  # the tables that the run's grids gather
        os.environ[PYTHON] = sys.executable
        if ownership.is_main_process() and (retired := plan.retired_settings()):
            names = ", ".join(retired)
            print(
                f"innersearch: these settings are retired, and do nothing: {names}", file=sys.stderr
            )
        if ownership.is_main_process() and sys.platform == "linux":
            server.start()
        else:
            os.environ.pop(server.VARIABLE, None)  # a cluster's job stays on its own node

    def tracked(
        self, rule: str, constraints: Mapping[str, str] | None = None, **inputs: Files
    ) -> dict[str, Callable[[Any], str | list[str]]]:
        """The inputs of a rule that runs a job: those that are named, and its recipe file."""
        self._graph.rules[rule] = Rule(rule, inputs, constraints or {})

        def named(name: str) -> Callable[[Any], str | list[str]]:
            def paths(wildcards: Any) -> str | list[str]:
                files = self._task(rule, wildcards).inputs[name]
                plain = self._graph.plain
                return list(map(plain, files)) if isinstance(files, list) else plain(files)

            return paths

        def recipe(wildcards: Any) -> list[str]:
            with exit_on_bad_input():
                return self._recipes.inputs_for(self._task(rule, wildcards), self._graph.prefix)

        return {name: named(name) for name in inputs} | {"recipe": recipe}

    def _task(self, rule: str, wildcards: Any) -> Task:
        with exit_on_bad_input():
            if our_part(self._config) != self._config_as_read:
                raise InputError("to change our settings, put your configfile: before include:")
            return self._graph.task(rule, dict(wildcards.items()))

    def job(self, function: str) -> dict[str, Any]:
        """The parameters of a rule that runs a function, which is named from `experiments` on.

        Snakemake does not watch a parameter that takes `input`, so these never cause a rerun.
        """

        def reason(wildcards: Any, input: Any, output: Any) -> str:
            return self._recipes.reason(_planned_task(input, output))

        def settings(wildcards: Any, input: Any, output: Any) -> dict[str, str]:
            return settings_behind(Path(output[0]), input)

        return {"function": function, "runs_when": reason, "settings": settings}

    def target(self, *groups: Iterable[str]) -> Callable[[Any], list[str]]:
        """The input of a stage's target: its files, and then the grids that gather them."""

        def paths(_: Any) -> list[str]:
            graph = self._graph
            with exit_on_bad_input():
                files = [graph.shared(graph.plain(path)) for group in groups for path in group]
                behind = map(Path, graph.upstream(files) if self.plan.grids else [])
            made = {path.stem for path in behind if path.parent.name.startswith("seed-")}
            tables = {name for name in made & TABLES.keys() if TABLES[name].summary}
            self._gathered |= tables
            for grid in self.plan.grids if tables else []:
                files += [f"results/{grid}/grid.csv", f"figures/{grid}/grid.png"]
            return files

        return paths

    def inputs_of(self, targets: Iterable[str]) -> list[Any]:
        """Of those that exist, since a user's rule file need not have a target."""
        return [rule.input for rule in map(self._graph.snakemake_rule, targets) if rule]

    def require_fresh(self, path: str) -> None:
        """Refuse to put a stale result into Snakemake's report, which remakes nothing."""
        with exit_on_bad_input():
            task = self._graph.producer(path)
            if task and (reason := why_stale(task, self.plan.values(task.variant))):
                raise InputError(
                    f"the results are stale, so there is no report: {task.result} must be remade, "
                    f"because {reason}. Run the same command without --report first."
                )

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

    def settings(self, wildcards: Wildcards) -> Settings:
        return self.plan.settings(wildcards["variant"])

    def each_seed(self, *tables: str) -> list[str]:
        """For a job that gathers: the named tables of each seed of its variant."""
        return [
            f"results/{{variant}}/seed-{seed}/{table}.csv"
            for table in tables
            for seed in self.plan.seeds
        ]

    def each_size(self, pattern: str) -> Callable[[Wildcards], list[str]]:
        """For a job that gathers: a path for each size that Figure 1 trains on."""

        def paths(wildcards: Wildcards) -> list[str]:
            return expand(pattern, n_train=self.settings(wildcards).train.sizes, **wildcards)

        return paths

    def grid_tables(self, wildcards: Wildcards) -> list[str]:
        """For a job that gathers a grid: each cell's tables in turn, for every seed."""
        grid = self._grid(wildcards)
        gathered = [name for name in TABLES if name in self._gathered]
        default = [name for name, table in TABLES.items() if table.summary == "summary"]
        return [
            f"results/{cell}/seed-{seed}/{table}.csv"
            for cell in grid.cells
            for table in grid.tables or gathered or default
            for seed in self.plan.seeds
        ]

    def first_size_tables(self, wildcards: Wildcards) -> list[str]:
        """The sensitivity grid at the paper's first size, if Figure 1's verdict can use it."""
        variant, sizes = wildcards["variant"], self.settings(wildcards).train.sizes
        if self.plan.grid_of(variant) or not set(paper.TEST_ACCURACY) <= set(sizes):
            return []
        grid = self.plan.sensitivity_grid(variant)
        return [f"results/{grid}/seed-{seed}/first_size.csv" for seed in self.plan.seeds]

    def first_size_models(self, wildcards: Wildcards) -> list[str]:
        """The table of each cell's model at that size."""
        name = f"seed-{wildcards['seed']}/models/n-{min(paper.TEST_ACCURACY)}.csv"
        return [f"results/{cell}/{name}" for cell in self._grid(wildcards).cells]

    def _grid(self, wildcards: Wildcards) -> VariantGrid:
        if grid := self.plan.grid(wildcards["variant"]):
            return grid
        raise InputError(f"{wildcards['variant']} is not a grid")


@exit_on_bad_input()
def _planned_task(input: Any, output: Any) -> Task:
    """The task of a rule's recipe file, which must be about the files that the rule names."""
    if "recipe" in input.keys():  # noqa: SIM118
        task = Task.read(Path(input.recipe[0]))
        if list(task.outputs.values()) == list(map(Path, output)):
            return task
    raise InputError(f"the rule for {output[0]} needs `input: **tracked(NAME)`, with its own name")
