"""Which jobs a run needs: a walk from its targets through the rules, asking the provenance."""

from collections.abc import Callable, Iterator
from pathlib import Path

from innersearch.errors import InputError
from innersearch.pipeline.config import Plan
from innersearch.pipeline.planning.freshness import Inspector, State, Task
from innersearch.pipeline.planning.graph import Graph


class Survey:
    def __init__(self, graph: Graph, plan: Plan, is_forced: Callable[[Task], bool]):
        self._graph, self._plan, self._is_forced = graph, plan, is_forced
        self._inspector = Inspector()
        self.tasks: dict[Path, Task | None] = {}  # by output; None if no job makes the file
        self.stale: dict[Task, str] = {}  # with the reason, and after all that it depends on
        self.foreign: list[Path] = []  # results that we cannot call ours, and so must not delete

    def visit(self, path: Path) -> Task | None:
        if path not in self.tasks:
            task = self.tasks[path] = self._graph.producer(path)
            if task:
                self.tasks.update(dict.fromkeys(task.outputs, task))
                self._judge(task)
        return self.tasks[path]

    def _judge(self, task: Task) -> None:
        upstream = [self.visit(path) for paths in task.inputs.values() for path in paths]
        self.foreign += self._foreign_outputs(task)
        if self._is_forced(task):
            self.stale[task] = "it is forced"
        elif any(each in self.stale for each in upstream):
            self.stale[task] = "an input is remade"
        elif reason := self._inspector.why_stale(task, self._plan.values(task.variant)):
            self.stale[task] = reason

    def _foreign_outputs(self, task: Task) -> Iterator[Path]:
        for path in task.outputs:
            state = self._inspector.state(path)
            if state is State.EDITED and not self._is_forced(task):
                raise InputError(
                    f"{path} was changed after the workflow made it. To remake it, move it away "
                    f"or delete it. Or add `--forcerun {task.rule}`, which sets your copy aside."
                )
            if state in (State.EDITED, State.UNCHECKABLE):
                yield path
