"""Refuses a run that cannot fit in memory or that would not end, before any job starts."""

import os
import resource
from collections.abc import Iterable, Iterator
from pathlib import Path

from innersearch.errors import InputError
from innersearch.pipeline.config import Plan
from innersearch.pipeline.planning.freshness import Task

DAY, GIGABYTE = 86_400, 1e9
GROUPS, OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller


def check(tasks: Iterable[Task], plan: Plan, workers: int) -> None:
    memory = plan.selection.max_memory_gb or available_bytes() / GIGABYTE
    work = 0.0
    for task in tasks:
        n_train = int(task.recipe.wildcards.get("n_train", 0))
        cost = plan.settings(task.variant).costs(n_train).get(task.rule)
        if cost is None:
            continue
        job = f"{task.rule} for {task.outputs[0]}"
        if cost.bytes > memory * GIGABYTE:
            raise InputError(
                f"{job} would need about {cost.bytes / GIGABYTE:,.1f} GB of memory, and the limit "
                f"is {memory:,.1f} GB. Lower {cost.grows_with}. If the job runs on a larger "
                "machine, raise the limit with --config max_memory_gb=N."
            )
        _check_time(job, cost.seconds, f"Lower {cost.grows_with}", plan)
        work += cost.seconds
    _check_time(
        f"the whole run, {workers:,} jobs at a time,",
        work / workers,
        "Ask for fewer seeds or variants",
        plan,
    )


def _check_time(what: str, seconds: float, advice: str, plan: Plan) -> None:
    if seconds > plan.selection.max_days * DAY:
        raise InputError(
            f"{what} would take about {seconds / DAY:,.1f} days, and the limit is "
            f"{plan.selection.max_days:g}. {advice}, or raise the limit with --config max_days=N."
        )


def available_bytes() -> int:
    """This machine's memory, or less in a container or under `ulimit -v`."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_container_limits()]
    allowed, _ = resource.getrlimit(resource.RLIMIT_AS)
    return min(limits if allowed == resource.RLIM_INFINITY else [*limits, allowed])


def _container_limits() -> Iterator[int]:
    """Of this process's control group and those above it, in either version of Linux's."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        _, controller, name = line.split(":", 2)
        if controller not in LIMIT_FILES:
            continue
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            file = GROUPS / controller / folder / LIMIT_FILES[controller]
            if file.exists() and (text := file.read_text().strip()).isdigit():
                yield int(text)
