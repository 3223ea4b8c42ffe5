"""The task behind each of our files. The cells of a grid share equal tasks."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from innersearch.errors import InputError
from innersearch.pipeline.config import VARIANT_NAME, Plan
from innersearch.pipeline.planning.tasks import Task
from innersearch.pipeline.sources import settings_read, source_hash
from innersearch.tables.provenance import Recipe

Wildcards = Mapping[str, str]
Files = str | Path | list[str] | Callable[[Wildcards], str | list[str]]

WILDCARDS = {
    "variant": f"(?!reference/){VARIANT_NAME}",
    "seed": r"\d+",
    "n_train": r"\d+",
    "problem": r"[a-z-]+",
}
FOLDERS = ("results/", "figures/")


@dataclass
class Rule:
    """What a rule declares through `tracked`: its name, its inputs and its constraints."""

    name: str
    inputs: Mapping[str, Files]
    constraints: Mapping[str, str]  # on wildcards that only this rule has


class Graph:
    """Finds the task that makes each of our files, and the files that it rests on.

    Its methods take and give paths without a Snakemake module's prefix. A task's own paths have
    that prefix.
    """

    def __init__(self, rules: Any, plan: Plan):
        self._snakemake_rules = rules
        self._plan = plan
        self.rules: dict[str, Rule] = {}
        self._tasks: dict[tuple[str, frozenset[tuple[str, str]]], Task] = {}
        self.producer = cache(self._producer)
        self._owners = cache(self._owners_within)

    @cached_property
    def prefix(self) -> str:
        """The text that Snakemake's `module` puts before our paths. It is usually empty."""
        first = next(filter(None, map(self._outputs, self.rules)))
        return re.split(r"(?:results|figures)/\{variant\}/", next(iter(first.values())))[0]

    def plain(self, path: str | Path) -> str:
        """Return the path without the module's prefix."""
        has_prefix = str(path).startswith(tuple(self.prefix + folder for folder in FOLDERS))
        return str(path).removeprefix(self.prefix) if has_prefix else str(path)

    def task(self, name: str, wildcards: Wildcards) -> Task:
        """Return the task of the named rule for these wildcards."""
        key = name, frozenset(wildcards.items())
        if key not in self._tasks:
            outputs = {k: each.format(**wildcards) for k, each in self._outputs(name).items()}
            if "variant" not in wildcards or not all(
                self.plain(path).startswith(FOLDERS) for path in outputs.values()
            ):
                raise InputError(f"rule {name} runs a job, so write to results/{{variant}}/")
            inputs = self.rules[name].inputs
            self._tasks[key] = Task(
                rule=name,
                variant=wildcards["variant"],
                recipe=self._recipe(name, wildcards),
                inputs={k: self._input(files, wildcards) for k, files in inputs.items()},
                outputs={k: Path(path) for k, path in outputs.items()},
            )
        return self._tasks[key]

    def _outputs(self, name: str) -> dict[str, str]:
        """Return the patterns of a rule's outputs by name.

        There are none for a rule that the user of a module has left out.
        """
        rule = self.snakemake_rule(name)
        return {k: str(pattern) for k, pattern in rule.output.items()} if rule else {}

    def snakemake_rule(self, name: str) -> Any:
        """Return Snakemake's rule of that name, or None if there is none."""
        try:
            return getattr(self._snakemake_rules, name)
        except WorkflowError:
            return None

    def _recipe(self, name: str, wildcards: Wildcards) -> Recipe:
        function = self.snakemake_rule(name).params.function
        job = f"innersearch.experiments.{function}"
        values = self._plan.values(wildcards["variant"])
        read = [setting.format(**wildcards).replace("-", "_") for setting in settings_read(job)]
        if unknown := set(read) - values.keys():
            raise InputError(f"{job} reads {min(unknown)}, which is not a setting")
        return Recipe(
            job,
            source_hash(job.rpartition(".")[0]),
            {k: value for k, value in wildcards.items() if k != "variant"},
            {setting: values[setting] for setting in read},
        )

    def _input(self, files: Files, wildcards: Wildcards) -> Path | list[Path]:
        """Return the path or paths of one of a rule's inputs, for these wildcards."""

        def filled(pattern: str | Path) -> Path:
            if isinstance(pattern, Path):
                return pattern
            return Path(self.prefix, self.shared(self.plain(pattern).format(**wildcards)))

        patterns = files(wildcards) if callable(files) else files
        return list(map(filled, patterns)) if isinstance(patterns, list) else filled(patterns)

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], str]]:
        """A regular expression for each output, with its rule's name."""
        patterns = []
        for rule in self.rules.values():
            constraints = WILDCARDS | dict(rule.constraints)
            for output in map(self.plain, self._outputs(rule.name).values()):
                names = re.findall(r"\{(\w+)\}", output)
                groups = {name: f"(?P<{name}>{constraints.get(name, '[^/]+')})" for name in names}
                expression = output.replace(".", r"\.").format(**groups)
                patterns.append((re.compile(expression), rule.name))
        return patterns

    def _producer(self, path: str) -> Task | None:
        """Return the task that makes the file, or None if none of our rules does."""
        for expression, name in self._patterns:
            if match := expression.fullmatch(path):
                return self.task(name, match.groupdict())
        return None

    def upstream(self, paths: Iterable[str]) -> set[str]:
        """Return the paths, together with all files that they rest on."""
        found = set()
        waiting = list(paths)
        while waiting:
            path = waiting.pop()
            if path not in found:
                found.add(path)
                if task := self.producer(path):
                    waiting += map(self.plain, task.input_files)
        return found

    def shared(self, path: str) -> str:
        """Return the path at which a file is really made.

        For a file of a grid's cell, that is in the first cell which makes the same file.
        """
        match path.split("/", 2):
            case ["results" | "figures" as folder, cell, name] if grid := self._plan.grid_of(cell):
                pattern = f"{folder}/{{}}/{name}"
                return pattern.format(self._owners(grid.name, pattern)[cell])
        return path

    def _owners_within(self, grid_name: str, pattern: str) -> dict[str, str]:
        """Map each cell of a grid to the cell that makes this file for it.

        That is the first cell whose task for the file has the same recipe and inputs.
        """
        grid = self._plan.grid(grid_name)
        assert grid
        tasks = {cell: self.producer(pattern.format(cell)) for cell in grid.cells}

        def lacks_its_size(cell: str) -> bool:
            task = tasks[cell]
            size = task.recipe.wildcards.get("n_train") if task else None
            return size is not None and int(size) not in self._plan.settings(cell).train.sizes

        first: dict[str, str] = {}
        owners = {}
        for cell in sorted(tasks, key=lacks_its_size):  # a model lies in a cell that uses it
            task = tasks[cell]
            identity = task.model_dump_json(include={"recipe", "inputs"}) if task else cell
            owners[cell] = first.setdefault(identity, cell)
        return owners
