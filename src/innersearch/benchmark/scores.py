"""A file of responses, judged row by row, and the table of its scores."""

import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from innersearch.benchmark.judging import read_answer, teacher_named, verdict_on
from innersearch.benchmark.prompts import digest_of, names_of, tree_in
from innersearch.errors import InputError, shown
from innersearch.plumbing.files import read_text
from innersearch.plumbing.progress import progress
from innersearch.tables.intervals import share_columns
from innersearch.trees.mistakes import MISTAKES, Verdict
from innersearch.trees.tree import Tree

MOST_BYTES = 10**9
ASSUMED_TEACHER = "dfs"


class Scored(NamedTuple):
    """The verdict on one response, with what the table groups it by."""

    model: str
    teacher: str
    nodes: int
    tree: bytes  # its digest
    steps_right: float
    mistake: str | None

    @classmethod
    def of(cls, model: str, teacher: str, tree: Tree, verdict: Verdict) -> "Scored":
        return cls(model, teacher, len(tree), digest_of(tree), verdict.steps_right, verdict.mistake)


class ScoredFile(NamedTuple):
    """The verdicts on a file's rows, and what the user should know about them."""

    rows: list[Scored]
    notes: list[str]


def score_file(path: Path, teacher: str | None = None) -> ScoredFile:
    """Judge every row of a file. `teacher` judges the rows that name none."""
    scored: list[Scored] = []
    unreadable: list[str] = []  # each as a message would show it
    without_teacher = with_response = for_training = 0
    for number, line in _numbered_lines(path):
        try:
            row = _row_in(line)
            scored.append(_scored_row(row, teacher, model=path.stem))
        except InputError as error:
            raise InputError(f"{path}, line {number:,}: {error}") from None
        without_teacher += _text_in(row, "teacher") is None
        with_response += "response" in row
        for_training += row.get("split") == "train"
        if scored[-1].mistake == "unreadable":
            unreadable.append(f"line {number:,}: {shown(row['response'])}")
    if not scored:
        raise InputError(f"{path} has no rows to score")
    if not with_response:
        raise InputError(f"no row of {path} has a 'response'; add the model's text under that key")

    notes = []
    if without_teacher and not teacher:
        notes.append(
            f"{without_teacher:,} of the rows name no teacher, so {ASSUMED_TEACHER} judged them; "
            "--teacher names another"
        )
    if for_training:
        notes.append(f"{for_training:,} of the rows are training trees, and no fair test")
    if unreadable:
        notes.append(
            f"no walk could be read in {len(unreadable):,} of the {len(scored):,} responses, "
            f"such as that on {unreadable[0]}"
        )
    return ScoredFile(scored, notes)


def scores(rows: Iterable[Scored]) -> pd.DataFrame:
    """Return a row for each model, teacher and size. A tree counts with its first response."""
    table = []
    for (model, teacher, nodes), group in pd.DataFrame(rows).groupby(["model", "teacher", "nodes"]):
        first = group.drop_duplicates("tree")
        table.append(
            {"model": model, "teacher": teacher, "nodes": nodes, "trees": len(first)}
            | share_columns("exact", first["mistake"].isna())
            | {"steps_right": first["steps_right"].mean()}
            | {column_of(kind): (first["mistake"] == kind).sum() for kind in MISTAKES}
            | {"repeats": len(group) - len(first)}
        )
    return pd.DataFrame(table)


def column_of(mistake: str) -> str:
    """Return the column of `scores` that counts a kind of mistake."""
    return mistake.replace(" ", "_")


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not empty."""
    # `splitlines` would also split at the other line breaks, which JSON leaves inside a response.
    lines = read_text(path, MOST_BYTES).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(progress(lines, "rows"), 1):
        if line.strip():
            yield number, line


def _row_in(line: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"each line must be a whole JSON object, and this is not: {error}"
        ) from None
    if not isinstance(row, dict):
        raise InputError("a row must be a JSON object, with one on each line")
    return row


def _scored_row(row: dict[str, Any], given_teacher: str | None, model: str) -> Scored:
    """Judge a row by its teacher's walk. Its completion, if it has one, only has to agree."""
    prompt = _text_in(row, "prompt")
    if prompt is None:
        raise InputError("the row has no 'prompt'")
    own_teacher = _text_in(row, "teacher")
    if own_teacher and given_teacher and own_teacher != given_teacher:
        raise InputError(f"its teacher is {shown(own_teacher)}, and --teacher says {given_teacher}")
    name = own_teacher or given_teacher or ASSUMED_TEACHER
    teacher, tree = teacher_named(name), tree_in(prompt)
    teacher.require_no_tie(tree)

    completion = _text_in(row, "completion")
    if completion and read_answer(completion, prompt, tree).names != names_of(teacher.walk(tree)):
        advice = "" if own_teacher else "; --teacher names another search"
        raise InputError(f"the completion is not the {name} walk of the prompt{advice}")
    answer = read_answer(_text_in(row, "response"), prompt, tree)
    if not _is_missing(row.get("model")):
        model = str(row["model"])
    return Scored.of(model, name, tree, verdict_on(answer, tree, teacher))


def _text_in(row: dict[str, Any], column: str) -> str | None:
    """Return a column's text, or None if the row has no value there."""
    value = row.get(column)
    if _is_missing(value):
        return None
    if not isinstance(value, str):
        raise InputError(f"the {column} must be text, not {shown(value)}")
    return value


def _is_missing(value: object) -> bool:
    """Return whether a value is null, or the NaN that pandas puts in its place."""
    return value is None or (isinstance(value, float) and math.isnan(value))
