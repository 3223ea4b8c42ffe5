import numpy as np
import torch
from support import dictionary_for

from innersearch.experiments.train import predict_unmasked
from innersearch.learning.controller import BilinearController
from innersearch.learning.examples import Examples
from innersearch.learning.muon import orthogonalise
from innersearch.learning.training import seeded, train
from innersearch.learning.weights import load_trained, save_trained
from innersearch.search.trees import complete_tree


def small_examples(count=4):
    rng = np.random.default_rng(0)
    return Examples([complete_tree(2, 2, rng) for _ in range(count)], dictionary_for(3, 8))


def random_controller():
    with seeded(np.random.default_rng(0)):
        model = BilinearController(width=38, layers=2, heads=2, ffn_width=32)
        torch.nn.init.normal_(model.output.weight, std=0.1)
    return model


def test_a_prediction_cannot_see_past_its_prefix():
    model, tokens = random_controller(), small_examples(2).tokens
    together = model(tokens, torch.tensor([5, 8]))
    torch.testing.assert_close(together[0], model(tokens[:1, :5], torch.tensor([5]))[0])


def test_training_learns_to_follow_the_rewards():
    model, examples = random_controller(), small_examples(8)
    assert examples.score(predict_unmasked(model, examples)).correct.mean() < 0.5
    tree, step = torch.arange(32) // 4, torch.arange(32) % 4

    def loss_at(_):
        predicted = model(examples.tokens[tree], examples.first + step)
        return examples.squared_error(predicted, examples.targets[tree, step]).mean()

    train(model, loss_at, steps=200, rate=0.01, label="test")
    assert examples.score(predict_unmasked(model, examples)).correct.all()


def test_a_step_is_right_only_if_parent_and_current_node_both_are():
    examples = small_examples(1)
    x, predicted = examples.policy.layout, examples.targets.clone()
    predicted[0, 0, x.parent.place] *= -1
    predicted[0, 1, x.current.place] *= -1
    assert examples.score(predicted).correct.tolist() == [[False, False, True, True]]


def test_orthogonalise_evens_out_the_singular_values():
    with seeded(np.random.default_rng(0)):
        values = torch.linalg.svdvals(orthogonalise(torch.randn(2, 40, 10) * torch.arange(1, 11)))
    assert 0.6 < values.min() <= values.max() < 1.3


def test_trained_weights_come_back(tmp_path):
    model, examples = random_controller(), small_examples()
    save_trained(tmp_path / "model.safetensors", model)
    loaded = load_trained(tmp_path / "model.safetensors")
    assert torch.equal(predict_unmasked(loaded, examples), predict_unmasked(model, examples))
