"""One self-contained page that steps through a walk."""

import json
from collections import Counter
from collections.abc import Callable
from html import escape
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from innersearch.errors import shown
from innersearch.plumbing.files import as_path, refuse_to_replace
from innersearch.problems.purposes import PURPOSES
from innersearch.problems.rollout import Rollout
from innersearch.search.states import States
from innersearch.search.tree_files.named import NamedTree
from innersearch.solving.recorder import Recorder

MAX_PAGE_NODES, MAX_NOTEBOOK_NODES = 25_000, 1000
_PARTS = Path(__file__).parent / "page"
_SCRIPTS = ("walk.js", "tree.js", "panel.js", "controls.js")


class About(NamedTuple):
    title: str
    model: str
    goal: int | None
    over_tree: bool = False  # whether all open nodes compete, and not only siblings
    is_generated: bool = False  # whether repeated proposals have been left out
    has_goal_test: bool = False  # whether a goal was looked for, though none is marked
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


def state_nodes(states: States, name: Callable[[Any], str]) -> list[PageNode]:
    scores = Counter((node.parent, node.score) for node in states.nodes.values())
    return [
        PageNode(
            name=_as_text(node.state, name),
            label="",
            reward="" if node.score is None else _as_text(node.score, str),
            parent=node.parent,
            rank=node.rank,
            tied=node.score is not None and scores[node.parent, node.score] > 1,
        )
        for node in states.nodes.values()
    ]


def _as_text(value: object, name: Callable[[Any], str]) -> str:
    try:
        return name(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits
        return shown(value)


def page_text(about: About, nodes: list[PageNode], recorder: Recorder, run: Rollout) -> str:
    steps, wrong = _steps(recorder, run)
    edge_heads = recorder.edge_heads
    heads = sorted(steps[-1]["heads"], key=lambda head: head not in edge_heads)
    walk = {
        **about._asdict(),
        "nodes": [None, *(node._asdict() for node in nodes)],
        "steps": steps,
        "wrong": wrong,
        "finished": run.finished,
        "heads": [
            {"name": head, "purpose": PURPOSES.get(head, ""), "on_edge": head in edge_heads}
            for head in heads
        ],
    }
    markup, style, *scripts = (
        (_PARTS / name).read_text(encoding="utf-8") for name in ("walk.html", "walk.css", *_SCRIPTS)
    )
    # Without a `<`, nothing in a name can end the element that holds the data.
    data = json.dumps(walk, separators=(",", ":")).replace("<", r"\u003c")
    return Template(markup).substitute(style=style, script="".join(scripts), data=data)


def in_a_notebook(page: str) -> str:
    """A frame keeps the page's styles, keys and scripts apart from the notebook's."""
    looks = "width: 100%; height: 560px; border: 1px solid #ddd"
    return f'<iframe sandbox="allow-scripts" style="{looks}" srcdoc="{escape(page)}"></iframe>'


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
