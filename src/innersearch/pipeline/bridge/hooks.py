"""Where our code steps into Snakemake's planning and running. Plain rules are left as they are."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from innersearch.errors import exit_on_bad_input

# What Snakemake asks its own records, to learn whether a job must run again.
TRIGGERS = "code_changed input_changed params_changed software_stack_changed external_jobids"


class Listener(Protocol):
    """The moments of a run, in their order. After a checkpoint, planning comes once more."""

    def prepare(self) -> None: ...
    def choose_jobs(self) -> set[Path]: ...
    def kept_from_deletion(self) -> set[Path]: ...
    def check_plan(self) -> None: ...
    def start(self) -> None: ...
    def succeed(self) -> None: ...
    def end(self) -> None: ...
    def conclude(self) -> None: ...


def is_ours(rule: Any) -> bool:
    """Whether its parameters come from `job`. Any other rule is a *plain* one."""
    return {"recipe", "request"} <= set(rule.params.keys())


def hide_records_of_our_jobs(persistence: Any) -> None:
    """Their provenance decides, whatever a profile or `.snakemake` says."""

    def of_plain_jobs(find: Callable[..., Any]) -> Callable[..., Any]:
        return lambda job, *rest, **more: () if is_ours(job.rule) else find(job, *rest, **more)

    find_incomplete = persistence.incomplete

    async def incomplete(job: Any) -> Any:
        return [] if is_ours(job.rule) else await find_incomplete(job)

    persistence.incomplete = incomplete
    for name in TRIGGERS.split():
        setattr(persistence, name, of_plain_jobs(getattr(persistence, name)))


def follow_planning(dag: Any, listener: Listener) -> None:
    update_needrun, clean = dag.update_needrun, dag.clean

    async def plan(*arguments: Any, **options: Any) -> None:
        await _force_readers_of_changed_results(dag)
        # A stale result makes plain jobs run, and those can make further results stale.
        while True:
            _heed_inputs_of_forced_jobs(dag)
            await update_needrun(*arguments, **options)
            with exit_on_bad_input():
                stale = set(map(str, listener.choose_jobs()))
            if stale <= dag.forcefiles:
                return
            dag.forcefiles.update(stale)

    async def delete_outputs(only_temp: bool, dryrun: bool) -> None:
        with exit_on_bad_input():
            kept = set() if only_temp else listener.kept_from_deletion()
        for job in list(dag.jobs):
            if kept.intersection(map(Path, job.output)):
                dag.delete_job(job, recursive=False)
        await clean(only_temp=only_temp, dryrun=dryrun)

    dag.update_needrun, dag.clean = plan, delete_outputs


def _heed_inputs_of_forced_jobs(dag: Any) -> None:
    """Snakemake skips even a forced job, if its inputs are ancient and one is to be remade."""
    for job in dag.jobs:
        if is_ours(job.rule) and (job.rule in dag.forcerules or dag.forcefiles & set(job.output)):
            for path in job.input:
                path.flags.pop("ancient", None)


async def _force_readers_of_changed_results(dag: Any) -> None:
    """Snakemake looks at an input only if it is newer, and a restored result may be older."""
    results = {path for job in dag.jobs if is_ours(job.rule) for path in job.output}
    for job in dag.jobs:
        if is_ours(job.rule) or dag.finished(job):
            continue
        for path in results.intersection(job.input):
            for checksum in filter(None, dag.workflow.persistence.input_checksums(job, path)):
                if not await path.exists() or await path.is_same_checksum(
                    checksum, None, force=True
                ):
                    continue
                dag.forcefiles.update(job.output)


def follow_execution(workflow: Any, listener: Listener) -> None:
    """Our hooks run around a user's own, and even under --no-hooks."""
    wants_hooks = not workflow.execution_settings.no_hooks
    workflow.execution_settings.no_hooks = False

    def around(name: str, before: Callable[[], None], after: Callable[[], None] | None) -> None:
        users_hook = getattr(workflow, name)

        def hook(log: Any) -> None:
            with exit_on_bad_input():
                before()
            if wants_hooks:
                users_hook(log)
            if after:
                with exit_on_bad_input():
                    after()

        setattr(workflow, name, hook)

    around("_onstart", listener.start, None)
    around("_onsuccess", listener.succeed, listener.conclude)
    around("_onerror", listener.end, None)
    postprocess = workflow.dag.postprocess

    async def finish_plan(*arguments: Any, **options: Any) -> None:
        await postprocess(*arguments, **options)
        with exit_on_bad_input():
            listener.check_plan()

    workflow.dag.postprocess = finish_plan
