import random
from fractions import Fraction
from itertools import count

import numpy as np
import pytest

from innersearch import InputError, explore
from innersearch.solving import explorer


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


@pytest.mark.parametrize("batch", range(5))
def test_500_random_problems_with_ties_and_cycles(batch):
    for seed in range(100 * batch, 100 * (batch + 1)):
        check_random_problem(random.Random(seed))


def check_random_problem(rng):
    states = [None, "", *range(rng.randrange(8))]
    scores = {state: rng.choice([-1, 0, 0.5, 0.5]) for state in states}
    goals, root, answers = set(rng.sample(states, rng.randrange(2))), rng.choice(states), {}

    def expand(state):
        assert state not in answers
        answers[state] = rng.choices(states, k=rng.randrange(6))
        yield from answers[state]

    search = explore(root, expand, score=scores.get, is_goal=goals.__contains__)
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
    monkeypatch.setattr(type(blind.policy), "max_tokens", 12)
    search = explore("r", lambda state: ["a", "b"])
    assert search.walk[:4] == ["r", "a", "r", "a"]
    assert not search.matches_teacher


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
