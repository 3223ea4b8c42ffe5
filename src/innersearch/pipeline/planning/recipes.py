"""How a result's provenance gets Snakemake to remake it.

Each job has one more input, its recipe file, which tells the job what to do. While Snakemake plans,
that file is dated in 1970 if the result is fresh, and after the result if it is stale.
"""

import json
import os
import shutil
import time
from pathlib import Path

from innersearch.errors import InputError
from innersearch.pipeline import ownership
from innersearch.pipeline.config import Plan
from innersearch.pipeline.planning import set_aside
from innersearch.pipeline.planning.freshness import why_stale
from innersearch.pipeline.planning.limits import Budget
from innersearch.pipeline.planning.tasks import Task
from innersearch.tables import provenance

RECIPES = ownership.STATE / "recipes"
# Snakemake looks for this input only if it picks our rule, rather than a user's, for the result.
UNKNOWN_RESULT = f"{ownership.STATE}/unknown/{{result}}"
TIME_STEP = 2  # in seconds; some file systems record no finer times
LONG_AGO = 1  # the date of a fresh result's recipe file, in seconds since 1970


class Recipes:
    """Writes and dates the recipe file of each job, and remembers why the job must run."""

    def __init__(self, plan: Plan, cores: int):
        self._plan = plan
        self._budget = Budget(plan, cores)
        self._stale: dict[Path, str] = {}  # by each output, the reason
        self._made_at: dict[Path, float] = {}  # by each fresh result
        self._written: dict[Path, list[str]] = {}

    def inputs_for(self, task: Task, prefix: str) -> list[str]:
        """Return the inputs that we add to a job, and write its recipe file on the first call.

        The recipe file comes first. Any others stop the plan, because an unknown file lies in a
        result's place. Snakemake will put a module's prefix before each path.
        """
        if task.result not in self._written:
            # A folder for each, since Snakemake remembers what a folder held when it first looked.
            name = RECIPES / task.result.relative_to(prefix) / "recipe.json"
            ownership.claim(task.variant)
            if ownership.is_main_process():
                self._write(task, Path(prefix, name))
            elif Task.read(Path(prefix, name)) != task:
                raise InputError("the settings or the code have changed since the run began")
            unknown = [UNKNOWN_RESULT.format(result=path) for path in _unknown_results(task)]
            self._written[task.result] = [str(name), *unknown]
        return self._written[task.result]

    def reason(self, task: Task) -> str:
        """Return why Snakemake runs this job, assuming that it does."""
        if task.result in self._stale:
            return self._stale[task.result]
        if any(path in self._stale for path in task.input_files):
            return "an input is remade"
        made_at = self._made_at.get(task.result, time.time())
        if any(path.exists() and path.stat().st_mtime > made_at for path in task.input_files):
            return "an input is newer"
        return "an option or Snakemake's own record asks for it"

    def _write(self, task: Task, recipe_file: Path) -> None:
        """Write the recipe file, dated so that Snakemake runs the job if its result is stale."""
        for drafts in task.result.parent.glob(task.drafts("*").name):
            shutil.rmtree(drafts, ignore_errors=True)  # an orphan may still be writing there
        for path in filter(provenance.is_stored, task.input_files):
            path.stat()  # raises if it is missing; Snakemake would just accept the old result
        results = [path for path in task.outputs.values() if path.is_file()]
        for path in results:
            _protect(path, task.variant)

        times = [path.stat().st_mtime for path in results]
        if reason := why_stale(task, self._plan.values(task.variant)):
            self._stale |= dict.fromkeys(task.outputs.values(), reason)
            self._budget.add(task)
            date = time.time()
        else:
            self._made_at[task.result] = min(times)
            date = LONG_AGO
        # The run's name makes the content new: Snakemake ignores a newer file of equal content.
        content = task.model_dump(mode="json") | {"run": os.environ[ownership.RUN_VARIABLE]}
        recipe_file.parent.mkdir(parents=True, exist_ok=True)
        recipe_file.write_text(json.dumps(content, indent=1))
        os.utime(recipe_file, (date, date))
        # A date in the future makes `--touch` fail, so it is the last resort.
        if reason and times and recipe_file.stat().st_mtime <= max(times):
            after_the_results = max(times) + TIME_STEP
            os.utime(recipe_file, (after_the_results, after_the_results))


def _unknown_results(task: Task) -> list[Path]:
    """Return the outputs whose place holds something other than a file with provenance."""
    taken = filter(os.path.lexists, task.outputs.values())
    return [path for path in taken if not path.is_file() or not provenance.read(path)]


def refuse_unknown(result: str) -> None:
    """Stop the plan, because something without usable provenance lies in a result's place."""
    fault = "has no provenance" if Path(result).is_file() else "is not a regular file"
    raise InputError(
        f"{result} {fault}, so the workflow neither uses nor replaces it. "
        "Move it away or delete it, and it is made again."
    )


def _protect(result: Path, variant: str) -> None:
    """Refuse a result that was edited, and keep a copy of one that another release made."""
    if provenance.is_edited(result):
        raise InputError(
            f"{result} was changed after the workflow made it. "
            "Move it away or delete it, and it is made again."
        )
    record = provenance.read(result)
    if record and record.get("format_version") != provenance.FORMAT_VERSION:
        set_aside.copy_other_release(result, variant)
    elif record and not provenance.read_checkable(result):
        refuse_unknown(str(result))
