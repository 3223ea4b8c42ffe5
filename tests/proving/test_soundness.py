"""Each step of the argument has a model whose only fault is one that this step must catch."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import block_diag
from support import proved, star

from innersearch import (
    Controller,
    Dfs,
    Greedy,
    Head,
    Tree,
    evaluate,
    prove,
    random_trees,
)
from innersearch.controller.proof import setting_for
from innersearch.proving.attention import sibling_lead
from innersearch.proving.bounds import Token
from innersearch.proving.intervals import Interval
from innersearch.transformer import gates
from innersearch.transformer.weights import Affine

BOUNDS = {"nodes": 126, "dimension": 16, "reward_bound": 1, "reward_gap": 0.1, "score_radius": 3000}
RARE_REWARD = 0.3137


def failing_case(proof):
    assert not proof.holds
    return tuple(proof.cases.iloc[-1][["case", "part"]])


def test_step_1_one_coordinate_that_differs_from_the_rest():
    right = Controller(Dfs(**BOUNDS))
    *earlier, (hidden, last) = right.weights.ffns
    flips = np.ones((last.weight.shape[0], 1))
    flips[right.format.layout["parent"].place.start + 11] = -20
    for changed, reason in [
        (last._replace(weight=(last.weight * flips).tocsr()), "differently"),
        (last._replace(bias=flips[:, 0] - 1), "bias"),
    ]:
        weights = replace(right.weights, ffns=(*earlier, (hidden, changed)))
        wrong = Controller(right.format, right.dictionary, weights)
        assert evaluate(wrong, random_trees(2, 12)).exact == 0
        assert reason in prove(wrong).reason


class BlindSpot(Dfs):
    """It overlooks a child whose reward is within 1e-5 of one number."""

    def ffns(self):
        x, (first, overwrite, move) = self.layout, super().ffns()
        one = x.is_memory + x.is_state
        offset = 1e5 * (x.reward - RARE_REWARD * one)
        tent = gates.relu(offset + one) - 2 * gates.relu(offset) + gates.relu(offset - one)
        return [first, overwrite | {x.unvisited: overwrite[x.unvisited] - tent}, move]


def test_step_2_a_fault_that_no_grid_of_rewards_would_meet():
    controller = Controller(BlindSpot(**BOUNDS))
    assert evaluate(controller, random_trees(10, 12)).exact == 1
    assert not controller.run(Tree([0, 1], [0, RARE_REWARD])).exact
    assert failing_case(prove(controller))[0] == "forward"


class NoStop(Dfs):
    """It copies the parent's name from a state at the parent, and the dummy has none."""

    def registers(self):
        return super().registers() | {"copied": self.dimension}

    def attention(self):
        x, (first, second) = self._names, super().attention()
        back = second["backtrack"]
        writes = back.writes | {x.copied: x.node}
        return [first, second | {"backtrack": Head(back.score, writes, back.margin)}]

    def _move(self):
        x = self._names
        forward = gates.switch_on(x.route, x.is_state)
        onwards = gates.round_symbol(x.best_child, forward, x.is_state)
        back = gates.round_symbol(x.copied, -forward, x.is_state)
        return super()._move() | {x.current: onwards + back}


def test_step_3_a_fault_in_the_stop_alone():
    controller = Controller(NoStop(**BOUNDS))
    assert controller.run(Tree([0, 1, 2], [0, 0, 0]), project=True).first_wrong.number == 5
    assert failing_case(prove(controller)) == ("stop", "output current")


def test_step_4_attention_that_is_too_soft_for_many_sources():
    soft = Controller(Dfs(**BOUNDS | {"score_radius": 16}))
    wide = Tree(star(21).parents, np.linspace(-1, 1, 21))
    assert soft.run(Tree([0, 1], [0, 1]), project=True).exact
    assert not soft.run(wide, project=True).exact
    assert not prove(soft).holds


def test_step_4_siblings_that_are_too_close_and_symbols_that_overlap_too_much():
    policy = Dfs(**BOUNDS | {"nodes": 2046, "dimension": 64})
    controller = Controller(policy, weights=replace(policy, coherence=1 / 16).weights())
    assert prove(controller).holds
    assert failing_case(prove(controller, gap=0.01)) == ("forward", "output current")
    larger = prove(controller, nodes=2047)
    assert setting_for(controller, 2047).coherence == 1 / 4
    assert not larger.holds


class PureSourcesOnly(Dfs):
    """It is right whichever single state its backtrack head reads, and wrong for a mixture."""

    def _move(self):
        x, move, root = self._names, super()._move(), math.sqrt(self.dimension)
        signs = root * x.grandparent
        blur = gates.relu(x.is_state + signs) - 2 * gates.relu(signs)  # 1 - |sign|
        return move | {x.parent: move[x.parent] + (50 / root) * blur}


def test_step_5_a_fault_in_mixtures_alone():
    controller = Controller(PureSourcesOnly(**BOUNDS))
    assert controller.run(Tree([0, 1], [0, 0]), project=True).exact
    assert not controller.run(Tree([0, 1, 1], [0, 0, 1]), project=True).exact
    assert failing_case(prove(controller))[1] == "output parent"


@pytest.mark.parametrize("fault", ["under the solver's notice", "cancelled", "next to a knot"])
def test_a_fault_cannot_hide_in_rounding(fault):
    right = Controller(Greedy(**BOUNDS))
    ffns = [[each.weight.toarray() for each in ffn] for ffn in right.weights.ffns]
    one, reward, child = (
        right.format.layout[name].matrix.toarray() for name in ("is_memory", "reward", "child")
    )
    offset, everywhere = 1e17 * reward - 2 * one, child.sum(axis=0)[:, None]
    # Further ReLUs for one FFN: what they read, what follows them, and where they write.
    index, reads, middle, writes = {
        "under the solver's notice": (1, 5e-10 * one, [[[1e4]], [[1e4]]], 12 * everywhere),
        "cancelled": (1, np.vstack([one, -one, -one]), [], everywhere * [1, 1e17, -1e17]),
        "next to a knot": (0, np.vstack([offset, -offset, one]), [[[-1, -1, 1]]], 100 * reward.T),
    }[fault]
    first, last = ffns[index]
    passed_on = [block_diag(np.eye(len(first)), each) for each in middle]
    ffns[index] = [np.vstack([first, reads]), *passed_on, np.hstack([last, writes])]
    maps = [tuple(Affine(sparse.csr_array(m), np.zeros(len(m))) for m in ffn) for ffn in ffns]
    wrong = Controller(right.format, right.dictionary, replace(right.weights, ffns=tuple(maps)))
    assert not wrong.run(Tree([0, 1, 1], [0, 2e-17, -0.5]), project=True).exact
    assert not prove(wrong).holds


@pytest.mark.stages
def test_a_trained_model_is_not_proved_without_a_head_that_it_needs():
    models = [Controller.load(proved(name)) for name in ("greedy", "dfs")]
    ablated = [model.without(head) for model in models for head in model.weights.heads]
    broken = [each for each in ablated if evaluate(each, random_trees(10, 8)).failures]
    assert len(broken) >= 3
    assert not any(prove(each).holds for each in broken)


@pytest.mark.parametrize("seed", range(5))
def test_the_lead_among_siblings_and_thinned_bounds_against_a_fine_grid(seed):
    rng, fine = np.random.default_rng(seed), np.linspace(-1, 1, 2001)
    knots = np.unique([-1, 1, *rng.choice(fine, 30)])
    low = 3 * knots + rng.normal(size=len(knots)) / 4
    high = low + rng.random(len(knots)) / 4
    leads = np.interp(fine, knots, low)[:, None] - np.interp(fine, knots, high)
    wanted = leads[np.tril_indices(len(fine), -250)].min()
    assert sibling_lead(Interval(low[None], high[None]), knots, 0.25) == pytest.approx(
        wanted, abs=1e-4
    )

    token = Token(knots, Interval(low[:, None, None], high[:, None, None]))
    thin, whole = token.thinned(5).at(fine), token.at(fine)
    assert (thin.low <= whole.low + 1e-12).all()
    assert (thin.high >= whole.high - 1e-12).all()
