import numpy as np
import pytest
import torch
from support import chain, dictionary_for

from innersearch.errors import InputError
from innersearch.experiments.train.scoring import trajectories
from innersearch.models.opening import open_trained
from innersearch.networks.bilinear import BilinearConfig, BilinearNetwork
from innersearch.networks.prefixes import NumberedTokens
from innersearch.networks.saving import Trained
from innersearch.plumbing.files import Checkpoint
from innersearch.training.loop import Optimisation, prepare, seeded, train
from innersearch.training.optimisers import AdamW, Muon, orthogonalise
from innersearch.trees.tree import complete_tree, random_tree


def small_examples(count=4):
    rng = np.random.default_rng(0)
    return trajectories(
        "dfs", [complete_tree(2, 2, rng) for _ in range(count)], dictionary_for(3, 8)
    )


def random_controller():
    with seeded(np.random.default_rng(0)):
        model = BilinearNetwork(BilinearConfig(width=38, layers=2, heads=2, ffn_width=32))
        torch.nn.init.normal_(model.output.weight, std=0.1)
    return model


def test_a_prediction_cannot_see_past_its_prefix():
    model, tokens = random_controller(), small_examples(2).tokens
    together = model(tokens, torch.tensor([5, 7]))
    torch.testing.assert_close(together[0], model(tokens[:1, :5], torch.tensor([5]))[0])


def test_training_learns_to_follow_the_rewards():
    model, examples = random_controller(), small_examples(8)
    assert examples.correct(examples.predict(model)).mean() < 0.5
    tree, step = torch.arange(32) // 4, torch.arange(32) % 4

    def loss_at(_):
        predicted = model(examples.tokens[tree], examples.first + step)
        return examples.squared_error(predicted, examples.targets[tree, step]).mean()

    train(model, loss_at, steps=200, how=Optimisation(0.01), label="test")
    assert examples.correct(examples.predict(model)).all()


def test_a_step_is_right_only_if_parent_and_current_node_both_are():
    examples = small_examples(1)
    x, predicted = examples.problem.layout, examples.targets.clone()
    predicted[0, 0, x.parent.place] *= -1
    predicted[0, 1, x.current.place] *= -1
    assert examples.correct(predicted).tolist() == [[False, False, True, True]]


def test_orthogonalise_evens_out_the_singular_values():
    with seeded(np.random.default_rng(0)):
        values = torch.linalg.svdvals(orthogonalise(torch.randn(2, 40, 10) * torch.arange(1, 11)))
    assert 0.6 < values.min() <= values.max() < 1.3


def test_trained_weights_come_back(tmp_path):
    model, examples = random_controller(), small_examples()
    Trained(model).save(tmp_path / "model.safetensors")
    loaded = open_trained(tmp_path / "model.safetensors").trained.network
    assert torch.equal(examples.predict(loaded), examples.predict(model))


def test_under_the_mask_the_decoder_equals_teacher_forcing():
    tree = chain(5)
    examples = trajectories("dfs", [tree], dictionary_for(5))
    with seeded(np.random.default_rng(0)):
        model = BilinearNetwork(BilinearConfig(examples.tokens.shape[2], 2, 2, 16, masked=True))
        torch.nn.init.normal_(model.output.weight)
    tokens, decode = examples.tokens[0].numpy(), model.decoder()
    stepped = [decode(tokens[:6]), *(decode(token[None]) for token in tokens[6:])]
    np.testing.assert_allclose(stepped, examples.predict(model)[0], atol=1e-4)


@pytest.mark.parametrize(
    ("job", "cut", "steps_run"), [("same", None, 20), ("other", None, 120), ("same", 99, 120)]
)
def test_only_a_whole_checkpoint_of_the_same_job_is_resumed(tmp_path, job, cut, steps_run):
    def fit(checkpoint):
        seen = []
        with seeded(np.random.default_rng(0)):
            model = torch.nn.ModuleDict({"blocks": torch.nn.Linear(3, 3)})

            def loss_at(step):
                seen.append(step)
                return model["blocks"](torch.randn(3)).square().sum()

            losses = train(model, loss_at, 120, Optimisation(0.01), "test", checkpoint)
        return model["blocks"].weight, losses, len(seen)

    path = tmp_path / "checkpoint"
    unbroken, all_losses, _ = fit(Checkpoint(path, "same", tmp_path / "draft"))
    path.write_bytes(path.read_bytes()[:cut])
    weight, losses, count = fit(Checkpoint(path, job, tmp_path / "draft"))
    assert (count, losses, len(losses)) == (steps_run, all_losses, 120)
    assert torch.equal(weight, unbroken)


def test_an_absent_device_is_named():
    with pytest.raises(InputError, match=r"train\.device: there is no cuda:99"):
        prepare("cuda:99")


@pytest.mark.parametrize(
    ("kind", "reference", "tolerance"),
    [(Muon, torch.optim.Muon, 0.05), (AdamW, torch.optim.AdamW, 1e-6)],  # its Muon uses bfloat16
)
def test_our_optimisers_take_the_steps_of_torchs(kind, reference, tolerance):
    with seeded(np.random.default_rng(0)):
        gradients = torch.randn(4, 2, 12, 8)
    ours, torchs = ([torch.zeros(12, 8, requires_grad=True) for _ in range(2)] for _ in range(2))
    optimiser, other = kind(ours, weight_decay=0.3), reference(torchs, lr=1, weight_decay=0.3)
    for pair in gradients:
        for matrix, gradient in zip([*ours, *torchs], [*pair, *pair], strict=True):
            matrix.grad = gradient.clone()
        optimiser.step(rate=1)
        other.step()
    assert (torch.stack(ours) - torch.stack(torchs)).norm() < tolerance * torch.stack(torchs).norm()


def test_the_rate_warms_up_holds_and_decays():
    """Under a constant gradient, each of Adam's steps is as long as its rate."""
    model = torch.nn.ModuleDict({"blocks": torch.nn.Linear(1, 1)}).double()
    biases = []

    def loss_at(_):
        biases.append(model["blocks"].bias.item())
        return model["blocks"](torch.zeros(1).double()).sum()

    train(model, loss_at, steps=100, how=Optimisation(1), label="test")
    rates = -np.diff(biases)
    assert rates[[0, 14, 29, 50, 75, 98]] == pytest.approx([1 / 30, 0.5, 1, 1, 0.5, 0.04], rel=1e-4)


def test_the_squared_error_counts_a_sign_as_one():
    walks = small_examples(1)
    errors = walks.squared_error(0 * walks.targets, walks.targets)
    assert errors.numpy() == pytest.approx((2 * 8 + 1) / 38)  # two embeddings and one flag


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("one_shape", [True, False])
def test_distinct_tokens_give_the_plain_loss_and_gradients(layers, one_shape):
    rng = np.random.default_rng(0)
    trees = [complete_tree(3, 3, rng) if one_shape else random_tree(13, rng) for _ in range(12)]
    walks = trajectories("dfs", trees, dictionary_for(13, 16))
    tree, step = torch.arange(24) % 12, torch.tensor(rng.permutation(24))
    prefixes = NumberedTokens(walks.tokens).prefixes(tree, walks.first + step)
    assert prefixes.share_most_tokens == one_shape
    with seeded(rng):
        model = BilinearNetwork(BilinearConfig(70, layers, heads=2, ffn_width=32))
        for weight in model.parameters():
            torch.nn.init.normal_(weight, std=0.25)

    def loss_and_gradients(predicted):
        loss = walks.squared_error(predicted, walks.targets[tree, step]).mean()
        return [loss, *torch.autograd.grad(loss, model.parameters())]

    plain = loss_and_gradients(model(walks.tokens[tree], walks.first + step))
    assert all(each.abs().max() > 1e-4 for each in plain)
    torch.testing.assert_close(loss_and_gradients(model.after(prefixes)), plain, atol=1e-5, rtol=0)


@pytest.mark.parametrize("optimiser", ["muon", "adamw"])
def test_the_optimiser_and_its_decay_act_on_the_hidden_matrices(optimiser):
    def first_step(decay):
        with seeded(np.random.default_rng(0)):
            layer = torch.nn.Linear(4, 4).double()
            inputs, before = torch.randn(3, 4).double(), [p.clone() for p in layer.parameters()]
        model = torch.nn.ModuleDict({"blocks": layer})
        train(
            model, lambda _: layer(inputs).square().sum(), 1, Optimisation(30, optimiser, decay), ""
        )
        return before[0], [now - old for now, old in zip(layer.parameters(), before, strict=True)]

    start, (weight, bias) = first_step(0)
    _, (decayed_weight, decayed_bias) = first_step(0.25)
    torch.testing.assert_close(decayed_weight - weight, -0.25 * start)
    assert torch.equal(bias, decayed_bias)
    moves_each_weight_by_the_rate = torch.allclose(weight.abs(), torch.ones(4).double(), atol=1e-3)
    assert moves_each_weight_by_the_rate == (optimiser == "adamw")


def test_seeding_leaves_the_generators_of_other_devices_alone(monkeypatch):
    reseeded = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", reseeded.append)
    monkeypatch.setattr(torch.mps, "manual_seed", reseeded.append)
    with seeded(np.random.default_rng(0)):
        assert not reseeded
        torch.manual_seed(1)
    assert reseeded == [1, 1]


def test_training_works_on_a_device_without_foreach_kernels(monkeypatch):
    """As torch treats Apple's GPU, which we do not have."""
    for name in ("_device_has_foreach_support", "_has_foreach_support"):
        monkeypatch.setattr(torch.nn.utils.clip_grad, name, lambda *_: False)
    model = torch.nn.Linear(1, 1)
    losses = train(
        model, lambda _: (model(torch.ones(1)) - 5).square().sum(), 20, Optimisation(0.1), ""
    )
    assert losses[-1] < losses[0]
