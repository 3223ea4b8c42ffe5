"""How a DFS model does on test sets that differ from what it was trained on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.intervals import mean_columns, share_columns
from innersearch.trees.codes import CAPACITY, scrambled_code
from innersearch.trees.dictionaries import Dictionary, draw_dictionary
from innersearch.trees.shapes import mixed_trees
from innersearch.trees.tree import DUMMY, Tree, complete_parents, shuffled, sibling_ranks


@dataclass(frozen=True)
class Home:
    """What a model was trained on."""

    nodes: int
    children: int
    best_reward: int = 0
    held_out: list[Tree] | None = None  # the test trees of a model that knows one shape only
    gap: float = 1  # between siblings' rewards; `best_reward` is in units of it


class Shift(NamedTuple):
    """A test set, named after what differs from the training trees."""

    name: str
    trees: list[Tree]
    new_dictionary: bool = False  # even for a model that has one of its own


def caterpillar(size: int, children: int) -> np.ndarray:
    """Return the parents of a spine whose nodes all have that many children. One gives a chain."""
    return np.r_[DUMMY, np.arange(size - 1) // children * children + 1]


def shifts(home: Home, seed: int, trees: int) -> Iterator[Shift]:
    """Yield the test sets for a model with that home. Each set that is drawn has `trees` trees."""

    def rng(*identity: str | int) -> np.random.Generator:
        return stream(seed, "generalisation", "test", *identity)

    def rewarded(parents: np.ndarray) -> Tree:
        """Return a tree of that shape, whose rewards are sibling ranks times the gap."""
        ranks = sibling_ranks(parents, draw.random(len(parents)))
        tree = Tree(parents, home.gap * (home.best_reward - ranks))
        # A model that knows one shape has only met names in level order, so those stay.
        return tree if home.held_out else shuffled(tree, draw)

    usual = home.held_out or mixed_trees(trees, home.nodes, home.children, rng())
    draw = rng("one")
    yield Shift("none", usual)
    yield Shift("node ids", [shuffled(tree, draw) for tree in usual])
    yield Shift("dictionary", usual, new_dictionary=True)
    spines = draw.integers(1, home.children + 1, size=trees)
    yield Shift("shapes", [rewarded(caterpillar(home.nodes, k)) for k in spines])
    wider = home.children + draw.integers(1, 5, size=trees)
    yield Shift("children", [rewarded(complete_parents(home.nodes, k)) for k in wider])
    # Unlike a small tree, this one has several wide families.
    larger = [rewarded(complete_parents(64, k)) for k in wider]
    yield Shift("children, 64 nodes", larger, new_dictionary=True)
    # The rewards become distinct hundredths of the gap, over the range that the ranks had.
    hundredths = np.arange(max(100 * (home.children - 1), home.nodes)) / 100
    values = home.gap * (home.best_reward - hundredths)
    real = [Tree(t.parents, draw.choice(values, len(t), replace=False), t.nodes) for t in usual]
    yield Shift("rewards", real)


class Subject(NamedTuple):
    """A model under test."""

    name: str
    home: Home
    dimension: int
    correct: Callable[[list[Tree], list[Dictionary]], np.ndarray]  # gives [tree, step]
    own_dictionary: Dictionary | None = None  # of a model that knows only one


def bounds_for(trees: list[Tree]) -> dict[str, Any]:
    """Return the bounds of a construction that admits these trees, which are of one size."""
    return {
        "nodes": len(trees[0]),
        "reward_bound": max(tree.reward_bound for tree in trees),
        "reward_gap": min(1, *(tree.reward_gap for tree in trees)),
    }


def dictionaries_for(subject: Subject, shift: Shift, seed: int) -> list[Dictionary] | None:
    """Return a dictionary for each tree, or None if the model's d has no room for the nodes."""
    nodes = len(shift.trees[0])
    own = subject.own_dictionary
    rng = stream(seed, "generalisation", "test", shift.name)
    if own and not shift.new_dictionary:
        return [own] * len(shift.trees)
    if own and nodes <= own.nodes:
        return [draw_dictionary(own.nodes, own.dimension, own.coherence, rng) for _ in shift.trees]
    if nodes + 2 <= CAPACITY.get(subject.dimension, 0):
        return [scrambled_code(nodes, subject.dimension, rng) for _ in shift.trees]
    return None


def under_shifts(subject: Subject, seed: int, trees: int) -> pd.DataFrame:
    """Return a table of the model's shares of right steps and exact walks under each shift."""
    rows = []
    notes: list[str | None] = []
    for shift in progress(list(shifts(subject.home, seed, trees)), subject.name):
        row: dict[str, object] = {
            "model": subject.name,
            "shift": shift.name,
            "nodes": len(shift.trees[0]),
        }
        if dictionaries := dictionaries_for(subject, shift, seed):
            correct = subject.correct(shift.trees, dictionaries)
            row["trees"] = len(correct)
            row |= mean_columns("step_accuracy", correct.mean(axis=1), top=1)
            row |= share_columns("walk_success", correct.all(axis=1))
            notes.append(None)
        else:
            row["trees"] = 0
            notes.append(f"cannot take this input: its d is fixed at {subject.dimension}")
        rows.append(row)
    return pd.DataFrame(rows).assign(note=notes).sort_values(["shift", "nodes"])
