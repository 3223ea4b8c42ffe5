"""The tied model lies in the paper's class: its expansion is the same function."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from support import discovered, evenly_spaced, trees

from innersearch.models.opening import open_trained
from innersearch.networks.distinct import Conditions, DistinctTokens, every_step, predict
from innersearch.networks.expansion import expand
from innersearch.networks.tied import TiedConfig, TiedNetwork
from innersearch.tokens.problems import problem_named
from innersearch.transformer.budget import measure_budget
from innersearch.transformer.engine import Engine
from innersearch.transformer.reference import Reference
from innersearch.trees.codes import scrambled_code

PROBLEMS = ["greedy", "dfs", "implicit"]


def untrained(name, layers=None):
    torch.manual_seed(0)
    record = problem_named(name)
    config = TiedConfig.for_token(
        record.tokens(5, 16).parts(), layers or record.layers, record.heads
    )
    return TiedNetwork(config).double()


def teacher_forced(name, tree, dimension):
    rng, problem = np.random.default_rng(0), problem_named(name).tokens(len(tree), dimension)
    instance = problem.instance_for(evenly_spaced(tree), rng)
    return problem, *problem.teacher_forced(instance, scrambled_code(len(tree), dimension, rng))


@pytest.mark.parametrize("dimension", [16, 32])
@pytest.mark.parametrize("name", PROBLEMS)
@settings(max_examples=3)
@given(tree=trees(max_nodes=5))
def test_the_expansion_equals_the_tied_model_in_the_reference_and_the_engine(name, dimension, tree):
    model = untrained(name)
    problem, tokens, first = teacher_forced(name, tree, dimension)
    lengths = torch.arange(first, len(tokens) + 1)
    with torch.no_grad():
        tied = model(torch.tensor(tokens).expand(len(lengths), -1, -1), lengths, factor=3)
    expanded = expand(model, problem.layout, factor=3)
    assert tied.abs().max() > 0.01
    for evaluator in (Reference, Engine):
        predicted = evaluator(expanded).predict(tokens, first)
        np.testing.assert_allclose(predicted, tied, rtol=0, atol=1e-6)


@pytest.mark.parametrize(("name", "layers"), [("greedy", 1), ("dfs", 2), ("implicit", 2)])
def test_the_expansion_has_the_papers_depth_and_no_mask(name, layers):
    expanded = expand(untrained(name), problem_named(name).tokens(5, 16).layout)
    assert measure_budget(expanded).layers == layers
    assert not expanded.causal


def test_a_unit_of_reward_lies_inside_the_weights():
    model, problem = untrained("dfs"), problem_named("dfs").tokens(5, 16)
    tokens = np.random.default_rng(0).normal(size=(6, problem.layout.width))
    stretch = np.ones(problem.layout.width)
    stretch[problem.layout["reward"].place] = 50
    plain = Reference(expand(model, problem.layout)).predict(tokens, 6)
    scaled = Reference(expand(model, problem.layout, units={"reward": 50}))
    np.testing.assert_allclose(scaled.predict(tokens * stretch, 6), plain * stretch, atol=1e-9)


@pytest.mark.parametrize(("name", "layers"), [*((name, None) for name in PROBLEMS), ("dfs", 3)])
@settings(max_examples=3)
@given(tree=trees(max_nodes=5))
def test_the_quick_step_has_the_plain_steps_outputs_and_gradients(name, layers, tree):
    model = untrained(name, layers)
    _, tokens, first = teacher_forced(name, tree, 16)
    tokens, lengths = torch.tensor(tokens)[None], torch.arange(first, len(tokens) + 1)
    plain = model(tokens.expand(len(lengths), -1, -1), lengths, factor=1.5)
    batch = DistinctTokens(tokens).batch(torch.tensor([0]), lengths[None])
    (quick,) = predict(model, batch, Conditions(factor=1.5))
    torch.testing.assert_close(quick, plain, rtol=0, atol=1e-9)

    direction, parameters = torch.randn_like(plain), list(model.parameters())
    ours, theirs = (torch.autograd.grad(each, parameters, direction) for each in (quick, plain))
    assert all(gradient.any() for gradient in theirs)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-8)


@settings(max_examples=3)
@given(tree=trees(max_nodes=8))
def test_every_step_is_the_same_where_attention_is_hard_and_where_it_is_soft(tree):
    _, tokens, first = teacher_forced("dfs", tree, 16)
    tokens, lengths = torch.tensor(tokens)[None], torch.arange(first, len(tokens) + 1)
    for model in (
        open_trained(discovered("dfs")).trained.network.double(),
        untrained("dfs", layers=3),
    ):
        plain = model(tokens.expand(len(lengths), -1, -1), lengths, factor=2).detach()
        torch.testing.assert_close(every_step(model, tokens, first)[0], plain, rtol=0, atol=1e-3)
