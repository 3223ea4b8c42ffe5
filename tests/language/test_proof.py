"""The proof of a language model, held to real walks and real forward passes."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import LANGUAGE_MODEL, recursive_search

from innersearch import Controller, Tree, evaluate, find_failure, prove, random_trees
from innersearch.language.model import LanguageModel
from innersearch.language.network import Text, forward, in_float64
from innersearch.language.proving.bounds import margins
from innersearch.language.proving.proof import all_cases, prove_language
from innersearch.language.proving.situations import (
    CURRENT,
    NEXT_CHILD,
    PARENT,
    PREVIOUS,
    STRANGER,
    Edge,
    situations,
)
from innersearch.trees.codes import scrambled_code

SITUATIONS = list(situations())
PLACES = {(case.previous, frozenset(case.certain)): place for place, case in enumerate(SITUATIONS)}
SIZES = [(1, 10), (2, 10), (4, 10), (12, 20), (30, 10)]
TREES = [t for n, count in SIZES for t in random_trees(count, n, children=10, levels=10, seed=n)]


@pytest.fixture(scope="module")
def model():
    return Controller.load(LANGUAGE_MODEL)


def situation_of(tree, previous, current, following):
    """Its place in the list, from the raw edges. Every edge must be one that it allows."""
    roles = {previous: PREVIOUS, current: CURRENT}
    parent_of = dict(zip(tree.nodes, tree.parents, strict=True))
    is_return = parent_of.get(previous) == current and previous != 0
    if is_return:
        roles[parent_of[current]] = PARENT
    roles.setdefault(following, NEXT_CHILD)
    edges = {
        Edge(roles.get(parent, STRANGER), roles.get(child, STRANGER), int(reward))
        for parent, child, reward in zip(tree.parents, tree.nodes, tree.rewards, strict=True)
    }
    certain = frozenset(edge for edge in edges if edge.child in (PREVIOUS, CURRENT, NEXT_CHILD))
    place = PLACES[roles[previous], certain]
    assert edges <= {*certain, *SITUATIONS[place].possible}
    assert SITUATIONS[place].wanted == roles[following]
    return place


def words(tree):
    return [0, 0, *recursive_search(tree), 0]


def situations_along(tree):
    text = words(tree)
    return [situation_of(tree, *text[i : i + 3]) for i in range(len(text) - 2)]


def real_leads(weights, tree, rng):
    """At each step, of the right word over every other."""
    symbols = torch.tensor(scrambled_code(500, 64, rng).vectors)
    text = torch.tensor(words(tree))
    steps = torch.stack([text[:-2], text[1:-1]], dim=1)
    edges, levels = torch.tensor(np.c_[tree.parents, tree.nodes]), torch.tensor(tree.rewards).long()
    blanks = torch.tensor(rng.integers(1, 8000, len(steps))).double()
    given = Text(symbols[edges][None], levels[None], symbols[steps][None], blanks)
    logits = forward(in_float64(weights), given)[0] @ symbols.T
    right = logits.gather(1, text[2:, None])[:, 0]
    return (right - logits.scatter(1, text[2:, None], -torch.inf).amax(dim=1)).numpy()


def changed(model, change):
    network = deepcopy(model.network)
    with torch.no_grad():
        change({**network.blocks, **network.symbols})
    return LanguageModel(replace(model.trained, network=network))


def test_every_step_of_a_real_walk_is_one_of_the_situations():
    seen = {SITUATIONS[place].move for tree in TREES for place in situations_along(tree)}
    assert seen == {case.move for case in SITUATIONS}
    assert len(PLACES) == len(SITUATIONS)


@pytest.mark.parametrize("noise", [0, 0.03, 0.1, 0.3])
def test_no_bound_lies_above_a_lead_that_is_reached(model, noise):
    """Only a positive bound says anything, so each noise must leave many of those."""
    rng, compared, wrong_steps = np.random.default_rng(0), 0, 0
    for seed in range(3 if noise else 1):
        weights = model.perturbed(noise, seed=seed).network.final_weights()
        bounds = margins(weights, all_cases())
        bound = np.concatenate([bounds[situations_along(tree)] for tree in TREES])
        real = np.concatenate([real_leads(weights, tree, rng) for tree in TREES])
        assert (real >= bound)[bound > 0].all()
        compared += (bound > 0).sum()
        wrong_steps += (real < 0).sum()
    assert compared >= (100 if noise else len(bound))
    assert wrong_steps or noise < 0.3  # so the largest noise has bounds that must not be positive


def test_the_stored_model_is_proved_and_the_statement_names_its_weights(model):
    proof, other = prove(model), prove(model.perturbed(noise=1e-6))
    assert proof.holds
    assert proof.digest in proof.statement
    assert "2,046 nodes" in proof.statement
    assert other.digest != proof.digest


def test_a_model_that_confuses_two_levels_is_not_proved(model):
    def blind(weights):
        for name in ("first_query", "last_query"):
            weights[name][:, 9] = 0  # only this coordinate of a key tells 9 from 8

    faulty = changed(model, blind)
    pairs = [Tree([0, 1, 1], [0, 8, 9], [1, a, a + 1]) for a in range(2, 100, 7)]
    assert evaluate(faulty, pairs).failures
    assert evaluate(model, pairs).exact == 1
    assert "not shown to lead" in prove(faulty).reason


def test_a_model_without_its_first_layer_is_not_proved_and_is_shown_to_fail(model):
    faulty = changed(model, lambda weights: weights["first_value"].zero_())
    assert not prove(faulty)
    assert len(find_failure(faulty, nodes=4)) <= 4


@pytest.mark.parametrize(("size", "holds"), [(0, True), (2.0**12, False), (2.0**40, False)])
def test_terms_that_cancel_count_in_full(model, size, holds):
    """Two more units of the last MLP add up to nothing, but not in float32."""
    weights = model.network.final_weights()
    up = np.full_like(weights["last_up"][:1], size)
    weights["last_gate"] = np.vstack([weights["last_gate"], *[np.eye(1, 16, dtype="f4")] * 2])
    weights["last_up"] = np.vstack([weights["last_up"], up, -up])
    assert prove_language(weights, None, "it").holds == holds
