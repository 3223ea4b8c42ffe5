"""`innersearch.explore`: search the states that a user's function generates."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, cast

import numpy as np

from innersearch.apps import states, walk_page
from innersearch.apps.outcome import faults
from innersearch.apps.recorder import Recorder
from innersearch.apps.states import States
from innersearch.apps.walk_page import Wording
from innersearch.constructions.causal import CausalImplicit
from innersearch.controller import setups
from innersearch.controller.controller import Controller
from innersearch.errors import InputError, shown
from innersearch.models.model import Model
from innersearch.models.rollout import rollout
from innersearch.plumbing.files import as_path, write_whole
from innersearch.tokens.generated import GeneratedFormat, Record
from innersearch.trees.codes import MAX_NODES
from innersearch.trees.front_ends import ImplicitTree

USUAL_MAX_NODES = 5000
MAX_CHILDREN = 128


@dataclass(frozen=True)
class Exploration:
    """The result of `explore`: whether it found a goal, and the states that it went through."""

    found: bool
    path: list[Any]  # from the root to the goal, or empty
    walk: list[Any]  # the states entered, returns included
    matches_teacher: bool
    notes: list[str]


def explore(
    root: Hashable,
    expand: Callable[[Any], Iterable[Hashable]],
    *,
    score: Callable[[Any], Any] | None = None,
    is_goal: Callable[[Any], Any] | None = None,
    max_nodes: int = USUAL_MAX_NODES,
    html: str | Path | None = None,
    weights: str | Path | Controller | None = None,
) -> Exploration:
    """Depth-first search over hashable states, in which a Transformer takes every decision.

    `expand(state)` returns or yields the next states, and the highest `score` is entered first.
    The search ends at a state that `is_goal` accepts, or after entering `max_nodes` states.
    `weights` is a model for Problem III, or its file. By default it is our causal construction.
    """
    _check_arguments(expand, score, is_goal, max_nodes)
    page = walk_page.check_place(html)
    model = controller() if weights is None else _given(weights)
    known = States(root, expand, score, cast(GeneratedFormat, model.format))
    return search_states(model, known, is_goal, int(max_nodes), page, Wording())


def search_states(
    model: Controller,
    states: States,
    is_goal: Callable[[Any], Any] | None,
    max_nodes: int,
    page: Path | None,
    wording: Wording,
) -> Exploration:
    """Run the search of `explore` on checked arguments, and write its page if one is wanted."""
    ending = _Ending(states, is_goal, max_nodes)
    recorder = Recorder(model) if page else None
    run = rollout(
        model.format,
        model.dictionary,
        recorder or model.decoder(),
        ImplicitTree(states.propose, root_thought=[]),
        project=model.needs_projector,
        until=ending,
    )
    if ending.limit:
        run.steps.pop()  # the move that the limit forbids
    if page and recorder:
        answer = failure = ""
        if ending.goal and wording.failure:
            failure = wording.failure(states.nodes[ending.goal].state)
        if ending.goal and wording.answer and not failure:
            answer = wording.answer(states.nodes[ending.goal].state)
        about = walk_page.About(
            wording.title,
            walk_page.origin(model),
            setups.described(model),
            None if failure else ending.goal,
            is_generated=True,
            has_goal_test=is_goal is not None,
            ending=ending.limit or failure,
            key=wording.key,
            answer=answer,
        )
        nodes = walk_page.state_nodes(states, wording)
        write_whole(page, walk_page.page_text(about, nodes, recorder, run))

    for node in states.nodes.values():
        node.require_unchanged()
    notes = [ending.limit] if ending.limit else []
    if states.repeats:
        notes.append(f"{states.repeats:,} proposals were skipped, since their states were known.")
    if states.shares_a_changed_part:
        notes.append(
            "Warning: expand changed a list, set or array that a state shares with its children. "
            "Unless that is meant, copy the state with copy.deepcopy."
        )
    notes += faults(run, states.shown)
    return Exploration(
        found=ending.goal is not None,
        path=states.path_to(ending.goal) if ending.goal else [],
        walk=[states.nodes[node].state for node in run.walk if node in states.nodes],
        matches_teacher=run.exact,
        notes=notes,
    )


@cache
def controller() -> Controller:
    """Return the causal construction for Problem III. The same weights serve every search."""
    policy = CausalImplicit(
        nodes=MAX_NODES,
        dimension=64,
        reward_bound=(MAX_CHILDREN - 1) / 2,
        reward_gap=1,
        branching=MAX_CHILDREN,
        thought_bound=1,
    )
    return Controller(policy, dtype=np.float32)


def _given(weights: str | Path | Controller) -> Controller:
    """Return the user's model, which must be one for Problem III."""
    is_loaded = isinstance(weights, Model)
    model = cast(Controller, weights if is_loaded else Controller.load(as_path(weights, "weights")))
    tokens = model.format
    if not isinstance(tokens, GeneratedFormat):
        raise InputError(
            f"{'the model' if is_loaded else weights} is for {tokens.name} search on a given tree; "
            'explore needs one for Problem III, as from learn("implicit")'
        )
    if tokens.nodes <= tokens.branching:
        raise InputError(f"the model's {tokens.nodes} nodes cannot hold a root and its children")
    return model


class _Ending:
    """The test of whether a search ends at a step, because of a goal or a limit.

    It sees each step before that step's state is expanded.
    """

    def __init__(self, states: States, is_goal: Callable[[Any], Any] | None, max_nodes: int):
        self._states = states
        self._is_goal = is_goal
        self._max_nodes = max_nodes
        self._entered: set[int] = set()
        self.goal: int | None = None
        self.limit = ""  # the note on a limit that has ended the search

    def __call__(self, step: Record) -> bool:
        node = step.visit
        if node is None or node not in self._states.nodes or node in self._entered:
            return False
        if len(self._entered) == self._max_nodes:
            self.limit = f"The search was cut short at max_nodes = {self._max_nodes} states."
        elif not self._states.has_room:
            most = self._states.tokens.nodes
            self.limit = f"The search was cut short near the limit of {most:,} known states."
        elif self._accepts(self._states.nodes[node].state):
            self.goal = node
        self._entered.add(node)
        return bool(self.limit or self.goal)

    def _accepts(self, state: Hashable) -> bool:
        return self._is_goal is not None and states.as_truth(self._is_goal(state), state)


def _check_arguments(expand: Any, score: Any, is_goal: Any, max_nodes: Any) -> None:
    for name, given in (("expand", expand), ("score", score), ("is_goal", is_goal)):
        if not callable(given) and (given is not None or name == "expand"):
            raise InputError(f"{name} must be a function of a state, not {shown(given)}")
    if not isinstance(max_nodes, Integral) or not 1 <= int(max_nodes) <= MAX_NODES:
        raise InputError(f"max_nodes is an integer from 1 to {MAX_NODES:,}, not {shown(max_nodes)}")
