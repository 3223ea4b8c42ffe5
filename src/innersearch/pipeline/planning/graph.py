"""The jobs behind files, read from Snakemake's rules. The cells of a grid share equal jobs."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from innersearch.errors import InputError
from innersearch.pipeline.bridge.internals import Rule
from innersearch.pipeline.config import Plan
from innersearch.pipeline.job import as_paths
from innersearch.pipeline.planning.freshness import Task


class Graph:
    def __init__(self, rules: list[Rule], plan: Plan):
        self._rules, self._plan = rules, plan
        self._tasks: dict[tuple[str, frozenset[tuple[str, str]]], Task] = {}
        self.producer = cache(self._producer)
        self._owners = cache(self._owners_within)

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
        for rule in self._rules:
            if rule.is_ours and (wildcards := rule.wildcards_of(path)) is not None:
                return self.task(rule, wildcards)
        return None

    def task(self, rule: Rule, wildcards: dict[str, str]) -> Task:
        key = rule.name, frozenset(wildcards.items())
        if key not in self._tasks:
            outputs = as_paths(rule.outputs(wildcards))
            if "variant" not in wildcards or len(outputs[0].parts) < 3:
                raise InputError(f"rule {rule.name} runs a job, so write to results/{{variant}}/")
            inputs = {name: as_paths(files) for name, files in rule.inputs(wildcards).items()}
            recipe = rule.recipe(wildcards)
            self._tasks[key] = Task(rule.name, wildcards["variant"], recipe, inputs, outputs)
        return self._tasks[key]

    def shared(self, files: Any, wildcards: Any) -> Any:
        """A cell's files, each from the first cell that makes the same one."""
        if isinstance(files, dict):
            return {name: self.shared(each, wildcards) for name, each in files.items()}
        if isinstance(files, list):
            return [self.shared(each, wildcards) for each in files]
        name = str(files).format(**wildcards)
        owned = self._owned(Path(name))
        return name if owned == Path(name) else str(owned)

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
