"""Refuses a run that cannot fit in memory or that would not end, before any job starts."""

import os
import resource
from collections.abc import Iterator
from pathlib import Path

from innersearch.errors import InputError
from innersearch.pipeline.config import Plan
from innersearch.pipeline.planning.tasks import Task

DAY = 86_400
GIGABYTE = 1e9
GROUPS = Path("/sys/fs/cgroup")
OWN_GROUPS = Path("/proc/self/cgroup")
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller


class Budget:
    """Adds up the estimated costs of a run's jobs, and holds them to the limits."""

    def __init__(self, plan: Plan, cores: int):
        self._plan = plan
        self._cores = cores
        self._gigabytes = plan.selection.max_memory_gb or available_bytes() / GIGABYTE
        self._seconds = 0.0  # of all the jobs so far

    def add(self, task: Task) -> None:
        """Count a job, and refuse the run if it would need too much memory or time."""
        n_train = int(task.recipe.wildcards.get("n_train", 0))
        cost = self._plan.settings(task.variant).costs(n_train).get(task.rule)
        if cost is None:
            return
        job = f"{task.rule} for {task.result}"
        if cost.bytes > self._gigabytes * GIGABYTE:
            raise InputError(
                f"{job} would need about {cost.bytes / GIGABYTE:,.1f} GB of memory, and the limit "
                f"is {self._gigabytes:,.1f} GB. Lower {cost.grows_with}. If the job runs on a "
                "larger machine, raise the limit with --config max_memory_gb=N."
            )
        self._check_time(f"{job} would take about", cost.seconds, f"Lower {cost.grows_with}")
        self._seconds += cost.seconds
        self._check_time(
            f"the whole run, {self._cores:,} jobs at a time, would take at least",
            self._seconds / self._cores,
            "Ask for fewer seeds or variants",
        )

    def _check_time(self, estimate: str, seconds: float, advice: str) -> None:
        limit = self._plan.selection.max_days
        if seconds > limit * DAY:
            raise InputError(
                f"{estimate} {seconds / DAY:,.1f} days, and the limit is {limit:g}. "
                f"{advice}, or raise the limit with --config max_days=N."
            )


def available_bytes() -> int:
    """Return this machine's memory, or a lower limit of a container or of `ulimit -v`."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_container_limits()]
    allowed, _ = resource.getrlimit(resource.RLIMIT_AS)
    return min(limits if allowed == resource.RLIM_INFINITY else [*limits, allowed])


def _container_limits() -> Iterator[int]:
    """Yield the memory limits of this process's control group and of those above it.

    Both versions of Linux's control groups are read.
    """
    if not OWN_GROUPS.exists():
        return
    for line in OWN_GROUPS.read_text().splitlines():
        _, controller, name = line.split(":", 2)
        if controller not in LIMIT_FILES:
            continue
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            file = GROUPS / controller / folder / LIMIT_FILES[controller]
            if file.exists() and (text := file.read_text().strip()).isdigit():
                yield int(text)
