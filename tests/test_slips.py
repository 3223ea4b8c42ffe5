"""A wrong value in any place of a public call gives an `InputError`."""

from collections.abc import Hashable

import numpy as np
import pytest

from innersearch import (
    BestFirst,
    CausalDfs,
    Controller,
    Dfs,
    Implicit,
    ImplicitTree,
    InputError,
    Tree,
    explore,
    solve,
)

TREE = Tree([0, 1, 1], [0, 0, 1])
BOUNDS = {"nodes": 3, "dimension": 16, "reward_bound": 1, "reward_gap": 1}
OPTIONAL = {"coherence": 0.25, "score_radius": 50}
GENERATED = BOUNDS | {"branching": 2, "thought_bound": 1, "ffn_depth": 2}
DFS = Controller(Dfs(**BOUNDS))
EDGES = [("a", "b", 1)]
SLIPS = [
    None,
    "xy",
    "",
    -1,
    2.0,
    np.nan,
    [],
    ["a"],
    [[1], [2, 3]],
    [0, "a", 1],
    {"a": 1},
    Dfs,
    object(),
]


def generate(**parts):
    return Controller(Implicit(**GENERATED)).run(ImplicitTree(**parts))


CALLS = {
    "Tree": (Tree, {"parents": [0, 1, 1], "rewards": [0, 0, 1], "nodes": [1, 2, 3]}),
    "Dfs": (lambda **given: Controller(Dfs(**given)).run(TREE), BOUNDS | OPTIONAL),
    "CausalDfs": (lambda **given: Controller(CausalDfs(**given)), BOUNDS),
    "BestFirst": (
        lambda instance: Controller(BestFirst(**BOUNDS)).run(instance),
        {"instance": TREE},
    ),
    "Implicit": (lambda **given: Controller(Implicit(**given)), GENERATED),
    "ImplicitTree": (generate, {"front_end": lambda *_: None, "root_thought": [0], "root": 1}),
    "Controller": (
        Controller,
        {"policy": DFS.policy, "dictionary": None, "weights": None, "dtype": "float32"},
    ),
    "run": (DFS.run, {"instance": TREE, "until": None, "step_limit": None, "overwrite": None}),
    "inspect": (DFS.inspect, {"instance": TREE, "step": 0, "overwrite": None}),
    "attention": (DFS.inspect(TREE, 0).attention, {"head": "route"}),
    "register": (DFS.inspect(TREE, 0).register, {"name": "route", "stage": "input"}),
    "without": (DFS.without, {"head": "route"}),
    "diagnose": (DFS.diagnose, {"instance": TREE}),
    "export": (DFS.export, {"path": "w"}),
    "load": (Controller.load, {"path": "stored", "policy": Dfs}),
    "solve": (
        solve,
        {"source": EDGES, "policy": None, "goal": None, "weights": None, "html": None},
    ),
    "explore": (
        explore,
        {
            "root": 0,
            "expand": lambda _: [],
            "score": None,
            "is_goal": None,
            "max_nodes": 5,
            "html": None,
        },
    ),
}
CALLABLES = {"front_end", "until", "expand", "score", "is_goal"}
# The slips that are right values for an argument. Every other one must be refused.
ALLOWED = {
    "nodes of Tree": [None],
    "reward_bound": [2.0],
    "reward_gap of CausalDfs": [2.0],
    "reward_gap of Implicit": [2.0],
    "score_radius": [None, 2.0],
    "thought_bound": [2.0],
    "root_thought": [-1, []],
    "dictionary": [None],
    "weights": [None],
    "dtype": [None],
    "until": [None],
    "step_limit": [None],
    "overwrite": [None],
    "path of export": ["xy"],
    "policy of load": [None, Dfs],
    "policy of solve": [None],
    "goal": [None],
    "html": [None, "xy"],
    "root of explore": [slip for slip in SLIPS if isinstance(slip, Hashable)],
    "score": [None],
    "is_goal": [None],
}


@pytest.mark.parametrize("name", CALLS)
def test_every_slip_is_refused_with_an_input_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DFS.export("stored")
    call, right = CALLS[name]
    call(**right)

    def is_accepted(argument, slip):
        try:
            call(**right | {argument: slip})
        except InputError:
            return False
        return True

    for argument in right:
        # What the user's own function raises comes through as it is.
        slips = [each for each in SLIPS if argument not in CALLABLES or not callable(each)]
        allowed = ALLOWED.get(f"{argument} of {name}", ALLOWED.get(argument, []))
        assert [slip for slip in slips if is_accepted(argument, slip)] == allowed, argument
