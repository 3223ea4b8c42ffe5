"""Which of a run's jobs are stale: a walk up from each of them, asking the provenance."""

from collections.abc import Callable
from pathlib import Path

from innersearch.pipeline.bridge.internals import Job
from innersearch.pipeline.config import Plan
from innersearch.pipeline.planning.freshness import Inspector, State, Task
from innersearch.pipeline.planning.graph import Graph


class Survey:
    def __init__(
        self,
        jobs: list[Job],
        graph: Graph,
        plan: Plan,
        inspector: Inspector,
        is_forced: Callable[[Task], bool],
    ):
        self._graph, self._plan = graph, plan
        self._inspector, self._is_forced = inspector, is_forced
        self._jobs = {path: job for job in jobs for path in job.outputs}
        self.tasks: dict[Path, Task | None] = {}  # by file; None if no job of ours makes it
        self.stale: dict[Task, str] = {}  # with the reason, and after all that it depends on
        for job in jobs:
            for path in (*map(Path, job.inputs), *job.outputs):
                self._visit(path)

    def _visit(self, path: Path) -> Task | None:
        if path not in self.tasks:
            task = self.tasks[path] = self._producer(path)
            if task:
                self.tasks.update(dict.fromkeys(task.outputs, task))
                self._judge(task)
        return self.tasks[path]

    def _producer(self, path: Path) -> Task | None:
        """Snakemake's choice among the rules, unless it dropped the job for want of an input."""
        if job := self._jobs.get(path):
            return self._graph.task(job.rule, job.wildcards) if job.rule.is_ours else None
        return self._graph.producer(path)

    def _is_planned(self, path: Path) -> bool:
        return path in self._jobs and self._jobs[path].is_planned

    def _judge(self, task: Task) -> None:
        inputs = [path for paths in task.inputs.values() for path in paths]
        upstream = [self._visit(path) for path in inputs]
        if self._is_forced(task):
            self.stale[task] = "it is forced"
        elif any(each in self.stale for each in upstream) or any(map(self._is_planned, inputs)):
            self.stale[task] = "an input is remade"
        elif not all(path.exists() for path in inputs):
            self.stale[task] = "an input is missing"
        elif reason := self._inspector.why_stale(task, self._plan.values(task.variant)):
            self.stale[task] = reason
        elif self._is_planned(task.outputs[0]):
            self.stale[task] = "its log was asked for"

    def foreign(self, task: Task) -> list[Path]:
        """The task's results that we cannot call ours, and so must not delete."""
        states = (State.EDITED, State.UNCHECKABLE)
        return [path for path in task.outputs if self._inspector.state(path) in states]
