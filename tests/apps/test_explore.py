import random
import re
from copy import copy, deepcopy
from decimal import Decimal
from fractions import Fraction
from itertools import count

import numpy as np
import pytest
import torch
from support import discovered

from innersearch import Controller, InputError, explore
from innersearch.apps import explore as explorer


def plain_search(state, answers, scores, goals, known):
    """Yields the walk over the recorded answers, and returns whether it met a goal."""
    yield state
    if state in goals:
        return True
    children = [each for each in dict.fromkeys(answers[state]) if each not in known]
    known.update(children)
    for child in sorted(children, key=lambda each: -scores[each]):
        if (yield from plain_search(child, answers, scores, goals, known)):
            return True
        yield state
    return False


@pytest.mark.stages
@pytest.mark.parametrize("batch", range(5))
def test_500_random_problems_with_ties_and_cycles(batch):
    for seed in range(100 * batch, 100 * (batch + 1)):
        check_random_problem(random.Random(seed))


def test_a_trained_model_drives_a_users_search():
    model = Controller.load(discovered("implicit"))
    for seed in range(20):
        check_random_problem(random.Random(seed), most_children=4, weights=model)
    blind = explore(1, lambda n: [2, 3] if n == 1 else [], weights=model.without("0a"))
    assert not blind.matches_teacher
    assert re.match(
        r"At step [1-4] the model .*, where the teacher goes to [123]\.", blind.notes[0]
    )


def test_a_trained_model_refuses_what_it_does_not_know():
    with pytest.raises(InputError, match=r"expand\(0\) .* knows at most 4 children"):
        explore(0, lambda _: range(1, 6), weights=discovered("implicit"))
    with pytest.raises(InputError, match="for dfs search on a given tree"):
        explore(0, lambda _: [], weights=discovered("dfs"))


def check_random_problem(rng, most_children=5, weights=None):
    states = [None, "", *range(rng.randrange(8))]
    scores = {state: rng.choice([-1, 0, 0.5, 0.5]) for state in states}
    goals, root, answers = set(rng.sample(states, rng.randrange(2))), rng.choice(states), {}

    def expand(state):
        assert state not in answers
        answers[state] = rng.choices(states, k=rng.randrange(most_children + 1))
        yield from answers[state]

    search = explore(root, expand, score=scores.get, is_goal=goals.__contains__, weights=weights)
    assert search.walk == list(plain_search(root, answers, scores, goals, {root}))
    assert search.matches_teacher
    assert search.found == (search.walk[-1] in goals)
    assert set(answers) == set(search.walk) - goals
    assert search.path[:1] + search.path[-1:] == ([root, search.walk[-1]] if search.found else [])
    assert all(b in answers[a] for a, b in zip(search.path, search.path[1:], strict=False))


def test_the_widest_family_is_ordered_and_a_wider_one_refused():
    order = np.random.default_rng(0).permutation(128).tolist()
    search = explore(-1, lambda n: order if n < 0 else [], score=lambda n: 10**30 + Fraction(n, 7))
    assert search.walk[1::2] == list(range(127, -1, -1))
    with pytest.raises(InputError, match=r"expand\(0\).*128"):
        explore(0, lambda _: count())


def test_max_nodes_ends_an_endless_search_and_says_so():
    search = explore(1, lambda n: [2 * n, 2 * n + 1], max_nodes=4)
    assert (search.walk, search.found, search.matches_teacher) == ([1, 2, 4, 8], False, True)
    assert "max_nodes = 4" in search.notes[0]
    assert not explore(1, lambda n: [n + 1] if n < 4 else [], max_nodes=4).notes


def test_the_walk_comes_from_the_weights(monkeypatch):
    blind = explorer.controller().without("worst_visited")
    monkeypatch.setattr(explorer, "controller", lambda: blind)
    search = explore("r", lambda state: ["a", "b"])
    assert search.walk[:4] == ["r", "a", "r", "a"]
    assert not search.matches_teacher
    assert len(search.walk) < 30  # though its bounds allow millions of steps


@pytest.mark.parametrize("error", [KeyError("mine"), StopIteration(), TypeError("mine")])
@pytest.mark.parametrize("place", ["expand", "score", "is_goal"])
def test_the_users_own_exception_comes_through(place, error):
    def fail(_):
        raise error

    with pytest.raises(type(error)) as caught:
        explore(0, **{"expand": lambda _: [1]} | {place: fail})
    assert caught.value is error


@pytest.mark.parametrize(
    ("expand", "score", "cause"),
    [
        (lambda _: [(1, [2])], None, r"expand\('here'\), \(1, \[2\]\), cannot be hashed"),
        (lambda _: None, None, r"expand\('here'\) returned None"),
        (lambda _: "there", None, r"expand\('here'\) returned 'there'"),
        (lambda _: ["there"], lambda _: np.nan, r"score\('there'\) is nan"),
        (lambda _: ["there"], lambda _: "0.5", r"score\('there'\) is '0.5'"),
        (lambda _: ["there"], lambda _: np.ones(2), r"score\('there'\) is array"),
    ],
)
def test_a_bad_answer_names_its_state(expand, score, cause):
    with pytest.raises(InputError, match=cause):
        explore("here", expand, score=score)


def test_a_generator_is_not_taken_for_true():
    with pytest.raises(InputError, match="generator"):
        explore(0, lambda _: [], is_goal=lambda n: (each == 7 for each in [n]))


async def later(_):
    return False


@pytest.mark.parametrize(
    ("is_goal", "advice"),
    [
        (later, "write a plain def"),
        (lambda _: (False, "not yet"), "True or False alone"),
        (lambda _: np.zeros(2) == 1, r"\.all\(\)"),
        (lambda n: n.bit_length, "call it"),
        *((lambda _, a=a: a, "no boolean") for a in ("no", 0.01, np.nan, {"ok": False}, 1, None)),
    ],
)
def test_a_goal_test_that_would_be_true_by_accident(is_goal, advice):
    with pytest.raises(InputError, match=advice):
        explore(0, lambda _: [], is_goal=is_goal)


def test_the_booleans_of_numpy_and_torch_count():
    for answer in (np.True_, np.ones(1, bool), torch.tensor(True)):
        assert explore(0, lambda _: [], is_goal=lambda _, answer=answer: answer).found


class Board:
    def __init__(self):
        self.moves = []


class ComparedBoard(Board):
    def __eq__(self, other):
        return self.moves == other.moves

    def __hash__(self):
        return hash(tuple(self.moves))


@pytest.mark.parametrize("kind", [Board, ComparedBoard])
@pytest.mark.parametrize("first", [lambda board: board, deepcopy])
def test_a_state_that_is_changed_in_place(kind, first):
    def expand(board):
        board = first(board)
        for move in (1, 2):
            board.moves.append(move)
            yield board
            board.moves.pop()

    with pytest.raises(InputError, match="copy a state"):
        explore(kind(), expand, max_nodes=5)


def test_objects_that_equal_only_themselves_keep_working_but_tensors_do_not():
    first, second = Board(), Board()

    def expand(board):
        board.was_expanded = True
        return [second] if board is first else [first]

    assert explore(first, expand).walk == [first, second, first]
    for state in (torch.zeros(2), tuple(torch.zeros(2))):
        with pytest.raises(InputError, match="use tuples"):
            explore(0, lambda _, state=state: [state])


@pytest.mark.parametrize("kind", [Decimal, Fraction])
def test_exact_scores_keep_all_their_digits(kind):
    scores = {1: kind("0.10000000000000000001"), 2: kind("0.10000000000000000002")}
    assert explore(0, lambda _: [1, 2], score=scores.get).walk == [0, 2, 0, 1, 0]


def test_a_huge_integer_gets_its_page(tmp_path):
    explore(0, lambda _: [10**5000, (10**5000,)], score=lambda _: 10**5000, html=tmp_path / "page")
    assert "integer of 16,610 bits" in (tmp_path / "page").read_text()


def test_a_shallow_copy_gets_a_warning():
    def expand(board):
        child = copy(board)
        child.moves.append(1)
        return [child]

    assert "copy.deepcopy" in explore(Board(), expand, max_nodes=3).notes[1]
