"""The checker's numbers against exact evaluation, and the faults that floating point can hide."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import torch
from scipy import sparse
from support import proved

from innersearch import Controller, Tree, prove, solve
from innersearch.controller.tied import TiedController
from innersearch.networks.expansion import expand
from innersearch.proving.bounds import Token, through
from innersearch.proving.certificates import Split, least_value, program_for
from innersearch.proving.coordinate import Ffn
from innersearch.proving.hints import suggest
from innersearch.proving.intervals import Interval, exact, interval
from innersearch.transformer.registers import Layout
from innersearch.transformer.weights import Affine, HeadWeights

INPUTS = 3


def numbers(rng, orders, *shape):
    return rng.normal(size=shape) * 10.0 ** rng.uniform(-orders / 2, orders / 2, shape)


def random_ffn(rng, orders):
    hidden = [numbers(rng, orders, 3, INPUTS), numbers(rng, orders, 2, INPUTS + 3)]
    output = numbers(rng, orders, 1, INPUTS + 5)
    return Ffn([exact(rows) for rows in hidden], exact(output), [], 0)


def random_boxes(rng, orders, *shape):
    return Interval(*np.sort(numbers(rng, orders, 2, *shape), axis=0))


def output_at(ffn, z):
    for rows in ffn.hidden:
        z = np.concatenate([z, [max(each, 0) for each in rows @ z]])
    return (ffn.output @ z)[0]


def corner(rng, box):
    return exact(np.where(rng.random(box.low.shape) < 0.5, box.low, box.high))


def point_in(rng, hull):
    share = Fraction(rng.choice([0, 1, rng.random()]))
    first, second = corner(rng, hull)
    return share * first + (1 - share) * second


def random_case(seed, orders):
    rng = np.random.default_rng(seed)
    ffn, hulls = random_ffn(rng, orders), [random_boxes(rng, orders, 2, INPUTS) for _ in range(2)]
    reached = min(output_at(ffn, sum(point_in(rng, hull) for hull in hulls)) for _ in range(100))
    return rng, program_for(ffn, np.ones(1), hulls), reached


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("orders", [0, 30])
def test_a_bound_is_never_above_a_value_that_is_reached(seed, orders):
    _, program, reached = random_case(seed, orders)
    assert least_value(program, suggest(program, float(reached))) <= reached


@pytest.mark.parametrize("seed", range(15))
def test_wrong_multipliers_and_splits_only_weaken_a_bound(seed):
    rng, program, reached = random_case(seed, orders=0)
    right = suggest(program, np.inf)  # nothing reaches that, so it does not split
    best = least_value(program, right)
    for size in 10.0 ** np.arange(-12, 12, 2):
        wrong, worse = right + size * rng.normal(size=(2, len(right)))
        assert least_value(program, wrong) <= best + Fraction(1e-7)
        assert least_value(program, Split(int(rng.integers(5)), wrong, worse)) <= reached


def test_a_split_finds_what_the_relaxation_misses():
    """relu(x) - relu(x) is 0, which two separate triangles cannot tell."""
    ffn = Ffn([exact(np.ones((2, 1)))], exact(np.array([[0.0, 1, -1]])), [], 0)
    program = program_for(ffn, np.ones(1), [Interval(-np.ones((1, 1)), np.ones((1, 1)))])
    assert least_value(program, suggest(program, np.inf)) == pytest.approx(-0.5)
    assert -1e-9 < least_value(program, suggest(program, -0.1)) <= 0


def test_an_entry_that_the_solver_drops_cannot_raise_a_bound():
    rows, output = np.array([[1e-5, -9e-10, 0]]), np.array([[-5.0, 0, 1, 0]])
    box = Interval(np.array([[0.0, 9000, 1]]), np.array([[1.0, 9000, 1]]))
    program = program_for(Ffn([exact(rows)], exact(output), [], 0), np.ones(1), [box])
    assert least_value(program, suggest(program, 0)) <= -4


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("orders", [0, 30])
def test_intervals_and_a_tokens_bounds_hold_the_exact_values(seed, orders):
    rng = np.random.default_rng(seed)
    a, b = random_boxes(rng, orders, 2, 4, 4)
    x, y = corner(rng, a), corner(rng, b)
    sharp = interval(a.low) @ b.low, exact(a.low) @ exact(b.low)
    for box, value in [(a + b, x + y), (a - b, x - y), (a * b, x * y), (a @ b, x @ y), sharp]:
        assert ((exact(box.low) <= value) & (value <= exact(box.high))).all()

    ffn, ends = random_ffn(rng, orders), numbers(rng, orders, 2, 1, INPUTS)
    after = through(ffn, Token(np.array([0.0, 1]), interval(ends)), 0, np.zeros(1))
    knots = exact(after.knots)
    for reward in [*knots, *(knots[1:] + knots[:-1]) / 2]:
        z = (1 - reward) * exact(ends[0, 0]) + reward * exact(ends[1, 0])
        box = after.at(np.array([reward]))
        assert Fraction(box.low.item()) <= output_at(ffn, z) <= Fraction(box.high.item())


def with_a_large_score(model, score, dtype):
    """One more scalar is 1 on every token, and adds the same to every score."""
    weights, old = model.weights, model.weights.layout

    def grown(matrix, corner):
        return sparse.csr_array(sparse.block_diag([matrix, [[corner]]]))

    ffns = [[grown(each.weight, 1.0) for each in ffn] for ffn in weights.ffns]
    first = ffns[0][0].tolil()
    first[-1] = np.append(old["is_memory"].matrix.toarray() + old["is_state"].matrix.toarray(), 0)
    ffns[0][0] = first.tocsr()
    changed = replace(
        weights,
        layout=Layout(**old.widths, constant=1),
        ffns=tuple(tuple(Affine(m, np.zeros(m.shape[0])) for m in ffn) for ffn in ffns),
        layers=tuple(
            {n: HeadWeights(grown(h.score, score), grown(h.value, 0.0)) for n, h in layer.items()}
            for layer in weights.layers
        ),
    )
    return Controller(model.format, model.dictionary, changed, dtype)


@pytest.mark.stages
def test_a_score_that_swamps_the_others_is_proved_only_in_a_precision_that_bears_it():
    model, tree = Controller.load(proved("dfs")), Tree([0, 1, 1, 1], [0, -1, 0.5, 0.6])
    edges = [("root", "a", 1), ("root", "b", 3), ("root", "c", 2), ("b", "d", 1)]
    bearable = solve(edges, weights=with_a_large_score(model, 2e3, np.float64))
    assert bearable.matches_teacher
    assert "lies within the statement" in " ".join(bearable.notes)
    assert solve(edges, weights=with_a_large_score(model, 2e9, np.float64)).matches_teacher
    for score, dtype in [(2e13, np.float32), (2e21, np.float64)]:
        swamped = with_a_large_score(model, score, dtype)
        assert not swamped.run(tree).exact
        assert "lies within" not in " ".join(solve(edges, weights=swamped).notes)


def test_tied_weights_that_cancel_run_as_the_prover_reads_them():
    trained = Controller.load(proved("greedy")).trained.with_entries(np.copy, "edited")
    ffn = trained.network.ffns[-1]
    with torch.no_grad():
        ffn.read.weight[1], ffn.switch.weight[1] = ffn.read.weight[0], ffn.switch.weight[0]
        ffn.write.weight[:, 0], ffn.write.weight[:, 1] = 1e18, -1e18
    model = TiedController(trained)
    plain = expand(trained.network, model.format.layout, trained.network.config.sharpening)
    assert all(type(each) is tuple for each in plain.ffns)  # no shortcut runs in their place
    assert not prove(model).holds
