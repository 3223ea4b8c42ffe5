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
from innersearch.pipeline import ownership, server
from innersearch.pipeline.bridge.arguments import refuse_late_config
from innersearch.pipeline.bridge.internals import Job, Workflow
from innersearch.pipeline.config import Plan
from innersearch.pipeline.planning import limits, refusals
from innersearch.pipeline.planning.freshness import Inspector, Task
from innersearch.pipeline.planning.graph import Graph
from innersearch.pipeline.planning.survey import Survey
from innersearch.results import provenance

REASONS_SHOWN = 10


class Supervisor:
    """Its public methods are the moments of `hooks.Listener`."""

    def __init__(self, workflow: Workflow, plan: Plan, reference: Path):
        self._workflow, self._plan, self._reference = workflow, plan, reference
        self._config_files_read = len(workflow.own_config_files)
        self._inspector = Inspector()
        self._gathered: list[str] = []  # the tables that the run's grids gather
        self._running: list[Task] = []
        self._plain_outputs: set[Path] = set()  # of the plain jobs that run
        self._folders: set[Path] = set()
        self._has_started = False
        if workflow.is_main_process:
            os.environ[ownership.RUN_VARIABLE] = uuid4().hex
        workflow.report_to(self)

    def grid_tables(self, wildcards: Any) -> list[str]:
        """For a job that gathers a grid: each cell's tables in turn, for every seed."""
        with exit_on_bad_input():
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

    def prepare(self) -> None:
        refuse_late_config(self._workflow.own_config_files[self._config_files_read :])
        rules = self._workflow.rules
        self._request = self._workflow.request()
        for rule in rules:
            if rule.is_ours or rule.is_target:
                rule.redirect_inputs(lambda files, values: self._graph.shared(files, values))
        self._graph = Graph(rules, self._plan)
        if self._plan.grids:
            self._end_in_the_grids()
            self._graph = Graph(rules, self._plan)  # a grid's inputs are known only now

    def _end_in_the_grids(self) -> None:
        """Every target ends in the grids that are in use, if it makes something to gather."""
        targets = (Path(path) for rule in self._request.target_rules for path in rule.inputs({}))
        files = self._graph.upstream(targets)
        made = {path.stem for path in files if path.parent.name.startswith("seed-")}
        self._gathered = [name for name in TABLES if TABLES[name].summary and name in made]
        for grid in self._plan.grids if self._gathered else []:
            self._workflow.add_targets([f"results/{grid}/grid.csv", f"figures/{grid}/grid.png"])

    def _is_forced(self, task: Task) -> bool:
        by_file = not self._request.forced_files.isdisjoint(task.outputs)
        return by_file or task.rule in self._request.forced_rules

    def choose_jobs(self) -> set[Path]:
        """The results that must be made."""
        jobs = self._workflow.jobs()
        if not self._workflow.is_main_process:
            _leave_if_orphaned(jobs)
            return set()
        if self._has_started:
            self._inspector = Inspector()
        self._survey = Survey(jobs, self._graph, self._plan, self._inspector, self._is_forced)
        return {path for task in self._survey.stale for path in task.outputs}

    def kept_from_deletion(self) -> set[Path]:
        tasks = set(filter(None, self._survey.tasks.values()))
        kept = {path for task in tasks for path in self._survey.foreign(task)}
        for variant in sorted({task.variant for task in tasks}):
            ownership.lock(variant)
        for path in sorted(kept):
            _say(f"{path} is kept, because its provenance cannot vouch for it.")
        return kept

    def check_plan(self) -> None:
        """By now, options such as --until have left some of the stale jobs out."""
        jobs = self._workflow.jobs()
        planned = {path for job in jobs if job.is_planned for path in job.outputs}
        known = set(self._running)
        new = [t for t in self._survey.stale if t.outputs[0] in planned and t not in known]
        refusals.other_spellings(jobs, self._request.target_files, self._graph)
        refusals.forbidden_rules(jobs, self._workflow.allowed_rules)
        refusals.stale_inputs(jobs, self._survey)
        refusals.edited_results([t for t in new if not self._is_forced(t)], self._inspector)
        self._running += new
        limits.check(self._running, self._plan, self._workflow.workers)
        self._explain(new)

        plain = {path for path in planned if not self._survey.tasks.get(path)} - self._plain_outputs
        self._plain_outputs |= plain
        if self._has_started:
            self._claim(new, plain)

    def _explain(self, tasks: list[Task]) -> None:
        """Snakemake only says that a job is forced."""
        lines = [
            f"{task.outputs[0]} is to be remade, because {self._survey.stale[task]}."
            for task in tasks
            if task.outputs[0].exists()
        ]
        if len(lines) > REASONS_SHOWN:
            lines[REASONS_SHOWN:] = [f"{len(lines) - REASONS_SHOWN:,} more are to be remade."]
        for line in lines:
            _say(line)

    def start(self) -> None:
        """Not called for a dry run, or when there is nothing to do."""
        self._has_started = True
        self._claim(self._running, self._plain_outputs)
        os.environ.pop(server.VARIABLE, None)  # a job may itself have started this run
        if self._workflow.runs_locally and len(self._running) > 1 and sys.platform == "linux":
            server.start()

    def _claim(self, tasks: list[Task], plain_outputs: set[Path]) -> None:
        if tasks and self._workflow.only_touches:
            raise InputError("--touch cannot make a result fresh; only its provenance can")
        for variant in sorted({task.variant for task in tasks}):
            ownership.lock(variant)
        folders = {ownership.run_folder(path) for task in tasks for path in task.outputs}
        for folder in folders - self._folders:
            ownership.take_over(folder)
        self._folders |= folders
        # With `ruleorder`, a plain rule can take the place of one of ours.
        replaced = [
            path
            for path in sorted(plain_outputs)
            if path.is_file() and len(path.parts) > 2 and provenance.read_checkable(path)
        ]
        _set_aside([*(path for task in tasks for path in self._survey.foreign(task)), *replaced])

    def succeed(self) -> None:
        """Another run, or a change to config.yaml on a cluster, may have got in between."""
        self.end()
        inspector = Inspector()
        for task in self._running:
            # Snakemake has by now deleted what a plain rule marks as temp().
            if not all(path.exists() for paths in task.inputs.values() for path in paths):
                continue
            if reason := inspector.why_stale(task, self._plan.values(task.variant)):
                raise InputError(f"{task.outputs[0]} is not what this run asked for: {reason}")

    def end(self) -> None:
        for folder in self._folders:
            ownership.give_up(folder)

    def conclude(self) -> None:
        """`verify` ends the run itself, so that its sentence comes last."""
        if not any(rule.name == "verify" for rule in self._request.target_rules):
            return
        if not any(job.rule.name == "verify" for job in self._workflow.jobs()):
            raise InputError("nothing was verified, since an option left some of the jobs out")
        from innersearch.pipeline.verify import verify  # SciPy is slow to import

        sys.exit(verify(self._reference, list(self._plan.variants), set(self._survey.tasks)))


def _say(line: str) -> None:
    print(f"innersearch: {line}", file=sys.stderr)


def _leave_if_orphaned(jobs: list[Job]) -> None:
    """On a cluster, Snakemake would go on to delete the outputs, which may be a newer run's."""
    results = (job.outputs[0] for job in jobs if job.rule.is_ours and job.is_planned)
    if not all(map(ownership.is_ours, results)):
        _say("the run of this job has ended, so it stops.")
        sys.exit(0)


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
        _say(f"moved {paths[0]}{more} to {folder}, to keep it safe.")
