"""One self-contained page that steps through a walk: each token, and what each head read."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from html import escape
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np

from innersearch.apps.states import States
from innersearch.constructions.catalogue import PURPOSES
from innersearch.controller.context import KINDS, Context
from innersearch.controller.readings import Verdict, shares, standing_out
from innersearch.controller.rollout import Rollout
from innersearch.controller.walker import Walker
from innersearch.errors import shown
from innersearch.plumbing.files import as_path, refuse_to_replace
from innersearch.readers.named import NamedTree

SOURCES_SHOWN, FAINTEST = 3, 0.005
MAX_PAGE_NODES, MAX_NOTEBOOK_NODES = 25_000, 1000
_PARTS = Path(__file__).parent / "page"
_SCRIPTS = ("walk.js", "tree.js", "panel.js", "controls.js")


class Recorder:
    """A decoder that keeps a frame for each step."""

    def __init__(self, walker: Walker):
        self._problem, self._dictionary = walker.format, walker.dictionary
        self._decoder = walker.decoder()
        # The page shows such a head's attention for the edge into the current node.
        self.edge_heads = walker.revising_heads
        self._context = Context(self._problem, self._dictionary)
        self._visits: dict[int, list[int]] = defaultdict(list)  # each node's steps
        self._steps = 0
        self.frames: list[dict[str, Any]] = []
        if not self._problem.writes_the_root:
            self.frames.append({"token": {}, "heads": {}})

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        context = self._context
        step, last = context.read(tokens), len(context) - 1
        if not self._steps and not self._problem.writes_the_root:
            self.frames[0]["token"] = self._registers(self._problem.encode(step, self._dictionary))
        is_go = not self.frames
        if context.is_state[last] and not is_go:
            self._visits[step.visit or 0].append(self._steps)
            self._steps += 1

        output, edge = self._decoder(tokens), context.edge_into.get(step.visit, 0)
        attention, heads = self._decoder.attention(edge), {}
        for query, on_edge in ((edge, True), (last, False)):
            names = [name for name in attention if (name in self.edge_heads) == on_edge]
            if names:
                found = shares(context, query, np.stack([attention[name] for name in names]))
                for name, row in zip(names, found.attention, strict=True):
                    verdict = standing_out(row[None], found.even[None])
                    heads[name] = self._summary(attention[name], verdict, on_edge)
        self.frames.append({"token": self._registers(output), "heads": heads})
        return output

    def _registers(self, token: np.ndarray) -> dict[str, Any]:
        """Those that are not zero: a scalar's value, or the nearest symbol and the signs."""
        shown: dict[str, Any] = {}
        for name, register in self._problem.layout.registers.items():
            values = token[register.place]
            if np.abs(values).max() <= 1e-4:
                continue
            if register.width == 1:
                shown[name] = round(float(values[0]), 3)
            elif register.width == self._dictionary.dimension:
                signs = np.packbits(values > 0).tobytes().hex()
                shown[name] = [self._dictionary.nearest(values), signs]
        return shown

    def _summary(self, weights: np.ndarray, verdict: Verdict, on_edge: bool) -> dict[str, Any]:
        """What it read, by kind and by its strongest sources. A node's visits count together."""
        totals = np.bincount(2 * self._context.nodes + self._context.is_state, weights)
        clear = np.flatnonzero(totals >= FAINTEST)
        sources = []
        for group in clear[np.argsort(-totals[clear], kind="stable")[:SOURCES_SHOWN]].tolist():
            node, is_visit = divmod(group, 2)
            visits = self._visits[node] if is_visit else []
            sources.append(
                (node, len(visits), visits[-1] if visits else 0, round(totals[group], 3))
            )
        if verdict.reading:
            reads = f"{verdict.reading.words(on_edge)} ({verdict.attention:.0%})"
        else:
            by_kind = np.bincount(self._context.kinds(), weights, len(KINDS))
            mix = sorted(zip(by_kind, KINDS, strict=True), reverse=True)
            reads = " and ".join(f"{kind}s ({share:.0%})" for share, kind in mix if share >= 0.1)
        return {"reads": reads or "no edge", "sources": sources}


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
    if html is None:
        return None
    path = as_path(html, "html")
    refuse_to_replace(
        path, rb"<!doctype html>.{,400}<title>innersearch</title>", "a page of innersearch"
    )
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
