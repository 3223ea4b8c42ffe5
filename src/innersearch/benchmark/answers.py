"""The walk that a response gives as its final answer.

The answer is in the last answer tags, or else it is the last line or block that holds only names,
perhaps after a label. This module sees the prompt's names, and never the right walk.
"""

import re
import unicodedata
from collections.abc import Set
from itertools import groupby
from typing import NamedTuple

from innersearch.benchmark.prompts import NODE_OF
from innersearch.benchmark.turns import final_words

# A mention of the tags is no answer, whether it names the first tag or an empty pair.
ANSWER_START = re.compile(r"<answer>(?!(?:[ .…]*</answer>)?(?:`| tags?\b))", re.IGNORECASE)
ANSWER_END = re.compile("</answer>", re.IGNORECASE)
FENCE = re.compile(r"```(?P<language>[\w+-]+(?=[ \t]*\r?\n))?(?P<body>.*?)(?:```|\Z)", re.DOTALL)
BOX = re.compile(r"\\boxed\{(?P<body>(?:[^{}]|\{[^{}]*\})*)\}")
# In a drawing of the tree, a line is a branch, or is made of strokes alone.
DRAWING = re.compile(r"[├└│]|^[ _]*[/\\|][ _/\\|]*$", re.MULTILINE)
ANNOUNCEMENT = re.compile(r"final answer|the answer is|^\W*answer\W*[:：]", re.IGNORECASE)
LIST_NUMBER = re.compile(r"^\W*(?:[Ss]tep )?\d+[.):]")
LABEL_END = re.compile(r"[:：]|=(?![=>])")
LATEX_COMMAND = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\[a-zA-Z]+")
# Everything else, such as a comma, an arrow or a bracket, only parts the words.
WORD = re.compile(r"</?\w+>|[^\W_]+|[├└│]")
SHORTEST_RIVAL = 3  # fewer names in a row are common in prose
NEW_BLOCK = "\n<break>\n"  # a line that holds no name, so that no walk runs across it


class Answer(NamedTuple):
    """The names of a walk, or the reason why a response has none."""

    names: list[str]
    failure: str | None = None  # a kind of mistake: "no answer" or "unreadable"


class Line(NamedTuple):
    """A line that holds only names. It may hold none."""

    names: list[str]
    has_label: bool


def answer_in(response: str | None, prompt: str, own_names: Set[str]) -> Answer:
    """Read the final answer to a prompt, whose tree has `own_names`."""
    said = None if response is None else final_words(response)
    if said is None:
        return Answer([], "no answer")
    said = unicodedata.normalize("NFC", said).replace(prompt, "\n")
    *before_tags, answer = ANSWER_START.split(said)
    if len(before_tags) > 1 and not answer.strip() and not ANSWER_END.search(before_tags[-1]):
        answer = before_tags[-1]  # its closing tag lacks the slash
    if before_tags:
        answer = ANSWER_END.split(answer)[0]
    if not answer.strip():
        return Answer([])
    names = _last_walk(_with_blocks_apart(answer, own_names), own_names)
    return Answer(names) if names else Answer([], "unreadable")


def _with_blocks_apart(text: str, own_names: Set[str]) -> str:
    """Put what a code fence or a LaTeX box holds on lines of its own."""

    def fenced(fence: re.Match[str]) -> str:
        if fence["language"] == "mermaid" or DRAWING.search(fence["body"]):
            return NEW_BLOCK
        first_name = fence["language"] if fence["language"] in own_names else ""
        return NEW_BLOCK + first_name + fence["body"] + NEW_BLOCK

    return BOX.sub(rf"\nAnswer: \g<body>{NEW_BLOCK}", FENCE.sub(fenced, text))


def _last_walk(text: str, own_names: Set[str]) -> list[str]:
    """Return the names of the last block of lines that hold only names.

    Prose or a label ends a block. So does an empty line, except in a list of single names.
    """
    longest_name = max(map(len, own_names))
    walk: list[str] = []
    previous: Line | None = None  # the last line with names, unless prose has followed it
    is_after_gap = False
    for text_of_line in text.splitlines():
        line = _line_of_names(text_of_line, own_names, longest_name)
        if (line is None or not line.names) and _withdraws(text_of_line, walk, own_names):
            walk = []
        if line is None or line.has_label:
            previous = None
        if line is None or not line.names:
            is_after_gap = True
            continue
        is_list = previous is not None and len(previous.names) == len(line.names) == 1
        if previous is None or (is_after_gap and not is_list):
            walk = []
        walk += line.names
        previous, is_after_gap = line, False
    return walk


def _withdraws(prose: str, walk: list[str], own_names: Set[str]) -> bool:
    """Return whether a later line gives another answer, which makes the walk a mere draft.

    Such a line does not repeat the walk. It announces an answer, or holds as many names in a row.
    """
    words = _words_in(prose)
    if f" {' '.join(walk)} " in f" {' '.join(words)} ":
        return False
    runs = groupby(words, key=own_names.__contains__)
    longest_run = max((len(list(run)) for is_name, run in runs if is_name), default=0)
    return bool(ANNOUNCEMENT.search(prose)) or longest_run >= max(len(walk), SHORTEST_RIVAL)


def _line_of_names(text: str, own_names: Set[str], longest_name: int) -> Line | None:
    """Read one line, or return None if it is prose."""
    *label, rest = LABEL_END.split(LIST_NUMBER.sub("", text))
    if label and _words_in(label[-1]) and set(_words_in(label[-1])) <= own_names:
        return None  # it lists a node's children, as in "a: b, c"
    words = _words_in(rest)
    if not all(word in NODE_OF for word in words):
        return None
    # Short English words such as "ok" are names too, but only in larger trees.
    if words and all(len(word) > longest_name for word in words):
        return None
    return Line(words, has_label=bool(label))


def _words_in(text: str) -> list[str]:
    """Return the words of a text, without its punctuation and its LaTeX commands."""
    return WORD.findall(LATEX_COMMAND.sub(" ", text))
