"""Plans that would lose a result or build on a stale one. Each is refused in one line."""

import os
from pathlib import Path

from innersearch.errors import InputError
from innersearch.pipeline.bridge.internals import Job
from innersearch.pipeline.planning.freshness import Inspector, State, Task
from innersearch.pipeline.planning.graph import Graph
from innersearch.pipeline.planning.survey import Survey


def other_spellings(jobs: list[Job], targets: list[Path], graph: Graph) -> None:
    """Snakemake matches a path as text, and takes any other name of a result for a source file."""
    made = {str(path) for job in jobs for path in job.outputs}
    for path in {*map(str, targets), *(path for job in jobs for path in job.inputs)} - made:
        usual = os.path.relpath(path)
        if usual != path and graph.producer(Path(usual)):
            raise InputError(f"name {path} as {usual}, so that the workflow can keep it fresh")


def forbidden_rules(jobs: list[Job], allowed: set[str]) -> None:
    needed = {job.rule.name for job in jobs if job.is_planned and job.outputs}
    if allowed and (missing := sorted(needed - allowed)):
        raise InputError(
            f"--allowed-rules leaves out {', '.join(missing)}, whose files are stale or missing"
        )


def stale_inputs(jobs: list[Job], survey: Survey) -> None:
    """Snakemake takes a result as it is if a file that it was made from has gone."""
    made = {path for job in jobs for path in job.outputs}
    for path in {Path(path) for job in jobs for path in job.inputs} - made:
        if (task := survey.tasks.get(path)) and task in survey.stale:
            raise InputError(f"{path} is stale, because {survey.stale[task]}, and cannot be remade")


def edited_results(tasks: list[Task], inspector: Inspector) -> None:
    for task in tasks:
        for path in task.outputs:
            if inspector.state(path) is State.EDITED:
                raise InputError(
                    f"{path} was changed after the workflow made it. To remake it, move it away "
                    f"or delete it. Or add `--forcerun {task.rule}`, which sets your copy aside."
                )
