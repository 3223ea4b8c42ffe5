"""The verdicts on many responses, and the table of their scores."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from innersearch.benchmark.instruction import NO_VERSION
from innersearch.benchmark.judging import (
    ASSUMED_TEACHER,
    Judgement,
    Problem,
    is_missing,
    problem_in,
    text_in,
)
from innersearch.benchmark.prompts import digest_of
from innersearch.benchmark.responses import Response, responses_in_files
from innersearch.errors import InputError, shown
from innersearch.tables.intervals import share_columns
from innersearch.trees.mistakes import MISTAKES
from innersearch.trees.specs import SearchSpec

LOG_SUFFIX = ".eval"
GROUPS = ["model", "teacher", "instruction_version", "nodes"]  # the table has a row for each


class Scored(NamedTuple):
    """The verdict on one response, with what the table groups it by."""

    model: str
    teacher: str
    instruction_version: int
    nodes: int
    tree: bytes  # its digest
    exact: bool
    steps_right: float
    mistake: str | None
    walk: str
    file: str = ""
    place: str = ""
    id: str | None = None

    @classmethod
    def of(
        cls,
        model: str,
        problem: Problem,
        verdict: Judgement,
        version: int = NO_VERSION,
        **origin: Any,
    ) -> "Scored":
        """Return the verdict with its groups. `origin` may give the file, the place and the id."""
        return cls(
            model,
            problem.teacher.name,
            version,
            len(problem.tree),
            digest_of(problem.tree),
            verdict.exact,
            verdict.steps_right,
            verdict.mistake,
            " ".join(verdict.walk),
            **origin,
        )


def score_files(paths: list[Path], teacher: SearchSpec | None) -> tuple[list[Scored], list[str]]:
    """Judge every response in these files and logs. `teacher` judges the rows that name none.

    Return the verdicts, and notes on what the user should know about them.
    """
    paths = list({path.resolve(): path for path in paths}.values())
    logged, notes = _responses_in_logs([path for path in paths if path.suffix == LOG_SUFFIX])
    written = responses_in_files([path for path in paths if path.suffix != LOG_SUFFIX])
    scored: list[Scored] = []
    counts: Counter[str] = Counter()
    first_unreadable = ""
    for responses in (written, logged):
        for response in responses:
            result, row = _scored(response, teacher), response.row
            scored.append(result)
            counts["no teacher"] += teacher is None and not text_in(row, "teacher")
            counts["no response"] += is_missing(row.get("response"))
            counts["training"] += row.get("split") == "train"
            counts["other words"] += result.instruction_version != _claimed_version(row)
            if result.mistake == "unreadable":
                counts["unreadable"] += 1
                first_unreadable = first_unreadable or (
                    f"{response.file}, {response.place}: {shown(row['response'])}"
                )
    if not scored:
        raise InputError(f"there is no response to score: {'; '.join(notes)}")

    sentences = {
        "no teacher": f"name no teacher, so {ASSUMED_TEACHER.name} judged them; --teacher names "
        "another",
        "no response": "have no response, which counts as a mistake",
        "training": "are training trees, and no fair test",
        "other words": "have other messages than the standard instruction, so they are scored "
        "without its version",
        "unreadable": f"hold no walk that can be read, such as {first_unreadable}",
    }
    notes += [
        f"{counts[kind]:,} of the {len(scored):,} rows {sentence}"
        for kind, sentence in sentences.items()
        if counts[kind]
    ]
    return scored, notes


def scores(scored: Iterable[Scored]) -> pd.DataFrame:
    """Return a row for each model, teacher, instruction and size.

    Each tree counts once, with the mean of its responses. That holds for the mistakes too.
    """
    rows = pd.DataFrame(scored)
    kinds = {column_of(kind): rows["mistake"] == kind for kind in MISTAKES}
    by_tree = rows.assign(**kinds).groupby([*GROUPS, "tree"])
    trees = by_tree[["exact", "steps_right", *kinds]].mean().assign(responses=by_tree.size())
    return pd.DataFrame(
        dict(zip(GROUPS, key, strict=True))
        | {"trees": len(group)}
        | share_columns("exact", group["exact"])
        | {"steps_right": group["steps_right"].mean()}
        | {column: group[column].sum() for column in kinds}
        | {"repeats": group["responses"].sum() - len(group)}
        for key, group in trees.groupby(GROUPS)
    )


def column_of(mistake: str) -> str:
    """Return the column of `scores` that counts a kind of mistake."""
    return mistake.replace(" ", "_")


def _responses_in_logs(paths: list[Path]) -> tuple[list[Response], list[str]]:
    if not paths:
        return [], []
    try:  # Inspect is optional, and slow to import
        from innersearch.benchmark.inspect_logs import responses_in_logs
    except ModuleNotFoundError:
        raise InputError(
            f"{paths[0]} is a log of Inspect; to read it, pip install 'innersearch[inspect]'"
        ) from None
    return responses_in_logs(paths)


def _scored(response: Response, teacher: SearchSpec | None) -> Scored:
    """Judge one response. An error names its file and its place."""
    row = response.row
    try:
        problem = problem_in(row, teacher)
        verdict = problem.judge(text_in(row, "response"))
        version = _claimed_version(row)
    except InputError as error:
        raise InputError(f"{response.file}, {response.place}: {error}") from None
    if problem.question and not _asks_only(row.get("messages"), problem.question):
        version = NO_VERSION
    model = response.model if is_missing(row.get("model")) else str(row["model"])
    row_id = None if is_missing(row.get("id")) else str(row["id"])
    return Scored.of(
        model, problem, verdict, version, file=str(response.file), place=response.place, id=row_id
    )


def _claimed_version(row: dict[str, Any]) -> int:
    """Return the version of the instruction that a row names. pandas may have made it a float."""
    version = row.get("instruction_version")
    if is_missing(version):
        return NO_VERSION
    if not isinstance(version, int | float) or version not in range(10**3):
        raise InputError(f"the instruction_version must be a whole number, not {shown(version)}")
    return int(version)


def _asks_only(messages: object, question: str) -> bool:
    """Return whether a row's messages, if it has kept them, tell the model only the question."""
    if not isinstance(messages, list):
        return True
    told = [
        message.get("content")
        for message in messages
        if isinstance(message, dict) and message.get("role") != "assistant"
    ]
    return told in ([question], [[{"type": "text", "text": question}]])
