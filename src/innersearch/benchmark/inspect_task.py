"""The benchmark as a task of Inspect, which finds this module through an entry point."""

from collections.abc import Sequence

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    Score,
    Scorer,
    Target,
    accuracy,
    grouped,
    scorer,
    stderr,
)
from inspect_ai.solver import TaskState

from innersearch.benchmark.dataset_files import rows_with_ids
from innersearch.benchmark.datasets import Dataset, Row
from innersearch.benchmark.instruction import VERSION
from innersearch.benchmark.judging import judge
from innersearch.benchmark.teachers import teacher_for_options
from innersearch.errors import InputError, shown
from innersearch.trees.search import DIGITS

TASK_NAME = "innersearch/walks"

# Inspect reads `4` as a number, `4,8` as a list of texts, and `[4, 8]` as a list of numbers.
Numbers = int | str | Sequence[int | str]


@task
def walks(
    nodes: Numbers = (4, 8, 16, 32),
    count: int = 100,
    teacher: str = "dfs",
    order: Numbers | None = None,
    goals: Numbers | None = None,
    no_backtracking: bool = False,
    children: int | None = None,
    split: str = "test",
    seed: int = 0,
    names: int | None = None,
) -> Task:
    """Ask for a search's walks on trees. The arguments are those of `innersearch dataset`."""
    dataset = Dataset(
        sizes=_numbers(nodes, "nodes"),
        count=count,
        teacher=teacher_for_options(
            teacher, _digits(order, "order"), _digits(goals, "goals"), no_backtracking
        ),
        children=children,
        split=split,
        seed=seed,
        names=names,
        chat=True,
    )
    samples = [_sample_of(row) for row in rows_with_ids(dataset)]
    return Task(
        dataset=MemoryDataset(samples, name=dataset.teacher.name),
        scorer=exact_walk(),
        version=VERSION,
    )


@scorer(metrics=[accuracy(), stderr(), grouped(accuracy(), "nodes", all=False)])
def exact_walk() -> Scorer:
    """Score a response as correct if its final answer is the teacher's walk."""

    async def score(state: TaskState, target: Target) -> Score:
        judgement = judge(state.metadata, response_in(state.output))
        return Score(
            value=CORRECT if judgement.exact else INCORRECT,
            answer=" ".join(judgement.walk),
            explanation=judgement.mistake or "exact",
            metadata={"steps_right": judgement.steps_right},
        )

    return score


def response_in(output: ModelOutput) -> str | None:
    """Return the model's text, or None if it was stopped before it wrote any, as in a thought."""
    if not output.choices or (output.stop_reason != "stop" and not output.completion.strip()):
        return None
    return output.completion


def _sample_of(row: Row) -> Sample:
    """Return a row as a sample. The model gets the question alone, even in the training split."""
    asked = row.pop("messages")[0]["content"]
    return Sample(input=asked, target=row["completion"].strip(), id=row["id"], metadata=row)


def _numbers(given: Numbers, argument: str) -> list[int]:
    """Return an argument as a list of whole numbers."""
    parts = given if isinstance(given, list | tuple | range) else str(given).split(",")
    try:
        return [int(str(part)) for part in parts]
    except ValueError:
        raise InputError(
            f"{argument} must be whole numbers with commas between them, not {shown(given)}"
        ) from None


def _digits(given: Numbers | None, argument: str) -> list[int] | None:
    """Return an argument as a list of rewards, if it is given."""
    if given is None:
        return None
    rewards = _numbers(given, argument)
    if not all(reward in DIGITS for reward in rewards):
        raise InputError(
            f"{argument} must be single digits with commas between them, as in {argument}=0,1,2. "
            f"Inspect read it as {shown(given)}"
        )
    return rewards
