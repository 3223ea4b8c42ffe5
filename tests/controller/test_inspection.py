import numpy as np
import pytest
from support import WIDTH, controller_for, random_model, star

from innersearch import Dfs, InputError, Tree
from innersearch.transformer.reference import Reference
from innersearch.transformer.trace import Trace

TREE = Tree([0, 1, 1, 1], [0, 1, 3, 2])


@pytest.mark.parametrize("causal", [False, True])
def test_a_trace_is_the_dense_reference(causal):
    rng = np.random.default_rng(0)
    model, tokens = random_model(rng, [2, 1], causal=causal), rng.normal(size=(6, WIDTH))
    np.testing.assert_allclose(
        Trace(model, tokens).stages["ffn2"], Reference(model)(tokens).detach()
    )


def test_heads_and_registers_by_name():
    trace = controller_for(Dfs, TREE).inspect(TREE, step=2)  # back at the root, after node 3
    assert trace.register("unvisited", "ffn1")[:4] == pytest.approx([0, 1, 0, 1])
    assert trace.attention("forward")[-1].argmax() == 3  # the edge into node 4


def test_an_overwritten_register_steers_the_walk():
    controller = controller_for(Dfs, TREE)
    assert controller.run(TREE, overwrite={("attention1", "route"): 0}).walk == [1]
    trace = controller.inspect(TREE, 0, overwrite={("input", "reward"): [0, 3, 1, 2, 0]})
    assert controller.policy.decode(trace.prediction, controller.dictionary).node == 2


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda c: c.inspect(star(4), 7), "step 7"),
        (lambda c: c.inspect(star(4), 0).attention("up"), "there are visited, forward"),
        (lambda c: c.inspect(star(4), 0).register("up", "ffn0"), "there are parent, child"),
        (lambda c: c.inspect(star(4), 0, {("ffn9", "route"): 0}), "there are input, ffn0"),
        (lambda c: c.inspect(star(4), 0, {("ffn0", "route"): [1, 2]}), "route at ffn0"),
    ],
)
def test_a_wrong_name_lists_the_right_ones(ask, message):
    with pytest.raises(InputError, match=message):
        ask(controller_for(Dfs, star(4)))
