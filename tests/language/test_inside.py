"""The tools of docs/inside.md, on a language model."""

import numpy as np
import pytest
import torch
from support import LANGUAGE_MODEL, recursive_search

from innersearch import Controller, InputError, Tree, evaluate, prove, random_trees, solve

TREE = Tree([0, 1, 1, 2], [0, 3, 5, 1])
WALK = [1, 3, 1, 2, 4, 2, 1]


@pytest.fixture(scope="module")
def model():
    return Controller.load(LANGUAGE_MODEL)


def needed_head(model):
    """The head of the first layer without which the most steps go wrong."""
    table = model.explain([TREE])
    return table[table["head"].str.startswith("0")].sort_values("broken")["head"].iloc[-1]


def test_a_trace_holds_the_walk_so_far_and_what_each_step_wrote(model):
    trace = model.inspect(TREE, step=2)
    assert trace.steps == ["<go>", "step 0 at 1", "step 1 at 3", "step 2 at 1"]
    assert trace.labels == ["edge 0 → 1", "edge 1 → 2", "edge 1 → 3", "edge 2 → 4", "other words"]
    logits = trace.register("written", "ffn2") @ model.dictionary.vectors[:-1].T
    assert logits.argmax(axis=1).tolist() == WALK[:4]
    for head in model.network.heads:
        np.testing.assert_allclose(trace.attention(head).sum(axis=1), 1)
    assert len(trace.plot().axes) == len(model.network.heads) + 1
    with pytest.raises(InputError, match="no prediction from step 7"):
        model.inspect(TREE, step=len(WALK))


def test_silencing_a_head_in_three_ways_gives_one_walk(model):
    head = needed_head(model)
    ablated = model.without(head)
    by_kind = model
    for last_move in ("<go>", "down", "up", "a jump"):
        by_kind = by_kind.without(head, on=f"after {last_move}")
    runs = [ablated.run(TREE), by_kind.run(TREE), model.run(TREE, overwrite={head: 0})]
    assert runs[0].walk == runs[1].walk == runs[2].walk != WALK
    assert ablated.silenced_heads == {head: []}
    assert not prove(ablated)
    assert model.run(TREE).walk == WALK


def test_an_ablation_for_one_kind_of_query_breaks_the_steps_that_explain_counts(model):
    table = model.explain([TREE])
    assert (table["broken"] > 0).any()
    for row in table.itertuples():
        assert model.without(row.head, on=row.query).run(TREE).exact == (row.broken == 0)


def test_an_ablation_that_no_weights_express_is_never_passed_over(model, tmp_path):
    worst = model.explain([TREE]).sort_values("broken").iloc[-1]
    ablated = model.without(worst["head"], on=worst["query"])
    assert evaluate(ablated, [TREE]).exact == 0
    assert not ablated.perturbed(1e-6).run(TREE).exact
    assert "ablated" in prove(ablated).reason
    edges = [("a", "b", 3), ("a", "c", 5), ("b", "d", 1)]
    solution = solve(edges, weights=ablated, html=tmp_path / "walk.html")
    assert not any("is proved" in note for note in solution.notes)
    for call in (ablated.module, lambda: ablated.save(tmp_path / "w")):
        with pytest.raises(InputError, match="weights alone"):
            call()


def test_a_heads_output_and_a_register_can_be_patched(model):
    trace = model.inspect(TREE, step=len(WALK) - 1)
    mirrored = Tree(TREE.parents, [0, 5, 3, 1])
    outputs = {head: trace.output(head) for head in model.network.heads}
    assert model.run(mirrored).walk == recursive_search(mirrored) != WALK
    assert model.run(mirrored, overwrite=outputs).walk == WALK
    always_four = {("ffn2", "written"): model.dictionary[4]}
    assert model.run(TREE, overwrite=always_four, step_limit=2).walk == [4, 4, 4]


def test_the_module_can_be_hooked_and_fine_tuned(model, tmp_path):
    module, seen = model.module(), []
    module.points["first_attention"].register_forward_hook(
        lambda _, __, shares: seen.append(shares)
    )
    logits = module(TREE, WALK)
    assert logits.argmax(dim=1).tolist() == [*WALK, 0]
    wanted = model.inspect(TREE, step=len(WALK) - 1).attention("0a")
    np.testing.assert_allclose(seen[0][0, :, 0].detach(), wanted, atol=1e-3)

    def loss_of(module):
        return torch.nn.functional.cross_entropy(module(TREE, WALK), torch.tensor([*WALK, 0]))

    before = loss_of(module)
    before.backward()
    torch.optim.SGD(module.parameters(), lr=1e-4).step()
    module.model().save(tmp_path / "tuned")
    tuned = Controller.load(tmp_path / "tuned")
    assert loss_of(tuned.module()) < before == loss_of(model.module())
    assert (tuned.changes, tuned.training) == ("fine-tuned", None)
    assert evaluate(tuned, random_trees(5, 8, levels=10)).exact == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: model.without("route"), "no head 'route'; there are 0a"),
        (lambda model: model.without("0a", on="edge"), "no kind of query 'edge'"),
        (lambda model: model.inspect(TREE, 0).register("route", "ffn1"), "has previous at input"),
        (lambda model: model.run(TREE, overwrite={"2a": 0}), "no head '2a'"),
        (lambda model: model.run(TREE, overwrite={"0a": [1, 2]}), "values for head 0a"),
        (lambda model: model.module()(TREE, [0]), "no node"),
    ],
)
def test_a_wrong_name_or_value_is_refused(model, call, cause):
    with pytest.raises(InputError, match=cause):
        call(model)
