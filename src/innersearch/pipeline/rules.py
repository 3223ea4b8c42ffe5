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
from innersearch.experiments.train.problems import is_the_papers
from innersearch.pipeline import ownership, server
from innersearch.pipeline.arguments import our_part
from innersearch.pipeline.config import Plan
from innersearch.pipeline.grids import VariantGrid
from innersearch.pipeline.planning.freshness import why_stale
from innersearch.pipeline.planning.graph import Files, Graph, Rule, Wildcards
from innersearch.pipeline.planning.recipes import Recipes
from innersearch.pipeline.planning.spellings import Spellings
from innersearch.pipeline.planning.tasks import Task
from innersearch.pipeline.report import settings_behind, tables_shown

PYTHON = "INNERSEARCH_PYTHON"  # a variable, so that the report shows no path of this machine
_MEMORY = " ".join(f"{name}={value}" for name, value in server.KEEP_FREED_MEMORY.items())
_PROGRAM = f'{_MEMORY} "${PYTHON}" -m {server.__name__}'
RUN_JOB = _PROGRAM + " {input.recipe[0]:q} 2>&1 | tee {log:q} >&2"
WHY = "{rule} makes {output[0]}, because {params.runs_when}."
DONE = "The target {rule} is complete."


class Run:
    """The variants and seeds that were asked for, with the helpers that rule files call.

    `rules` and `config` are Snakemake's.
    """

    def __init__(self, plan: Plan, rules: Any, config: Mapping[str, Any], cores: int):
        self.plan = plan
        self._graph = Graph(rules, plan)
        self._recipes = Recipes(plan, cores)
        self.spellings = Spellings(self._graph)
        self._config = config
        self._config_as_read = copy.deepcopy(our_part(config))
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
        """Return the inputs of a rule that runs a job: the named ones, and its recipe file."""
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
        """Return the `params` of a rule that runs a function, such as `gather.stack`.

        The function is named relative to `innersearch.experiments`. Snakemake does not watch a
        parameter that takes `input`, so what the log and the report say never causes a rerun.
        """

        def reason(wildcards: Any, input: Any, output: Any) -> str:
            return self._recipes.reason(_planned_task(input, output))

        def settings(wildcards: Any, input: Any, output: Any) -> dict[str, str]:
            return settings_behind(Path(output[0]), input)

        def shows(wildcards: Any, input: Any, output: Any) -> dict[str, str]:
            return tables_shown(output)

        return {"function": function, "runs_when": reason, "settings": settings, "shows": shows}

    def target(self, *groups: Iterable[str]) -> Callable[[Any], list[str]]:
        """Return the input of a stage's target: its files, and the grids that gather them."""

        def paths(_: Any) -> list[str]:
            graph = self._graph
            with exit_on_bad_input():
                files = [graph.shared(graph.plain(path)) for group in groups for path in group]
                behind = map(Path, graph.upstream(files) if self.plan.grids else [])
            made = {path.stem for path in behind if path.parent.name.startswith("seed-")}
            tables = {name for name in made & TABLES.keys() if TABLES[name].summary}
            self._gathered |= tables
            if tables:
                for grid in self.plan.grids:
                    files += [
                        f"results/{grid}/grid.csv",
                        f"results/{grid}/latex/grid.tex",
                        f"figures/{grid}/grid.png",
                    ]
            return files

        return paths

    def inputs_of(self, targets: Iterable[str]) -> list[Any]:
        """Return the inputs of the named targets.

        A name without a rule is skipped, since a user's rule file need not have a target.
        """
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
        """Return the paths for every variant and seed, for use in a target."""
        return expand(patterns, variant=self.plan.variants, seed=self.plan.seeds)

    def every_size(self, pattern: str) -> list[str]:
        """Return the paths for every variant, seed and training size, for use in a target."""
        return [
            path
            for variant, settings in self.plan.variants.items()
            for path in expand(
                pattern, variant=variant, seed=self.plan.seeds, n_train=settings.train.sizes
            )
        ]

    def settings(self, wildcards: Wildcards) -> Settings:
        """Return the settings of the variant that the wildcards name."""
        return self.plan.settings(wildcards["variant"])

    def each_seed(self, *tables: str) -> list[str]:
        """Return the patterns of the named tables in each seed, for a job that gathers them."""
        return [
            f"results/{{variant}}/seed-{seed}/{table}.csv"
            for table in tables
            for seed in self.plan.seeds
        ]

    def each_size(self, pattern: str) -> Callable[[Wildcards], list[str]]:
        """Return an input function that gives a path for each size that Figure 1 trains on."""

        def paths(wildcards: Wildcards) -> list[str]:
            return expand(pattern, n_train=self.settings(wildcards).train.sizes, **wildcards)

        return paths

    def grid_tables(self, wildcards: Wildcards) -> list[str]:
        """Return the tables that a grid gathers: each cell's in turn, for every seed."""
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
        """Return the sensitivity grid's tables at the paper's first size, one for each seed.

        There are none where Figure 1's verdict cannot use them: in a grid's cell, and in a variant
        that trains on another problem or lacks one of the sizes that the paper quotes.
        """
        variant = wildcards["variant"]
        train = self.settings(wildcards).train
        has_the_sizes = set(paper.TEST_ACCURACY) <= set(train.sizes)
        is_judged = is_the_papers(train.problem, train.gap) and has_the_sizes
        if self.plan.grid_of(variant) or not is_judged:
            return []
        grid = self.plan.sensitivity_grid(variant)
        return [f"results/{grid}/seed-{seed}/first_size.csv" for seed in self.plan.seeds]

    def first_size_models(self, wildcards: Wildcards) -> list[str]:
        """Return the table of each cell's model at the first size that the paper quotes."""
        name = f"seed-{wildcards['seed']}/models/n-{min(paper.TEST_ACCURACY)}.csv"
        return [f"results/{cell}/{name}" for cell in self._grid(wildcards).cells]

    def _grid(self, wildcards: Wildcards) -> VariantGrid:
        if grid := self.plan.grid(wildcards["variant"]):
            return grid
        raise InputError(f"{wildcards['variant']} is not a grid")


@exit_on_bad_input()
def _planned_task(input: Any, output: Any) -> Task:
    """Return the task in a rule's recipe file, after checking that it has the rule's outputs."""
    if "recipe" in input.keys():  # noqa: SIM118
        task = Task.read(Path(input.recipe[0]))
        if list(task.outputs.values()) == list(map(Path, output)):
            return task
    raise InputError(f"the rule for {output[0]} needs `input: **tracked(NAME)`, with its own name")
