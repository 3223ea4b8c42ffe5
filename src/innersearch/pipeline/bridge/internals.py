"""With `hooks`, all that we use of Snakemake beyond its documented interface."""

from collections.abc import Callable, Iterable
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import snakemake.io
import snakemake.rules

from innersearch.errors import InputError, exit_on_bad_input
from innersearch.pipeline.bridge import hooks

TESTED = "9.27.0 to 9.27.2"  # as in pyproject.toml
NEEDED = {
    "package": "io.is_callable io.is_flagged io.unpack iocontainers.Wildcards",
    "Rule": "apply_input_function expand_input expand_output get_wildcards is_producer",
    "workflow": """_onerror _onstart _onsuccess _prepare_dag config_settings.config
        config_settings.config_args config_settings.configfiles configfiles dag execution_settings
        is_main_process modifier.parent_modifier resource_settings.cores resource_settings.nodes
        rules storage_settings.all_temp storage_settings.default_storage_provider""",
    "dag_settings": "allowed_rules batch",
    "execution_settings": "no_hooks",
    # Snakemake makes these only once it has read the Snakefile, but before it plans any job.
    "dag": "clean delete_job forcefiles forcerules postprocess targetfiles targetrules "
    "update_needrun",
    "persistence": f"{hooks.TRIGGERS} incomplete input_checksums",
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


class Rule:
    def __init__(self, rule: Any):
        self._rule, self.name, self.is_target = rule, rule.name, not rule.output
        self.is_ours = hooks.is_ours(rule)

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
        return self._rule.params["recipe"](snakemake.iocontainers.Wildcards(fromdict=wildcards))

    def redirect_inputs(self, redirect: Callable[[Any, Any], Any]) -> None:
        """Pass each input's files, with the wildcards, through a function.

        Those of our jobs are marked as ancient too, so that their times decide nothing.
        """
        rule, io = self._rule, snakemake.io

        def redirecting(item: Any) -> Callable[[Any], Any]:
            if io.is_callable(item) and not self.is_ours:
                return item  # it may wait for a checkpoint

            @exit_on_bad_input()
            def paths(wildcards: Any) -> Any:
                given = (
                    rule.apply_input_function(item, wildcards)[0] if io.is_callable(item) else item
                )
                files = redirect(given, wildcards)
                if self.is_ours:
                    return _ancient(files)
                return item if files == item else files  # the item has the user's flags

            return io.unpack(paths) if io.is_flagged(item, "unpack") else paths

        for name, item in list(rule.input.items()):
            setattr(rule.input, name, redirecting(item))
        for place, item in enumerate(rule.input):
            rule.input[place] = redirecting(item)


def _ancient(files: Any) -> Any:
    if isinstance(files, dict):
        return {name: _ancient(each) for name, each in files.items()}
    return snakemake.io.ancient(files)


class Job(NamedTuple):
    rule: Rule
    wildcards: dict[str, str]
    inputs: list[str]  # as the rule spells them
    outputs: list[Path]
    is_planned: bool


class Request(NamedTuple):
    target_rules: list[Rule]
    target_files: list[Path]
    forced_rules: set[str]
    forced_files: set[Path]


class Workflow:
    def __init__(self, workflow: Any):
        _require("package", snakemake)
        _require("Rule", snakemake.rules.Rule)
        _require("workflow", workflow)
        if workflow.modifier.parent_modifier:
            raise InputError("this workflow cannot be a module; use include: for its Snakefile")
        if workflow.storage_settings.default_storage_provider:
            raise InputError("this workflow needs a shared file system, and no storage provider")
        self._workflow, given = workflow, workflow.config_settings
        self.config_layers = [*given.configfiles, given.config]
        self.config_arguments: list[str] = given.config_args or []
        self.is_main_process: bool = workflow.is_main_process
        self.allowed_rules: set[str] = set()  # by --allowed-rules; empty if all are

    @property
    def own_config_files(self) -> list[Path]:
        """Those that a user's Snakefile has named so far, with `configfile:`."""
        given = self._workflow.config_settings.configfiles
        return list(map(Path, self._workflow.configfiles[len(given) :]))

    @property
    def rules(self) -> list[Rule]:
        return [Rule(rule) for rule in self._workflow.rules]

    @property
    def workers(self) -> int:
        resources = self._workflow.resource_settings
        return resources.nodes or resources.cores or 1

    @property
    def only_touches(self) -> bool:
        return self._workflow.touch

    @property
    def runs_locally(self) -> bool:
        return self._workflow.local_exec

    def request(self) -> Request:
        dag = self._workflow.dag
        return Request(
            target_rules=[Rule(rule) for rule in dag.targetrules],
            target_files=[Path(path) for path in dag.targetfiles],
            forced_rules={rule.name for rule in dag.forcerules},
            forced_files={Path(path) for path in dag.forcefiles},
        )

    def add_targets(self, files: Iterable[str]) -> None:
        self._workflow.dag.targetfiles.update(files)

    def jobs(self) -> list[Job]:
        """All that the targets rest on, whether they are to run or not."""
        dag, rules = self._workflow.dag, {rule.name: rule for rule in self.rules}
        return [
            Job(
                rules[job.rule.name],
                job.wildcards_dict or {},
                inputs=list(map(str, job.input)),
                outputs=list(map(Path, job.output)),
                is_planned=dag.needrun(job),
            )
            for job in dag.jobs
        ]

    def report_to(self, listener: hooks.Listener) -> None:
        """It takes effect once every Snakefile is read, so no later line of one can undo it."""
        workflow = self._workflow
        prepare_dag = workflow._prepare_dag

        @exit_on_bad_input()
        def prepare(*arguments: Any, **options: Any) -> None:
            if self.is_main_process:
                self._refuse_unsafe_options()
                self._show_every_job()
            prepare_dag(*arguments, **options)
            _require("dag", workflow.dag)
            _require("persistence", workflow.persistence)
            hooks.hide_records_of_our_jobs(workflow.persistence)
            hooks.follow_planning(workflow.dag, listener)
            if self.is_main_process and workflow.execution_settings:
                _require("execution_settings", workflow.execution_settings)
                hooks.follow_execution(workflow, listener)
            listener.prepare()

        workflow._prepare_dag = prepare

    def _refuse_unsafe_options(self) -> None:
        remote = self._workflow.remote_execution_settings
        if remote and remote.immediate_submit:
            raise InputError("--immediate-submit would end the run before its jobs; leave it out")
        if self._workflow.storage_settings.all_temp:
            raise InputError("--all-temp would delete results that others rest on; leave it out")

    def _show_every_job(self) -> None:
        """Two options hide jobs from Snakemake, which would then take their files as fresh."""
        settings = self._workflow.dag_settings
        _require("dag_settings", settings)
        self.allowed_rules, settings.allowed_rules = set(settings.allowed_rules or ()), frozenset()
        if settings.batch and settings.batch.is_final:
            settings.batch = None
