"""Puts the provenance in charge of a Snakemake run, from its plan to its end."""

import os
import sys
from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

from innersearch.errors import InputError, exit_on_bad_input
from innersearch.experiments.catalogue import TABLES
from innersearch.pipeline import ownership
from innersearch.pipeline.config import Plan
from innersearch.pipeline.internals import Rule, Workflow
from innersearch.pipeline.planning import limits
from innersearch.pipeline.planning.freshness import Inspector, Task
from innersearch.pipeline.planning.graph import Graph
from innersearch.pipeline.planning.survey import Survey
from innersearch.results import provenance

REASONS_SHOWN = 10


class Supervisor:
    def __init__(self, workflow: Workflow, plan: Plan):
        self._workflow, self._plan = workflow, plan
        self._graph = Graph([], plan)
        self._survey: Survey | None = None
        self._gathered: list[str] = []  # the tables that the run's grids gather
        self._running: list[Task] = []
        self._folders: set[Path] = set()
        if workflow.is_main_process:
            os.environ[ownership.RUN_VARIABLE] = uuid4().hex

    def watch_rules(self) -> None:
        """An input function is the first of our code to run once the targets are known."""
        rules = self._workflow.rules
        self._graph = Graph(rules, self._plan)
        for rule in rules:
            rule.redirect_inputs(self._graph.shared)
            rule.add_input(self._before_the_first_job_is_planned)
            if rule.is_target:
                rule.add_input(self._grid_files)

    def _grid_files(self, wildcards: Any) -> list[str]:
        """Every target ends in the grids that are in use, if it makes something to gather."""
        files = ["results/{grid}/grid.csv", "figures/{grid}/grid.png"] if self._gathered else []
        return [path.format(grid=grid) for grid in self._plan.grids for path in files]

    def grid_tables(self, wildcards: Any) -> list[str]:
        """For a job that gathers a grid: each cell's tables in turn, for every seed."""
        with exit_on_bad_input():
            self._before_the_first_job_is_planned(wildcards)
            grid = self._plan.grid(wildcards.variant)
            if grid is None:
                raise InputError(f"{wildcards.variant} is not a grid")
        default = [name for name, table in TABLES.items() if table.summary == "summary"]
        return [
            f"results/{cell}/seed-{seed}/{table}.csv"
            for cell in grid.cells
            for table in grid.tables or self._gathered or default
            for seed in self._plan.seeds
        ]

    def _before_the_first_job_is_planned(self, wildcards: Any) -> list[str]:
        with exit_on_bad_input():
            if not self._workflow.is_main_process:
                self._leave_if_orphaned(wildcards.variant)
            elif self._survey is None:
                self._choose_jobs()
        return []

    def _leave_if_orphaned(self, variant: str) -> None:
        """On a cluster, Snakemake would go on to delete the outputs, which may be a newer run's."""
        if not any(ownership.is_ours(Path(kind, variant)) for kind in ("results", "figures")):
            print("innersearch: the run of this job has ended, so it stops.", file=sys.stderr)
            sys.exit(0)

    def _choose_jobs(self) -> None:
        request = self._workflow.request()

        def is_forced(task: Task) -> bool:
            by_file = not request.forced_files.isdisjoint(task.outputs)
            return by_file or task.rule in request.forced_rules

        survey = self._survey = Survey(self._graph, self._plan, is_forced)
        if self._plan.grids:
            files = self._graph.upstream(_inputs_of(request.target_rules))
            made = {path.stem for path in files if path.parent.name.startswith("seed-")}
            self._gathered = [name for name in TABLES if TABLES[name].summary and name in made]
        for path in request.target_files:
            if path.is_absolute() and self._graph.producer(Path(os.path.relpath(path))):
                raise InputError(f"name the target {path} as {os.path.relpath(path)}")
        for path in (*_inputs_of(request.target_rules), *request.target_files):
            survey.visit(path)
        limits.check(survey.stale, self._plan, self._workflow.workers)
        stale = [path for task in survey.stale for path in task.outputs]
        self._workflow.rerun_only(stale, known=survey.tasks)
        self._explain(survey)

    def _explain(self, survey: Survey) -> None:
        """Snakemake only says that a job is forced."""
        lines = [
            f"{task.outputs[0]} is to be remade, because {reason}."
            for task, reason in survey.stale.items()
            if task.outputs[0].exists()
        ]
        if len(lines) > REASONS_SHOWN:
            lines[REASONS_SHOWN:] = [f"{len(lines) - REASONS_SHOWN:,} more are to be remade."]
        for line in lines:
            print(f"innersearch: {line}", file=sys.stderr)

    def start(self) -> None:
        """Not called for a dry run, or when there is nothing to do."""
        assert self._survey
        # Options such as --until leave some of the stale jobs out.
        planned = self._workflow.planned_outputs()
        self._running = [task for task in self._survey.stale if task.outputs[0] in planned]
        outputs = {path for task in self._running for path in task.outputs}
        with exit_on_bad_input():
            if self._workflow.only_touches:
                raise InputError("--touch cannot make a result fresh; only its provenance can")
            for variant in sorted({task.variant for task in self._running}):
                ownership.lock(variant)
            self._folders = set(map(ownership.run_folder, outputs))
            for folder in self._folders:
                ownership.take_over(folder)
            _set_aside([path for path in self._survey.foreign if path in outputs])

    def succeed(self) -> None:
        """Another run, or a change to config.yaml on a cluster, may have got in between."""
        self.end()
        inspector = Inspector()
        with exit_on_bad_input():
            for task in self._running:
                if reason := inspector.why_stale(task, self._plan.values(task.variant)):
                    raise InputError(f"{task.outputs[0]} is not what this run asked for: {reason}")

    def verify_if_asked(self, reference: Path) -> None:
        """It ends the run itself, so that its sentence comes last."""
        if any(rule.name == "verify" for rule in self._workflow.request().target_rules):
            from innersearch.pipeline.verify import verify  # SciPy is slow to import

            assert self._survey
            with exit_on_bad_input():
                sys.exit(verify(reference, list(self._plan.variants), set(self._survey.tasks)))

    def end(self) -> None:
        for folder in self._folders:
            ownership.give_up(folder)


def _inputs_of(targets: list[Rule]) -> list[Path]:
    return [Path(path) for rule in targets for path in rule.inputs({})]


def _set_aside(results: list[Path]) -> None:
    """Move results and their provenance into a new folder within their variant's."""
    by_variant = defaultdict(list)
    for path in results:
        by_variant[Path(*path.parts[:2])].append(path)
    for variant, paths in by_variant.items():
        names = (variant / f"set-aside-{number}" for number in count(1))
        folder = next(name for name in names if not name.exists())
        for path in (*paths, *(path.with_suffix(provenance.SUFFIX) for path in paths)):
            if path.exists():
                target = folder / path.relative_to(variant)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.rename(target)
        more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
        print(f"innersearch: moved {paths[0]}{more} to {folder}, to keep it safe.", file=sys.stderr)
