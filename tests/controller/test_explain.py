"""`explain`, and the experiments on a model that go with it."""

from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import sparse
from support import controller_for, discovered, proved, released, star, trees, worst_first

from innersearch import (
    BestFirst,
    CausalDfs,
    Controller,
    Dfs,
    Implicit,
    InputError,
    Tree,
    evaluate,
    learn,
    prove,
    random_trees,
    solve,
)
from innersearch.models.context import DONE, OPEN, QUERIES
from innersearch.transformer.weights import HeadWeights

BOUNDS = {"nodes": 12, "dimension": 16, "reward_bound": 1, "reward_gap": 0.1}
TREE = Tree([0, 1, 1, 1], [0, -0.5, 0.9, 0.2])  # the walk is 1 3 1 4 1 2 1
NOTHING = "no kind stands out"


def explained(controller, *trees):
    return controller.explain(*trees).set_index(["head", "query"])


@pytest.mark.parametrize(
    ("policy", "jobs"),
    [
        (
            Dfs,
            {
                ("visited", "visited edge"): "its child's states",
                ("forward", OPEN): "the best unvisited child's edge",
                ("backtrack", DONE): "the parent's states",
                ("route", OPEN): "the unvisited children's edges",
            },
        ),
        (
            BestFirst,
            {
                ("child_visited", "visited edge"): "its child's states",
                ("parent_visited", "unvisited edge"): "the parent's states",
                ("best", DONE): "the best edge out of the visited nodes",
            },
        ),
        (CausalDfs, {("worst_visited", OPEN): "the worst visited child's states"}),
        (
            partial(Implicit, branching=3, thought_bound=1),
            {
                ("visited", "visited edge"): "its child's states",
                ("forward", OPEN): "the best unvisited child's edge",
                ("forward", "unvisited edge"): "the best unvisited edge of its family",
                ("backtrack", DONE): "the parent's states",
            },
        ),
    ],
)
def test_it_finds_each_known_job_under_another_name(policy, jobs):
    policy = policy(**BOUNDS)
    weights = policy.weights()
    new_name = dict(zip(weights.heads, "zyxw", strict=False))
    layers = [{new_name[name]: layer[name] for name in reversed(layer)} for layer in weights.layers]
    table = explained(Controller(policy, weights=replace(weights, layers=tuple(layers))))
    for (head, query), reads in jobs.items():
        row = table.loc[new_name[head], query]
        assert (row["reads"], row["attention"] > 0.9) == (reads, True)
    assert (table.groupby("head")["broken"].max() > 0.1).all()


@pytest.mark.parametrize("scale", [0.01, 1, 30])
def test_on_random_weights_it_claims_nothing(scale):
    policy, rng = Dfs(**BOUNDS), np.random.default_rng(0)
    weights = policy.weights()
    weights = replace(weights, ffns=(weights.ffns[0],) * 3)  # which pass each token on
    for name, head in weights.heads.items():
        score, value = (sparse.csr_array(rng.normal(size=head.score.shape)) for _ in range(2))
        weights = weights.with_head(name, HeadWeights(scale * score, 0.01 * value))
    table = Controller(policy, weights=weights).explain()
    assert set(table["reads"]) == {NOTHING}


def test_it_explains_the_released_model():
    reads = explained(Controller.load(released("dfs")), random_trees(2, 8))["reads"]
    assert reads["0c", "visited edge"] == "its child's states"
    assert reads["0b", "visited edge"] == "the parent's states"
    assert reads["0b", "unvisited edge"] == "the parent's edge and states"  # it may have no state
    assert reads["0a", "visited edge"] == "itself"


def test_it_serves_a_users_teacher():
    with pytest.warns(UserWarning, match="converge"):
        model = learn(worst_first, steps=1)
    table = model.explain([TREE])
    assert set(table["head"]) == set(model.weights.heads)
    assert not table["broken"].any()  # only a right step can break


@settings(max_examples=8)
@given(trees(max_nodes=7))
def test_an_ablation_for_every_kind_is_the_whole_ablation(tree):
    whole = by_kind = controller_for(Dfs, tree)
    for kind in QUERIES:
        by_kind = by_kind.without("visited", on=kind)
    np.testing.assert_allclose(
        by_kind.inspect(tree, 0).prediction, whole.without("visited").inspect(tree, 0).prediction
    )


def test_an_ablation_for_one_kind_breaks_what_explain_says(tmp_path):
    controller = Controller(Dfs(**BOUNDS))
    for (head, query), broken in explained(controller, [TREE])["broken"].items():
        assert controller.without(head, on=query).run(TREE).exact == (broken == 0), (head, query)
    ablated = controller.without("route", on="state")
    assert (evaluate(ablated, [TREE]).exact, controller.run(TREE).exact) == (0, True)
    assert "ablated" in prove(ablated).reason
    with pytest.raises(InputError, match="weights alone"):
        ablated.export(tmp_path / "weights")


def test_with_the_visited_heads_earlier_output_the_model_enters_the_same_child_again():
    controller = Controller(Dfs(**BOUNDS))
    before = {"visited": controller.inspect(TREE, step=0).output("visited")}
    assert controller.run(TREE, overwrite=before, step_limit=5).walk == [1, 3, 1, 3, 1, 3]
    later = {"visited": controller.inspect(TREE, step=2).output("visited")}
    assert controller.run(TREE, overwrite=later, step_limit=1).walk == [1, 4]


def test_seed_0_of_problem_iii_has_the_papers_visited_head():
    model = Controller.load(discovered("implicit"))
    tree = Tree([0, 1, 1, 1, 1], [0, 0.2, 0.8, -0.5, -0.9])
    instance = model.format.instance_for(tree, np.random.default_rng(0))
    trace = model.inspect(instance, step=len(list(model.format.teacher(instance))) - 1)
    read = dict(zip(trace.labels, trace.attention("0a").argmax(axis=1), strict=True))
    for child in tree.children(1):
        assert trace.labels[read[f"edge 1 → {child}"]].endswith(f" at {child}")


def entries(controller):
    return np.concatenate([head.score.toarray() for head in controller.weights.heads.values()])


def test_noise_is_relative_and_seeded_and_rounding_leaves_few_levels():
    controller = Controller(Dfs(**BOUNDS))
    before, noisy = entries(controller), entries(controller.perturbed(0.1, seed=1))
    assert np.std(noisy[before != 0] / before[before != 0]) == pytest.approx(0.1, rel=0.3)
    assert not noisy[before == 0].any()
    assert (noisy == entries(controller.perturbed(0.1, seed=1))).all()
    assert (noisy != entries(controller.perturbed(0.1, seed=2))).any()
    assert (entries(controller.perturbed()) == before).all()
    assert (entries(controller) == before).all()
    for head in controller.perturbed(0.5, bits=3).weights.heads.values():
        assert len(np.unique(head.score.toarray())) <= 7


def test_a_perturbed_trained_model_can_be_saved_and_proved(tmp_path):
    noisy = Controller.load(proved("greedy")).perturbed(noise=1e-3, bits=12)
    noisy.save(tmp_path / "noisy.safetensors")
    assert (entries(Controller.load(tmp_path / "noisy.safetensors")) == entries(noisy)).all()
    assert (prove(noisy).holds, noisy.training) == (True, None)
    assert not prove(noisy.perturbed(noise=3)).holds


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda c: c.without("route", on="leaf"), "there are 'edge', 'state'"),
        (lambda c: c.perturbed(noise=-1), "share of each weight"),
        (lambda c: c.perturbed(bits=1), "bits must be"),
        (lambda c: c.explain(TREE), "a list of trees"),
        (lambda c: c.explain([star(20)]), "the weights allow 12"),
        (lambda c: c.run(TREE, overwrite={"up": 0}), "there are visited"),
        (lambda c: c.run(TREE, overwrite={"route": [1, 2]}), "values for head route"),
        (lambda c: Controller.load(discovered("implicit")).explain([star(6)]), "5 children"),
    ],
)
def test_bad_input(ask, message):
    with pytest.raises(InputError, match=message):
        ask(Controller(Dfs(**BOUNDS)))


def test_objects_show_themselves():
    controller = Controller(Dfs(**BOUNDS))
    trace = controller.inspect(TREE, step=1)
    assert trace.labels[2:] == ["edge 1 → 3", "edge 1 → 4", "step 0 at 1", "step 1 at 3"]
    shown = {
        "heads visited | forward, backtrack, route (off)": controller.without("route"),
        "through 1 3 1 4 1 2 1: exact": controller.run(TREE),
        "6 tokens, up to step 1 at 3": trace,
        "Not proved": prove(controller.without("route", on="state")),
        "walk=[0, 1, 2,": solve([(n, n + 1, 0) for n in range(60)]),
    }
    for words, thing in shown.items():
        assert words in repr(thing)
        assert len(repr(thing)) < 250
    (axes, _), every = trace.plot("forward").axes, trace.plot().axes
    assert [label.get_text() for label in axes.get_xticklabels()] == trace.labels
    np.testing.assert_array_equal(axes.images[0].get_array(), trace.attention("forward"))
    assert len(every) == 4 + 1


def test_a_solution_stays_plain_data():
    solution = solve([("a", "b", 1)])
    assert vars(solution) == asdict(solution)
    assert set(vars(solution)) == {"walk", "matches_teacher", "reached_goal", "notes", "labels"}
