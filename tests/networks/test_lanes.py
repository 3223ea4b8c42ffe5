"""In Problem III, training cannot let a thought or a candidate's place steer the search."""

import numpy as np
import pytest
import torch

from innersearch import learn, random_trees
from innersearch.transformer.trace import Trace


@pytest.fixture(scope="module", params=[2, 3])
def model(request):
    with pytest.warns(UserWarning, match="did not converge"):
        return learn("implicit", steps=6, layers=request.param, trees=small_tree)


def small_tree(nodes, rng):
    return random_trees(1, nodes, children=2, seed=rng)[0]


def traces(model, scrambled):
    """Of a prefix, and of the same with noise in those registers."""
    tokens, rng = model.format, np.random.default_rng(0)
    instance = tokens.usual_instance(random_trees(1, 6)[0])
    prefix, _ = tokens.teacher_forced(instance, model.dictionary)
    noisy = prefix.copy()
    for place in scrambled:
        noisy[:, place] = rng.normal(size=noisy[:, place].shape)
    return Trace(model.weights, prefix), Trace(model.weights, noisy)


def test_thoughts_change_nothing_but_thoughts(model):
    layout, carried = model.format.layout, model.format.carried
    plain, noisy = traces(model, [layout[name].place for name in carried])
    for name, register in layout.registers.items():
        is_same = np.allclose(register.read(plain.prediction), register.read(noisy.prediction))
        assert is_same == (name not in carried), name


def test_no_head_sees_a_proposal_or_which_candidate_a_token_is(model):
    x = model.format.layout
    later_phases = slice(x.phase.place.start + 1, x.phase.place.stop)
    plain, noisy = traces(model, [later_phases, x.proposed_child.place, x.proposed_reward.place])
    for head in model.weights.heads:
        torch.testing.assert_close(plain.scores(head), noisy.scores(head))
    assert not np.allclose(x.child.read(plain.prediction), x.child.read(noisy.prediction))
