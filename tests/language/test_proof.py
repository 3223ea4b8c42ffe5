"""The proof of a language model, held to real walks and real forward passes."""

from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from search_support import STORED, plain_walk, searches, stored_llama, trees_for
from support import LANGUAGE_MODEL

from innersearch import Controller, Search, Tree, evaluate, find_failure, prove
from innersearch.language.covering import covering_trees
from innersearch.language.margins import rough_margins
from innersearch.language.model import LanguageModel
from innersearch.language.network import Text, forward, in_float64
from innersearch.language.proving.bounds import margins
from innersearch.language.proving.proof import cases_of, prove_language
from innersearch.language.proving.situations import (
    CURRENT,
    NEXT_CHILD,
    PARENT,
    PREVIOUS,
    STRANGER,
    THE_END,
    Edge,
    situations,
)
from innersearch.trees.codes import scrambled_code
from innersearch.trees.dictionaries import Dictionary


@pytest.fixture(scope="module")
def model():
    return Controller.load(LANGUAGE_MODEL)


def situation_of(search, tree, previous, current, following):
    """Its place in the list, from the raw edges. Every edge must be one that it allows."""
    listed, places = listed_situations(search)
    roles = {previous: PREVIOUS, current: CURRENT}
    parent_of = dict(zip(tree.nodes, tree.parents, strict=True))
    if parent_of.get(previous) == current and previous != 0:
        roles[parent_of[current]] = PARENT
    if following != 0:
        roles.setdefault(following, NEXT_CHILD)
    edges = [
        Edge(roles.get(parent, STRANGER), roles.get(child, STRANGER), int(reward))
        for parent, child, reward in zip(tree.parents, tree.nodes, tree.rewards, strict=True)
    ]
    certain = frozenset(edge for edge in edges if edge.child in (PREVIOUS, CURRENT, NEXT_CHILD))
    place = places[roles[previous], certain]
    assert set(edges) <= {*certain, *listed[place].possible}
    wanted = listed[place].wanted
    assert following == 0 if wanted is THE_END else wanted == roles[following]
    return place


@cache
def listed_situations(search):
    listed = list(situations(search))
    places = {(case.previous, frozenset(case.certain)): place for place, case in enumerate(listed)}
    assert len(places) == len(listed)
    return listed, places


def words(search, tree):
    return [0, 0, *plain_walk(search, tree), 0]


def situations_along(search, tree):
    text = words(search, tree)
    return [situation_of(search, tree, *text[i : i + 3]) for i in range(len(text) - 2)]


def real_leads(weights, search, tree, rng):
    """At each step, of the right word over every other."""
    symbols = torch.tensor(scrambled_code(500, 64, rng).vectors)
    text = torch.tensor(words(search, tree))
    steps = torch.stack([text[:-2], text[1:-1]], dim=1)
    edges, levels = torch.tensor(np.c_[tree.parents, tree.nodes]), torch.tensor(tree.rewards).long()
    blanks = torch.tensor(rng.integers(1, 8000, len(steps))).double()
    text_given = Text(symbols[edges][None], levels[None], symbols[steps][None], symbols[:1], blanks)
    logits = forward(in_float64(weights), text_given)[0] @ symbols.T
    right = logits.gather(1, text[2:, None])[:, 0]
    return (right - logits.scatter(1, text[2:, None], -torch.inf).amax(dim=1)).numpy()


def changed(model, change):
    network = deepcopy(model.network)
    with torch.no_grad():
        change({**network.blocks, **network.symbols})
    return LanguageModel(replace(model.trained, network=network))


@given(searches())
def test_every_step_of_a_real_walk_is_one_of_the_situations(search):
    for tree in trees_for(search):
        assert len(situations_along(search, tree)) == len(plain_walk(search, tree)) + 1


@pytest.mark.parametrize("search", STORED.values(), ids=STORED)
def test_real_walks_make_every_kind_of_move_that_is_listed(search):
    listed, _ = listed_situations(search)
    seen = {listed[at].move for tree in trees_for(search) for at in situations_along(search, tree)}
    assert seen == {case.move for case in listed}


@pytest.mark.parametrize("search", [Search([3, 1, 4], goals=[1]), Search([2, 7], backtracks=False)])
def test_the_covering_trees_meet_every_situation(search):
    met = {place for tree in covering_trees(search) for place in situations_along(search, tree)}
    assert len(met) == len(listed_situations(search)[0])


def test_a_head_reads_only_what_the_proof_lists(model):
    reads, search = prove(model).reads, Search()
    listed = reads.explode("rewards").query("source == 'edge'")
    allowed = set(listed[["step", "head", "parent", "child", "rewards"]].itertuples(False, None))
    weights, symbols = in_float64(model.network.final_weights()), model.dictionary.vectors
    attention, read = {}, set()
    for tree in trees_for(search, count=3):
        text = words(search, tree)
        ends, steps = np.c_[tree.parents, tree.nodes], np.c_[text[:-2], text[1:-1]]
        parts = [symbols[ends], tree.rewards.astype(int), symbols[steps], symbols[0]]
        given = Text(*(torch.tensor(part)[None] for part in parts), torch.ones(len(steps)).double())
        forward(
            weights, given, probe=lambda point, values: attention.update({point: values}) or values
        )
        shares = torch.cat([attention["first_attention"], attention["last_attention"]], dim=2)[0]
        moves = [listed_situations(search)[0][at].move for at in situations_along(search, tree)]
        for step, head, edge in (shares[..., :-1] > 2**-14).nonzero().tolist():
            previous, current, following = text[step : step + 3]
            roles = {following: "next child"}
            roles |= {tree.parent(current): "parent"} if current else {}
            roles |= {previous: "previous", current: "current"}
            parent, child = (roles.get(node, "other") for node in ends[edge])
            read.add((moves[step], model.network.heads[head], parent, child, tree.rewards[edge]))
    assert len(read) > 100
    assert read <= allowed
    assert len(allowed) < len(model.network.heads) * 5 * 11 * 10 / 4  # of all that could be listed


def test_names_that_overlap_too_much_are_not_proved(model):
    signs = model.dictionary.signs.copy()
    signs[2, 3:] = signs[1, 3:]
    other = deepcopy(model)
    other.dictionary = Dictionary(signs)
    assert "overlap" in prove(other).reason


SKIPPING = Search(order=range(9, 2, -1), goals=[9])


@pytest.mark.parametrize("noise", [0, 0.03, 0.1])
@pytest.mark.parametrize(
    ("name", "search"),
    [
        *STORED.items(),
        # The bounds must also hold for weights that are right in only some of the situations.
        ("dfs-to-nine", SKIPPING),
        ("greedy", Search(order=range(9, 2, -1), goals=[4], backtracks=False)),
    ],
)
def test_no_bound_lies_above_a_lead_that_is_reached(name, search, noise):
    """Only a positive bound says anything, so each case must leave many of those."""
    rng, trees = np.random.default_rng(0), trees_for(search, count=10)
    weights = Controller.load(stored_llama(name)).perturbed(noise).network.final_weights()
    bounds = margins(weights, cases_of(search))
    bound = np.concatenate([bounds[situations_along(search, tree)] for tree in trees])
    real = np.concatenate([real_leads(weights, search, tree, rng) for tree in trees])
    assert (real >= bound)[bound > 0].all()
    assert (bound > 0).sum() >= 50
    if search != STORED[name]:
        assert (real < 0).any()
    elif not noise:
        assert (bound > 0).all()


def test_training_follows_the_margins_of_the_proof():
    network = Controller.load(stored_llama("dfs-to-nine")).network
    rough = rough_margins(network, cases_of(SKIPPING)).detach()
    np.testing.assert_allclose(
        rough, margins(network.final_weights(), cases_of(SKIPPING)), atol=0.01
    )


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
    weights["last_end"] = np.pad(weights["last_end"], (0, 2))
    weights["last_up"] = np.vstack([weights["last_up"], up, -up])
    assert prove_language(weights, Search(), None, "it").holds == holds


@pytest.mark.parametrize("name", ["down", "first_value", "last_value"])
def test_weights_that_write_to_the_constant_scalar_are_not_proved(name):
    """A Llama multiplies the ending by that scalar, and a folder may hold such weights."""
    search = STORED["greedy"]
    weights = Controller.load(stored_llama("greedy")).network.final_weights()
    assert prove_language(weights, search, None, "it").holds
    weights[name][..., 0, :] = 1e-6
    assert "first scalar" in prove_language(weights, search, None, "it").reason
