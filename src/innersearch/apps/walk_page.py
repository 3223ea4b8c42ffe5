"""One self-contained page that steps through a walk: each token, and what each head read."""

import json
from collections import Counter
from collections.abc import Callable
from html import escape
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np

from innersearch.apps.recorder import Frame, Recorder
from innersearch.apps.states import Node, States
from innersearch.errors import shown
from innersearch.models.model import AsText, Model
from innersearch.models.rollout import Rollout, WrongStep
from innersearch.plumbing.files import as_path, refuse_to_replace
from innersearch.readers.named import NamedTree
from innersearch.tokens.format import Step
from innersearch.trees.mistakes import judged
from innersearch.trees.search import HIGHEST_FIRST
from innersearch.trees.tree import Tree

MAX_PAGE_NODES = 25_000
MAX_NOTEBOOK_NODES = 1000
_PARTS = Path(__file__).parent / "page"
_SCRIPTS = ("walk.js", "tree.js", "panel.js", "heads.js", "text.js", "controls.js")


class About(NamedTuple):
    """What a page says about the model and the search, apart from the tree and the steps."""

    title: str
    origin: str  # whether the weights are constructed, trained or perturbed
    model: str
    goal: int | None
    over_tree: bool = False  # whether all open nodes compete, and not only siblings
    is_generated: bool = False  # whether repeated proposals have been left out
    has_goal_test: bool = False  # whether a goal was looked for, though none is marked
    ending: str = ""  # why the walk ends early
    has_users_teacher: bool = False  # if so, the page cannot give the teacher's reasons
    key: str = ""  # explains the names and the scores
    answer: str = ""  # the search's result, if that is not the path to the goal
    text: dict[str, Any] | None = None  # of a language model, from `text_of`


class Wording(NamedTuple):
    """How a page describes a search over states. Each function takes a state."""

    title: str = "A search"
    key: str = ""
    name: Callable[[Any], str] = str
    score: Callable[[Any], str] | None = None  # in place of the number
    answer: Callable[[Any], str] | None = None
    failure: Callable[[Any], str] | None = None  # why the search's last state is no goal, or ""


class PageNode(NamedTuple):
    """A node as the page shows it."""

    name: str
    label: str
    reward: str
    parent: int
    rank: int  # among those that it competes with; 0 is the best
    tied: bool


def check_place(html: str | Path | None) -> Path | None:
    """Return the path for a page, or None if no page is wanted.

    Refuse to replace a file that is not one of our pages.
    """
    if html is None:
        return None
    path = as_path(html, "html")
    refuse_to_replace(
        path, rb"<!doctype html>.{,400}<title>innersearch</title>", "a page of innersearch"
    )
    return path


def origin(model: Model, is_proved: bool = False) -> str:
    """Return the page's words for where a model's weights come from."""
    kind = "Trained" if model.needs_projector else "Constructed"
    if model.changes:
        kind = "Perturbed"
    return f"{kind} model, proved for this tree" if is_proved else f"{kind} model"


def text_of(text: AsText, tree: Tree, is_proved: bool, has_ended: bool) -> dict[str, Any]:
    """Return what the page needs to show a language model's text, and to explain its search."""
    search = text.search
    return {
        "words": text.words,
        "levels": tree.rewards.astype(int).tolist(),
        "places": text.places,
        "search": str(search) if search else "",
        "order": search.order if search and search.order != HIGHEST_FIRST else None,
        "is_proved": is_proved,
        "has_ended": has_ended,
    }


def tree_nodes(named: NamedTree, over_tree: bool) -> list[PageNode]:
    """Return the page's nodes for a user's tree."""
    ranks = named.ranks(over_tree)
    tied = {node for group in named.tied(over_tree) for node in group}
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


def state_nodes(states: States, wording: Wording) -> list[PageNode]:
    """Return the page's nodes for the states that a search has generated."""

    def score_text(node: Node) -> str:
        if node.score is None:
            return ""
        return wording.score(node.state) if wording.score else _as_text(node.score, str)

    scores = Counter((node.parent, node.score) for node in states.nodes.values())
    return [
        PageNode(
            name=_as_text(node.state, wording.name),
            label="",
            reward=score_text(node),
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
    """Return the HTML of the page that steps through a recorded run."""
    right = run.first_wrong.number if run.first_wrong else len(run.steps)  # the steps before it
    steps = _visits(recorder.frames[:right], run.steps[:right])
    wrong = None
    if mistake := run.first_wrong:
        tree = Tree([node.parent for node in nodes], np.zeros(len(nodes)))
        may_jump = about.over_tree or about.has_users_teacher
        kind = _kind_of(mistake, [step["node"] for step in steps], tree, may_jump)
        wrong = {"step": len(steps), "teacher": _move(mistake.expected), "kind": kind}
        frame, *later = recorder.frames[right:] or [{"token": {}, "heads": {}}]
        steps += [frame | _move(mistake.predicted), *_visits(later, run.steps[right + 1 :])]
    walk = {
        **about._asdict(),
        "nodes": [None, *(node._asdict() for node in nodes)],
        "steps": steps,
        "wrong": wrong,
        "silenced": recorder.silenced,
        "finished": run.finished,
    }
    markup, style, *scripts = (
        (_PARTS / name).read_text(encoding="utf-8") for name in ("walk.html", "walk.css", *_SCRIPTS)
    )
    # Without a `<`, nothing in a name can end the element that holds the data.
    data = json.dumps(walk, separators=(",", ":")).replace("<", r"\u003c")
    return Template(markup).substitute(style=style, script="".join(scripts), data=data)


def in_a_notebook(page: str) -> str:
    """Return a page wrapped in an iframe, for a notebook.

    The frame keeps the page's styles, keys and scripts apart from the notebook's.
    """
    looks = "width: 100%; height: 560px; border: 1px solid #ddd"
    return f'<iframe sandbox="allow-scripts" style="{looks}" srcdoc="{escape(page)}"></iframe>'


def _visits(frames: list[Frame], steps: list[Step]) -> list[Frame]:
    """Return the frames of the steps that enter a node, each with that node."""
    pairs = zip(frames, steps, strict=False)
    return [frame | {"node": step.visit} for frame, step in pairs if step.visit]


def _move(step: Step | None) -> dict[str, int | None]:
    """Return the node that a step enters, the candidate that it notes, and the parent it names.

    Each is None if the step has none. A step with neither a node nor a candidate is a stop.
    """
    return {
        "node": step.visit if step else None,
        "candidate": getattr(step, "child", None),
        "parent": getattr(step, "parent", None),
    }


def _kind_of(mistake: WrongStep, before: list[int], tree: Tree, jumps: bool) -> str:
    """Return the kind of a mistake as `evaluate` names it, given the walk before it.

    The kind is "wrong record" if the fault is not in the node that the step enters.
    """
    went = _move(mistake.predicted)
    wanted = _move(mistake.expected)
    if went["candidate"] or wanted["candidate"]:
        return "wrong record"
    given = [*before, went["node"]] if went["node"] else before
    right = [*before, wanted["node"]] if wanted["node"] else before
    return judged(given, right, tree, jumps=jumps).mistake or "wrong record"
