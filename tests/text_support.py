"""A small prompt, a plain solver of prompts, and the files of `dataset` and `score`."""

import json

from innersearch import Tree
from innersearch.cli import main

TREE = Tree([0, 1, 1, 2], [0, 3, 5, 1])
PROMPT = "<top> a 0, a b 3, a c 5, b d 1 <go>"


def walker(prompt, teacher="dfs", most_children=99, order=None, goals=""):
    """A plain parser and search, which shares no code with the package."""
    edges = [triple.split() for triple in prompt.removesuffix(" <go>").split(", ")]

    def children(node):
        if order and node != "<top>":
            return sorted((order.index(r), c) for p, c, r in edges if p == node and r in order)
        return sorted((-int(r), c) for p, c, r in edges if p == node)[:most_children]

    def below(node):
        taken = children(node)[: 1 if teacher == "greedy" else None]
        back = [node] if teacher == "dfs" else []
        return [node, *(step for _, child in taken for step in (*below(child), *back))]

    if teacher != "best-first":
        walk = below(children("<top>")[0][1])
        ends = [walk.index(c) for _, c, r in edges if r in list(goals) and c in walk]
        return " ".join(walk[: min(ends, default=len(walk)) + 1])
    walk, waiting = [], children("<top>")
    while waiting:
        walk.append(waiting.pop(0)[1])
        waiting = sorted(waiting + children(walk[-1]))
    return " ".join(walk)


def dataset(path, *flags):
    assert main(["dataset", str(path), *map(str, flags)]) == 0
    return [json.loads(line) for line in path.read_text().splitlines()]


def answered(path, rows, encoding="utf-8", newline="\n"):
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_text(text, encoding, newline=newline)
    return str(path)
