"""A model that is given what it was not made for says so, and soon."""

import numpy as np
import pytest
from support import ROOT, chain, released

from innersearch import Controller, InputError, Tree


@pytest.fixture(scope="module")
def model():
    return Controller.load(released("dfs"))


def test_a_lost_model_ends_in_a_time_that_follows_its_tree(model):
    run = model.without("0c").run(Tree([0, 1, 1, 2], [0, 0.5, 1, 0]))
    assert run.first_wrong
    assert len(run.steps) <= 16


def test_close_rewards_get_a_warning(model):
    with pytest.warns(UserWarning, match="may well swap"):
        model.run(Tree([0, 1, 1], [0, 0, 0.002]))


def test_the_module_refuses_tokens_of_another_width(model):
    with pytest.raises(InputError, match="262 numbers, not 70"):
        model.module()(np.zeros((3, 70)))


def test_figure_1s_model_refuses_a_larger_tree():
    path = ROOT / "tests/releases/8a7b9db/results/smoke/seed-0/models/n-4.safetensors"
    with pytest.raises(InputError, match="node 60 is past the dictionary's 7"):
        Controller.load(path).run(chain(60), step_limit=3)
