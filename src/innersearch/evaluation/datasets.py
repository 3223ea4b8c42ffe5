"""Prompts with their walks as JSON Lines, and the score of a model's responses to them."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from innersearch.errors import InputError, require_count, shown
from innersearch.evaluation.mistakes import MISTAKES, Verdict, judged
from innersearch.evaluation.text import LANGUAGE, tree_in, walk_in
from innersearch.plumbing.files import read_text, refuse_to_replace, write_whole
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.intervals import share_columns
from innersearch.tokens.explicit import TreeFormat
from innersearch.tokens.problems import PROBLEMS, Problem
from innersearch.tokens.text import LEVELS
from innersearch.tokens.words import MAX_NODES
from innersearch.trees.sampling import MAX_LEVELS, prompt_tree, renamed
from innersearch.trees.tree import Tree

TEACHERS = {each.name: each for each in PROBLEMS if issubclass(each.format, TreeFormat)}
LEAST_NAMES, MOST_ROWS, MOST_BYTES = 26, 10**7, 10**9
MOST_REPEATS = 1000  # in a row; then a size has run out of trees
OUR_ROWS = (
    rb'(?:\{"prompt": "[^"]*", "completion": "[^"]*", "nodes": \d+, "teacher": "[^"]*"\}\n)*+\Z'
)


def write_dataset(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    refuse_to_replace(path, OUR_ROWS, "a dataset as innersearch wrote it")
    write_whole(path, (f"{json.dumps(row)}\n".encode() for row in rows))


def dataset_rows(
    sizes: Sequence[int], count: int, teacher: str, seed: int, names: int | None = None
) -> Iterator[dict[str, Any]]:
    """`count` of each size. The sizes take turns, so that any first part holds them all."""
    problem, sizes = TEACHERS[teacher], sorted(set(sizes))
    for nodes in sizes:
        most = MAX_NODES if problem.siblings_only else MAX_LEVELS
        require_count(nodes, f"--nodes, for {teacher} search,", most=most)
    require_count(count, "--count", most=MOST_ROWS // len(sizes))
    require_count(seed, "--seed", least=0)
    names = max(LEAST_NAMES, *sizes) if names is None else names
    require_count(names, "--names", least=sizes[-1], most=MAX_NODES)
    sources = [
        _distinct_trees(problem, nodes, names, stream(seed, "dataset", nodes)) for nodes in sizes
    ]
    turns = (source for _ in range(count) for source in sources)
    for tree in map(next, progress(turns, "rows", count * len(sizes))):
        # A tool joins the prompt and the completion as they are, so the space is part of it.
        walk = "".join(f" {LANGUAGE.names[node - 1]}" for node in problem.walk(tree))
        prompt = LANGUAGE.prompt(tree)
        yield {"prompt": prompt, "completion": walk, "nodes": len(tree), "teacher": teacher}


def _distinct_trees(
    problem: Problem, nodes: int, names: int, rng: np.random.Generator
) -> Iterator[Tree]:
    levels = LEVELS if problem.siblings_only else max(LEVELS, nodes)
    seen: set[bytes] = set()
    repeats = 0
    while repeats < MOST_REPEATS:
        tree = renamed(prompt_tree(nodes, levels, rng, problem.siblings_only), names, rng)
        if (digest := _digest(tree)) in seen:
            repeats += 1
        else:
            seen.add(digest)
            repeats = 0
            yield tree
    raise InputError(
        f"with {names:,} names, only {len(seen):,} different trees of size {nodes} turn up; "
        "lower --count, or raise --names"
    )


def _digest(tree: Tree) -> bytes:
    """Whatever the order of the edges."""
    edges = np.c_[tree.nodes, tree.parents, tree.rewards][tree.nodes.argsort()]
    return hashlib.blake2b(edges.tobytes(), digest_size=12).digest()


class Response(NamedTuple):
    teacher: str
    tree: Tree
    verdict: Verdict


def responses_in(path: Path) -> Iterator[Response]:
    # A response may hold other line breaks than this one, which JSON leaves as they are.
    lines = read_text(path, MOST_BYTES).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(progress(lines, "rows"), 1):
        try:
            if line.strip():
                yield response_in(_row_in(line))
        except InputError as error:
            raise InputError(f"{path}, line {number:,}: {error}") from None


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


def response_in(row: dict[str, Any]) -> Response:
    """The teacher judges it anew. A row's completion only has to agree."""
    for column in ("prompt", "response"):
        if column not in row:
            raise InputError(f"the row has no {column!r}")
    for column in ("prompt", "response", "completion", "teacher"):
        if not isinstance(row.get(column, ""), str):
            raise InputError(f"the {column} must be text, not {shown(row[column])}")
    prompt, teacher = row["prompt"], row.get("teacher", "dfs")
    if teacher not in TEACHERS:
        raise InputError(f"there is no teacher {shown(teacher)}; there are {', '.join(TEACHERS)}")
    problem, tree = TEACHERS[teacher], tree_in(prompt)
    problem.require_no_tie(tree)
    wanted = problem.walk(tree)
    if "completion" in row and walk_in(row["completion"], prompt, tree) != wanted:
        raise InputError(f"the completion is not the {teacher} walk of the prompt")
    walk = walk_in(row["response"], prompt, tree)
    return Response(teacher, tree, judged(walk, wanted, tree, jumps=problem.jumps))


def scores(responses: Iterable[Response]) -> pd.DataFrame:
    """A row for each teacher and size. A tree counts once, with its first response."""
    given = pd.DataFrame(
        {"teacher": teacher, "nodes": len(tree), "tree": _digest(tree), **verdict._asdict()}
        for teacher, tree, verdict in responses
    )
    if given.empty:
        raise InputError("there are no rows to score")
    rows = []
    for (teacher, nodes), group in given.groupby(["teacher", "nodes"]):
        first = group.drop_duplicates("tree")
        rows.append(
            {"teacher": teacher, "nodes": nodes, "trees": len(first)}
            | share_columns("exact", first["mistake"].isna())
            | {"steps_right": first["steps_right"].mean()}
            | {kind.replace(" ", "_"): (first["mistake"] == kind).sum() for kind in MISTAKES}
            | {"repeats": len(group) - len(first)}
        )
    return pd.DataFrame(rows)
