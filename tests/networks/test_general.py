import numpy as np
import pytest
import torch
from support import GENERAL_MODEL, recursive_search

from innersearch import InputError, solve
from innersearch.models.opening import open_trained
from innersearch.models.rollout import rollout
from innersearch.networks.bilinear import BilinearConfig, BilinearNetwork
from innersearch.networks.general import GeneralConfig, GeneralNetwork
from innersearch.networks.saving import Trained
from innersearch.plumbing.tensor_files import read_tensors, write_tensors
from innersearch.tokens.explicit import DfsFormat
from innersearch.training.loop import seeded
from innersearch.training.trajectories import Trajectories
from innersearch.trees.codes import scrambled_code
from innersearch.trees.shapes import mixed_trees


def episodes(count, nodes, children, dimension=16):
    rng = np.random.default_rng(0)
    trees = mixed_trees(count, nodes, children, rng)
    dictionaries = [scrambled_code(nodes, dimension, rng) for _ in trees]
    return (
        trees,
        dictionaries,
        Trajectories(DfsFormat(nodes=nodes, dimension=dimension), trees, dictionaries, stop=True),
    )


def untrained(kind):
    with seeded(np.random.default_rng(0)):
        if kind == "general":
            return GeneralNetwork(GeneralConfig(layers=3, heads=2))
        model = BilinearNetwork(BilinearConfig(70, 2, 2, 32, masked=True))
        torch.nn.init.normal_(model.output.weight)
        return model


@pytest.mark.parametrize("kind", ["general", "ordinary"])
def test_no_prediction_depends_on_a_later_state(kind):
    model, batch = untrained(kind), episodes(2, 6, 3)[2]
    tokens = batch.tokens.requires_grad_()
    predicted = model.every_step(tokens, batch.first)
    for step in range(predicted.shape[1]):
        (gradient,) = torch.autograd.grad(predicted[:, step].sum(), tokens, retain_graph=True)
        matters = gradient.abs().sum(dim=(0, 2)) > 0
        assert matters.tolist() == [place < batch.first + step for place in range(tokens.shape[1])]


def test_the_general_controller_sees_inner_products_only():
    model, batch = untrained("general"), episodes(1, 6, 3)[2]
    rotation = torch.linalg.qr(torch.arange(40 * 16.0).view(40, 16).square().sin()).Q

    def embedded(tokens):  # in 40 dimensions, with the same inner products
        vectors = tokens[..., :-6].unflatten(-1, (4, 16)) @ rotation.T
        return torch.cat([vectors.flatten(-2), tokens[..., -6:]], dim=-1)

    expected = embedded(model.every_step(batch.tokens, batch.first))
    torch.testing.assert_close(model.every_step(embedded(batch.tokens), batch.first), expected)


def test_the_cached_decoder_equals_one_masked_pass():
    model, batch = untrained("general"), episodes(1, 6, 3)[2]
    tokens, decode = batch.tokens[0].numpy(), model.decoder()
    stepped = [decode(tokens[:7]), *(decode(token[None]) for token in tokens[7:])]
    np.testing.assert_allclose(stepped, model.every_step(batch.tokens, 7)[0].detach(), atol=1e-5)


def test_every_step_right_is_the_same_as_an_exact_closed_loop():
    model, outcomes = open_trained(GENERAL_MODEL).trained.network, []
    for children in (4, 30):  # it walks the first kind, and not all of the second
        trees, dictionaries, batch = episodes(6, 40, children, model.dimension)
        correct = batch.correct(batch.predict(model))
        for tree, symbols, right in zip(trees, dictionaries, correct, strict=True):
            run = rollout(batch.problem, symbols, model.decoder(), tree, project=True)
            assert run.exact == right.all()
            assert not run.exact or run.walk == recursive_search(tree)
            outcomes.append(run.exact)
    assert set(outcomes) == {True, False}


def test_solve_runs_the_reference_weights_and_warns_outside_their_training(tmp_path):
    small = solve(
        [("r", "a", 0.1), ("r", "b", 7), ("a", "c", 0)], weights=GENERAL_MODEL, html=tmp_path / "p"
    )
    assert (small.walk, small.matches_teacher) == (["r", "b", "r", "a", "c", "a", "r"], True)
    assert not any("Warning" in note for note in small.notes)
    assert '"head 2.0"' in (tmp_path / "p").read_text()
    notes = " ".join(solve([(-1, n, n) for n in range(20)], weights=GENERAL_MODEL).notes)
    assert "16 nodes at most, and this tree has 21" in notes
    assert "8 children at most; with 20" in notes


@pytest.mark.parametrize(
    ("scale", "metadata", "message"),
    [
        (np.nan, {}, "not finite"),
        (1, {"trained_for": '{"nodes": 16}'}, "trained_for"),
        (1, {"architecture": "{}"}, "do not fit"),
    ],
)
def test_damaged_weights_are_refused(tmp_path, scale, metadata, message):
    tensors, original = read_tensors(GENERAL_MODEL)
    write_tensors(tmp_path / "w", {k: scale * v for k, v in tensors.items()}, original | metadata)
    with pytest.raises(InputError, match=message):
        solve([(1, 2)], weights=tmp_path / "w")


def test_solve_refuses_weights_that_know_one_tree(tmp_path):
    Trained(untrained("ordinary")).save(tmp_path / "w")
    with pytest.raises(InputError, match="knows one tree"):
        solve([(1, 2)], weights=tmp_path / "w")
