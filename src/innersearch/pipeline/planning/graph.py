"""The jobs behind files, read from Snakemake's rules. The cells of a grid share equal jobs."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.io import is_callable, is_flagged, unpack
from snakemake.iocontainers import Wildcards

from innersearch.errors import exit_on_bad_input
from innersearch.pipeline.config import Plan
from innersearch.pipeline.job import as_paths
from innersearch.pipeline.planning.freshness import Task


class Graph:
    def __init__(self, rules: list[Any], plan: Plan):
        self._rules, self._plan = rules, plan
        self.producer = cache(self._producer)
        self._owners = cache(self._owners_within)

    def inputs_of_target(self, rule: Any) -> list[Path]:
        return as_paths(rule.expand_input({})[0])

    def upstream(self, paths: Iterable[Path]) -> set[Path]:
        """The paths, and all that they rest on."""
        found, waiting = set(), list(paths)
        while waiting:
            path = waiting.pop()
            if path not in found:
                found.add(path)
                if task := self.producer(path):
                    waiting += [each for files in task.inputs.values() for each in files]
        return found

    def _producer(self, path: Path) -> Task | None:
        rule = next((rule for rule in self._rules if rule.is_producer(str(path))), None)
        if rule is None or "recipe" not in rule.params.keys():  # noqa: SIM118
            return None
        values = rule.get_wildcards(str(path))
        outputs = as_paths(rule.expand_output(values)[0])
        if path in outputs[1:]:
            return self.producer(outputs[0])
        return Task(
            rule=rule.name,
            variant=values["variant"],
            recipe=rule.params.recipe(Wildcards(fromdict=values)),
            inputs={name: as_paths(files) for name, files in rule.expand_input(values)[0].items()},
            outputs=outputs,
        )

    def share_between_cells(self) -> None:
        """Make every rule ask for a cell's file from the first cell that makes the same one."""
        for rule in self._rules:
            for name, item in list(rule.input.items()):
                setattr(rule.input, name, self._redirecting(rule, item))
            for place, item in enumerate(rule.input):
                redirected = self._redirecting(rule, item)
                rule.input[place] = unpack(redirected) if is_flagged(item, "unpack") else redirected

    def _redirecting(self, rule: Any, item: Any) -> Callable[[Any], Any]:
        @exit_on_bad_input()
        def paths(wildcards: Any) -> Any:
            given = rule.apply_input_function(item, wildcards)[0] if is_callable(item) else item

            def shared(files: Any) -> Any:
                if isinstance(files, dict):
                    return {name: shared(each) for name, each in files.items()}
                if isinstance(files, list):
                    return [shared(each) for each in files]
                path = str(files).format(**wildcards)
                return str(self._owned(Path(path)))

            return shared(given)

        return paths

    def _owned(self, path: Path) -> Path:
        grid = self._plan.grid_of(path.parts[1]) if len(path.parts) > 2 else None
        if grid is None:
            return path
        kind, cell, *inner = path.parts
        return Path(kind, self._owners(grid.name, kind, *inner)[cell], *inner)

    def _owners_within(self, grid_name: str, kind: str, *inner: str) -> dict[str, str]:
        """For each cell, the first one whose job for this file has the same recipe and inputs."""
        grid = self._plan.grid(grid_name)
        assert grid
        tasks = {cell: self.producer(Path(kind, cell, *inner)) for cell in grid.cells}

        def lacks_its_size(cell: str) -> bool:
            task = tasks[cell]
            size = task.recipe.wildcards.get("n_train") if task else None
            return size is not None and int(size) not in self._plan.settings(cell).train.sizes

        first: dict[str, str] = {}
        owners = {}
        for cell in sorted(tasks, key=lacks_its_size):  # a model lies in a cell that uses it
            task = tasks[cell]
            identity = json.dumps([task.recipe, task.inputs], default=str) if task else cell
            owners[cell] = first.setdefault(identity, cell)
        return owners
