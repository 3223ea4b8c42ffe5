"""The verdict on one response to one row of a dataset."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from innersearch.benchmark.answers import Answer, answer_in
from innersearch.benchmark.instruction import VERSION, question
from innersearch.benchmark.prompts import NODE_OF, names_of, tree_in
from innersearch.benchmark.teachers import teacher_named
from innersearch.errors import InputError, require, shown
from innersearch.trees.mistakes import Verdict, judged
from innersearch.trees.specs import DFS, SearchSpec
from innersearch.trees.tree import Tree

ASSUMED_TEACHER = DFS


class Judgement(NamedTuple):
    """How a response compares with the teacher's walk."""

    exact: bool
    steps_right: float  # the share of the teacher's steps before the first wrong one
    mistake: str | None  # the kind of that step
    walk: list[str]  # the names that were read as the final answer


class Problem(NamedTuple):
    """What a row asks for."""

    prompt: str
    tree: Tree
    teacher: SearchSpec
    walk: list[int]  # the teacher's
    question: str | None = None  # the prompt within today's instruction, if the row claims that

    def judgement_of(self, answer: Answer) -> Judgement:
        """Compare an answer that has been read with the teacher's walk."""
        verdict = verdict_on(answer, self.tree, self.teacher, self.walk)
        steps_right = float(verdict.steps_right)
        return Judgement(verdict.mistake is None, steps_right, verdict.mistake, answer.names)

    def judge(self, response: str | None) -> Judgement:
        """Read the final answer in a response, and compare it with the teacher's walk."""
        if response and self.question:
            response = response.replace(self.question, "\n")  # its examples are no answers
        return self.judgement_of(read_answer(response, self.prompt, self.tree))


def judge(row: Mapping[str, Any], response: str | None) -> Judgement:
    """Judge a model's response to a row of `innersearch dataset`, as `innersearch score` does.

    The row needs a `prompt`, and a `teacher` unless that is "dfs". The result has `exact`,
    `steps_right`, `mistake` and the `walk` that was read.
    """
    require(row, Mapping, "the row", "a dictionary with a 'prompt'")
    return problem_in(row).judge(text_in({"response": response}, "response"))


def problem_in(row: Mapping[str, Any], given_teacher: SearchSpec | None = None) -> Problem:
    """Read a row's tree and teacher. Its completion, if it has one, only has to agree."""
    prompt = text_in(row, "prompt")
    if prompt is None:
        raise InputError("the row has no 'prompt'")
    own_name = text_in(row, "teacher")
    teacher = teacher_named(own_name) if own_name else given_teacher or ASSUMED_TEACHER
    if given_teacher and teacher.name != given_teacher.name:
        raise InputError(
            f"its teacher is {shown(own_name)}, and --teacher says {given_teacher.name}"
        )
    tree = tree_in(prompt)
    teacher.require_no_tie(tree)
    walk = teacher.walk(tree)

    completion, names = text_in(row, "completion"), names_of(walk)
    is_plain = not completion or completion.split() == names  # which saves reading it
    if not is_plain and read_answer(completion, prompt, tree).names != names:
        advice = "" if own_name else "; --teacher names another search"
        raise InputError(f"the completion is not the {teacher.name} walk of the prompt{advice}")
    asked = question(prompt, teacher) if row.get("instruction_version") == VERSION else None
    return Problem(prompt, tree, teacher, walk, asked)


def read_answer(response: str | None, prompt: str, tree: Tree) -> Answer:
    """Read the final answer in a response to the prompt of this tree."""
    return answer_in(response, prompt, set(names_of(tree.nodes.tolist())))


def verdict_on(answer: Answer, tree: Tree, teacher: SearchSpec, wanted: list[int]) -> Verdict:
    """Compare an answer with the `wanted` walk, which is the teacher's."""
    if answer.failure:
        return Verdict(first_wrong=0, steps_right=0, mistake=answer.failure)
    walk = [NODE_OF.get(name) for name in answer.names]
    return judged(walk, wanted, tree, jumps=teacher.compares_all_nodes)


def text_in(row: Mapping[str, Any], column: str) -> str | None:
    """Return a column's text, or None if the row has no value there."""
    value = row.get(column)
    if is_missing(value):
        return None
    if not isinstance(value, str):
        raise InputError(f"the {column} must be text, not {shown(value)}")
    return value


def is_missing(value: object) -> bool:
    """Return whether a value is null, or the NaN that pandas puts in its place."""
    return value is None or (isinstance(value, float) and math.isnan(value))
