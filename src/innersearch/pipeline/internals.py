"""All that we use of Snakemake beyond its documented interface."""

import time
from collections.abc import Callable, Iterable
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import snakemake.io
import snakemake.rules

from innersearch.errors import InputError, exit_on_bad_input

TESTED = "9.27.0 to 9.27.2"  # as in pyproject.toml
NEEDED = {
    "package": "io.Mtime io.is_callable io.is_flagged io.unpack iocontainers.Wildcards",
    "Rule": "apply_input_function expand_input expand_output get_wildcards is_producer set_input",
    "workflow": """config_settings.configfiles config_settings.config dag execution_settings
        is_main_process resource_settings.cores resource_settings.nodes rules""",
    "dag_settings": "force_incomplete rerun_triggers",
    "execution_settings": "no_hooks",
    # Snakemake makes these only once it has read the Snakefile, but before it plans any job.
    "dag": "forcefiles forcerules ignore_incomplete targetfiles targetrules workflow.iocache.mtime",
}


def _require(kind: str, holder: Any) -> None:
    """Setting an attribute that has gone would raise nothing, and leave stale results."""
    for name in NEEDED[kind].split():
        try:
            attrgetter(name)(holder)
        except AttributeError:
            raise InputError(
                f"Snakemake {version('snakemake')} lacks {kind}.{name}; "
                f"install one of the versions that work, {TESTED}"
            ) from None


class Workflow:
    def __init__(self, workflow: Any):
        _require("package", snakemake)
        _require("Rule", snakemake.rules.Rule)
        _require("workflow", workflow)
        for name in ("dag_settings", "execution_settings"):
            if (settings := getattr(workflow, name, ())) is not None:
                _require(name, settings)
        self._workflow, given = workflow, workflow.config_settings
        self.config_layers = [*given.configfiles, given.config]
        self.is_main_process: bool = workflow.is_main_process

    @property
    def rules(self) -> list["Rule"]:
        return [Rule(rule) for rule in self._workflow.rules]

    @property
    def workers(self) -> int:
        resources = self._workflow.resource_settings
        return resources.nodes or resources.cores or 1

    @property
    def only_touches(self) -> bool:
        return self._workflow.touch

    def request(self) -> "Request":
        """It is known from the first call of an input function on."""
        dag = self._workflow.dag
        _require("dag", dag)
        return Request(
            target_rules=[Rule(rule) for rule in dag.targetrules],
            target_files=[Path(path) for path in dag.targetfiles],
            forced_rules={rule.name for rule in dag.forcerules},
            forced_files={Path(path) for path in dag.forcefiles},
        )

    def rerun_only(self, stale: Iterable[Path], known: Iterable[Path]) -> None:
        """Whatever a profile or `.snakemake` says."""
        workflow = self._workflow
        workflow.dag_settings.rerun_triggers = frozenset()
        workflow.dag_settings.force_incomplete = workflow.dag.ignore_incomplete = True
        if workflow.execution_settings:
            workflow.execution_settings.no_hooks = False
        workflow.dag.forcefiles.update(map(str, stale))
        # File times are a trigger that has no switch, so Snakemake is told that all are equal.
        now = snakemake.io.Mtime(local=time.time())
        workflow.iocache.mtime.update(dict.fromkeys(map(str, known), now))

    def planned_outputs(self) -> set[Path]:
        return {Path(path) for job in self._workflow.dag.jobs for path in job.output}


class Rule:
    def __init__(self, rule: Any):
        self._rule, self.name, self.is_target = rule, rule.name, not rule.output
        self.add_input = rule.set_input

    def wildcards_of(self, output: Path) -> dict[str, str] | None:
        """None if it does not make that file."""
        return (
            self._rule.get_wildcards(str(output)) if self._rule.is_producer(str(output)) else None
        )

    def inputs(self, wildcards: dict[str, str]) -> Any:
        return self._rule.expand_input(wildcards)[0]

    def outputs(self, wildcards: dict[str, str]) -> Any:
        return self._rule.expand_output(wildcards)[0]

    def recipe(self, wildcards: dict[str, str]) -> Any:
        """None if it runs no job of ours."""
        recipe = self._rule.params.get("recipe")
        return recipe and recipe(snakemake.iocontainers.Wildcards(fromdict=wildcards))

    def redirect_inputs(self, redirect: Callable[[Any, Any], Any]) -> None:
        """Pass each input's files, with the wildcards, through a function."""
        rule, io = self._rule, snakemake.io

        def redirecting(item: Any) -> Callable[[Any], Any]:
            @exit_on_bad_input()
            def paths(wildcards: Any) -> Any:
                given = (
                    rule.apply_input_function(item, wildcards)[0] if io.is_callable(item) else item
                )
                return redirect(given, wildcards)

            return paths

        for name, item in list(rule.input.items()):
            setattr(rule.input, name, redirecting(item))
        for place, item in enumerate(rule.input):
            new = redirecting(item)
            rule.input[place] = io.unpack(new) if io.is_flagged(item, "unpack") else new


class Request(NamedTuple):
    target_rules: list[Rule]
    target_files: list[Path]
    forced_rules: set[str]
    forced_files: set[Path]
