"""One self-contained page that steps through a walk."""

import json
from collections import Counter
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from innersearch.plumbing.files import as_path, refuse_to_replace, write_whole
from innersearch.problems.purposes import PURPOSES
from innersearch.problems.rollout import Rollout
from innersearch.search.states import States
from innersearch.search.tree_files.named import NamedTree
from innersearch.solving.recorder import Recorder

MAX_PAGE_NODES = 25_000
LEARNED_PURPOSE = "Training shaped this head, and nothing gave it a role."
_PARTS = Path(__file__).parent / "page"
_SCRIPTS = ("walk.js", "tree.js", "panel.js", "controls.js")


class About(NamedTuple):
    title: str
    model: str
    goal: int | None
    over_tree: bool = False  # whether all open nodes compete, and not only siblings
    edge_heads: int = 0  # so many of the first heads work on edges, and not on the last token
    is_generated: bool = False  # whether repeated proposals have been left out
    ending: str = ""  # why the walk ends early


class PageNode(NamedTuple):
    name: str
    label: str
    reward: str
    parent: int
    rank: int  # among those that it competes with; 0 is the best
    tied: bool


def check_place(html: str | Path | None) -> Path | None:
    """None if no page is wanted."""
    if html is None or (isinstance(html, str | bool) and not html):
        return None
    path = as_path(html, "html")
    refuse_to_replace(path, b"<title>innersearch</title>", "a page of innersearch")
    return path


def tree_nodes(named: NamedTree, over_tree: bool) -> list[PageNode]:
    ranks, tied = named.ranks(over_tree), {node for each in named.tied(over_tree) for node in each}
    return [
        PageNode(
            name=str(edge.child),
            label=edge.label,
            reward="" if edge.reward is None else str(edge.reward),
            parent=int(named.parents[index]),
            rank=int(ranks[index]),
            tied=index + 1 in tied,
        )
        for index, edge in enumerate(named.edges)
    ]


def state_nodes(states: States) -> list[PageNode]:
    scores = Counter((node.parent, node.score) for node in states.nodes.values())
    return [
        PageNode(
            name=str(node.state),
            label="",
            reward="" if node.score is None else str(node.score),
            parent=node.parent,
            rank=node.rank,
            tied=node.score is not None and scores[node.parent, node.score] > 1,
        )
        for node in states.nodes.values()
    ]


def write_page(
    path: Path, about: About, nodes: list[PageNode], recorder: Recorder, run: Rollout
) -> None:
    steps, wrong = _steps(recorder, run)
    walk = {
        **about._asdict(),
        "nodes": [None, *(node._asdict() for node in nodes)],
        "steps": steps,
        "wrong": wrong,
        "purposes": {head: PURPOSES.get(head, LEARNED_PURPOSE) for head in steps[-1]["heads"]},
    }
    markup, style, *scripts = (
        (_PARTS / name).read_text(encoding="utf-8") for name in ("walk.html", "walk.css", *_SCRIPTS)
    )
    # Without a `<`, nothing in a name can end the element that holds the data.
    data = json.dumps(walk, separators=(",", ":")).replace("<", r"\u003c")
    write_whole(path, Template(markup).substitute(style=style, script="".join(scripts), data=data))


def _steps(recorder: Recorder, run: Rollout) -> tuple[list[dict[str, Any]], dict[str, Any] | None]:
    """The visits, and the first wrong step even if it is none."""
    steps: list[dict[str, Any]] = []
    wrong = None
    for number, (frame, step) in enumerate(zip(recorder.frames, run.steps, strict=False)):
        is_first_wrong = run.first_wrong and run.first_wrong.number == number
        if run.first_wrong and is_first_wrong:
            expected = run.first_wrong.expected
            wrong = {"step": len(steps), "teacher": expected.visit if expected else None}
        if step.visit or is_first_wrong:
            steps.append(frame | {"node": step.visit})
    return steps, wrong
