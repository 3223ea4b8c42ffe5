from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from support import REFERENCE

from innersearch import Dfs, Greedy, Implicit, Tree
from innersearch.evaluation.risk import Predictions, tree_by_tree
from innersearch.experiments.claims.criteria import separation
from innersearch.experiments.claims.criteria.visit_counts import chance_of_straying
from innersearch.experiments.claims.samples import controller_for
from innersearch.experiments.claims.tuning import SourceSelection
from innersearch.experiments.claims.verdicts import CLAIMS, tree_in_words, verdicts
from innersearch.experiments.claims.walks import walks
from innersearch.tables.files import read_seeds
from innersearch.tokens.explicit import GreedyFormat
from innersearch.training.trajectories import Trajectories
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.noisy_tree import exact_greedy_success, exact_walk_mean


@pytest.fixture
def reference():
    return {path.stem: read_seeds([path]) for path in (REFERENCE / "seed-0").glob("*.csv")}


@pytest.fixture
def tables(reference):
    """With minimisers that show sections 4 and 5 beyond doubt, so that a change can spoil them."""
    keys = product(["greedy", "dfs", "implicit"], [1, 8, 64, 512], range(5))
    models = pd.DataFrame(keys, columns=["problem", "n_train", "set"])
    models["risk"] = (1 + models["set"] / 5) / models["n_train"]
    models["walk_success"] = 1 - models["risk"] / 4
    models = models.assign(train_risk=1e-6, risk_rate=1e6, zero_risk=18)
    checks = models.assign(control_risk=models["risk"], failure=models["risk"] / 4, trees=125)
    checks = checks.assign(failing_trees=9, failing_though_near=0)
    return reference | {"minimisers": models, "tree_checks": checks}


def verdict(tables, claim):
    return next(each for each in CLAIMS if each.name == claim).judge(tables)[0]


def test_the_reference_verdicts_follow_from_the_reference_tables(reference):
    found = verdicts(reference, "one tree", "another")
    stored = pd.read_csv(REFERENCE / "claims.csv")
    pd.testing.assert_frame_equal(found[["claim", "verdict"]], stored[["claim", "verdict"]])
    numbers = (table["measured"].str.findall(r"\d+") for table in (found, stored))
    for ours, theirs in zip(*numbers, strict=True):
        assert set(ours) <= set(theirs)
    assert found["tables"].iloc[-1] == "learning first_size"


def test_only_the_papers_tree_is_called_so():
    assert tree_in_words("sweep", 4, 4) == "the paper's tree of 85 nodes"
    assert tree_in_words("train", 3, 4) == "the paper's tree of 40 nodes"
    assert tree_in_words("sweep", 84, 2) == "a tree of 85 nodes that is not the paper's"


@pytest.mark.parametrize(
    ("claim", "table", "change", "words"),
    [
        ("Theorem 5.1", "tree_checks", "failing_trees = trees", "Each fails on every tree"),
        ("Theorem 5.1", "tree_checks", "failing_trees = set", "no tree, and the worst on 4 of 125"),
        ("Theorem 4.1", "minimisers", "n_train = 8\nrisk = 3", "The median risk is 3 at N = 8."),
        ("Figure 1 right", "learning", "test_mse = n_train", "no fall where the paper's"),
    ],
)
def test_a_sentence_follows_the_data(tables, claim, table, change, words):
    judge = next(each for each in CLAIMS if each.name == claim).judge
    assert words not in judge(tables)[1]
    assert words in judge(tables | {table: tables[table].eval(change)})[1]


@pytest.mark.parametrize(
    ("claim", "table", "spoiled", "expected"),
    [
        ("Lemma A.1", "lemma", "success = 0.3", "differs"),
        ("Lemma A.1", "lemma", "success = 0\ntrials = 2", "inconclusive"),
        ("Theorem 3.1", "walks", "token_error = 1e-3", "differs"),
        ("Theorem 3.1", "audit", "layers = 2", "differs"),
        ("Theorem 3.1", "audit", "score_norm = score_norm * factor ** 0.25", "partly"),
        ("Theorem 3.2", "walks", "exact_projected = 0", "differs"),
        ("Theorem 3.2", "audit", "token_width = token_width + 1", "differs"),
        ("Theorem 3.2", "audit", "ffn_norm = ffn_norm * factor ** 0.25", "partly"),
        ("Theorem 3.2", "audit", "ffn_gain_reached = 2 * ffn_gain", "differs"),
        ("Theorem 3.3", "thoughts", "thought_error = 2 * bound", "differs"),
        ("Theorem 3.3", "thoughts", "risk = 2 * risk_bound", "differs"),
        ("Theorem 3.3", "thoughts", "discrete_exact = 0", "differs"),
        ("Theorem 3.3", "thoughts", "tail = 1", "inconclusive"),
        ("Theorem 3.3", "audit", "ffn_norm = ffn_norm_allowed", "reproduced"),
        ("Theorem 4.1", "minimisers", "risk = zero_risk - n_train / 1e6", "inconclusive"),
        ("Theorem 4.1", "minimisers", "risk = n_train ** -0.25", "inconclusive"),
        ("Theorem 4.1", "minimisers", "risk = 1e5 / n_train", "inconclusive"),
        ("Theorem 4.1", "minimisers", "train_risk = risk", "inconclusive"),
        ("Theorem 4.1", "minimisers", "risk = n_train ** -0.6 * 30.0 ** (set - 4)", "inconclusive"),
        ("Theorem 4.1", "minimisers", "risk = risk + 2 * risk_rate * (set == 3)", "differs"),
        ("Theorem 5.1", "tree_checks", "failing_though_near = 1 * (n_train == 8)", "differs"),
        ("Theorem 5.1", "tree_checks", "failure = 9 * control_risk", "differs"),
        ("Theorem 5.1", "tree_checks", "failure = 0", "inconclusive"),
        ("Theorem 5.1", "tree_checks", "control_risk = 18", "inconclusive"),
        ("Corollary 5.2", "minimisers", "walk_success = 1 - 0.5 * (set == 2)", "inconclusive"),
        ("Corollary 5.2", "minimisers", "risk_rate = 0.01", "differs"),
        ("Lemma C.2", "entropy", "loss = zero_loss + layers", "inconclusive"),
        ("Lemma C.2", "entropy", "loss_bound = layers", "inconclusive"),
        ("Lemma C.2", "entropy", "largest_norm = layers", "inconclusive"),
        ("Figure 1 right", "first_size", "test_accuracy = test_accuracy / 2", "partly"),
        ("Figure 1 right", "learning", "test_accuracy = 0.9 * test_accuracy", "partly"),
        ("Proposition B.18", "tuning", "loss = 2 * loss_bound", "differs"),
        ("Proposition B.18", "tuning", "tail = 2 * tail_bound", "differs"),
        ("Proposition B.18", "tuning", "payload_error = 2 * payload_bound", "differs"),
        ("Proposition B.18", "tuning", "temperature = -step", "differs"),
        ("Proposition B.18", "tuning", "margin = 0.4", "partly"),
        ("Lemma C.1", "envelope", "output_bound = 0.9 * output_bound", "differs"),
        ("Lemma C.1", "envelope", "loss = 2 * loss_bound", "differs"),
        ("Lemma C.1", "envelope", "output_norm = 0", "inconclusive"),
        ("Theorem E.1", "separation", "greedy_success = 0.9 * greedy_success", "differs"),
        ("Theorem E.1", "separation", "zeta = 0.49", "differs"),
        ("Theorem E.1", "separation", "trials = 2", "inconclusive"),
        ("Theorem E.1", "noisy_walks", "greedy_as_simulated = trials - 1", "differs"),
        ("Theorem E.2", "separation", "walk_mean = 1.1 * walk_mean", "differs"),
        ("Theorem E.2", "separation", "walk_mean = 0.9 * walk_mean", "differs"),
        (
            "Theorem E.2",
            "separation",
            "walk_mean_exact = 9 * depth\nwalk_mean = 9 * depth",
            "differs",
        ),
        ("Theorem E.2", "separation", "long_walks = 5", "differs"),
        ("Theorem E.2", "noisy_walks", "dfs_as_simulated = trials - 1", "differs"),
        ("Figure 1 left", "sweep", "recovered = 0", "differs"),
        ("Figure 1 left", "sweep", "recovered = 0\nbound = 2", "inconclusive"),
        ("Figure 1 left", "sweep", "bound = error / 2", "partly"),
        ("Figure 1 right", "learning", "test_accuracy = 0.5", "differs"),
        ("Figure 1 right", "learning", "test_accuracy = 0.6 + 0.4 * (n_train > 16)", "reproduced"),
        (
            "Figure 1 right",
            "learning",
            "test_accuracy = 0.6 + 0.4 * (n_train > 16)\ntest_mse = 1e6 - n_train",
            "differs",
        ),
        (
            "Figure 1 right",
            "learning",
            "test_accuracy = 0.6 + 0.4 * (n_train > 16)\ntest_mse = 1e9 / n_train",
            "differs",
        ),
        ("Figure 1 right", "learning", "n_train = n_train + 1", "inconclusive"),
    ],
)
def test_a_changed_table_changes_the_verdict(tables, claim, table, spoiled, expected):
    assert verdict(tables, claim) != expected
    assert verdict(tables | {table: tables[table].eval(spoiled)}, claim) == expected


@pytest.mark.parametrize(("claim", "problem"), [("Theorem 3.1", "greedy"), ("Theorem 3.2", "dfs")])
@pytest.mark.parametrize("varied", ["S", "1/(1 − 2ε)"])
def test_the_audit_notices_an_extra_logarithm(tables, claim, problem, varied):
    audit = tables["audit"].copy()
    along = (audit["varied"] == varied) & (audit["problem"] == problem)
    audit.loc[along, "score_norm"] *= np.log(200 * audit["factor"])
    assert verdict(tables | {"audit": audit}, claim) == "partly"
    assert (
        verdict(tables | {"audit": tables["audit"].query("factor <= 10")}, claim) == "inconclusive"
    )


@pytest.mark.parametrize("problem", ["greedy", "dfs", "implicit"])
def test_one_problem_whose_risk_stalls_withholds_the_verdict(tables, problem):
    rows = tables["minimisers"].copy()
    rows.loc[rows["problem"] == problem, "risk"] = 0.01
    assert verdict(tables | {"minimisers": rows}, "Theorem 4.1") == "inconclusive"


def test_clear_learning_curves_get_the_best_verdicts(tables):
    found = [verdict(tables, name) for name in ("Theorem 4.1", "Theorem 5.1", "Corollary 5.2")]
    assert found == ["consistent", "reproduced", "consistent"]


@pytest.mark.parametrize("kept", ["n_train in (1, 512)", "set < 4"])
def test_two_sizes_or_four_sets_cannot_show_a_rate(tables, kept):
    few = tables["minimisers"].query(kept)
    assert verdict(tables | {"minimisers": few}, "Theorem 4.1") == "inconclusive"


def test_a_verdict_that_hangs_on_one_size_says_so(tables):
    lucky = tables["minimisers"].eval("risk = 1 - 0.9999 * (n_train == 512)")
    (claim,) = (each for each in CLAIMS if each.name == "Theorem 4.1")
    found, measured = claim.judge(tables | {"minimisers": lucky})
    assert (found, "Without N = 512" in measured) == ("inconclusive", True)


def test_success_from_the_first_size_on_agrees_with_the_corollary(tables):
    always = tables["minimisers"].assign(walk_success=1)
    assert verdict(tables | {"minimisers": always}, "Corollary 5.2") == "consistent"


class NarrowProjector(GreedyFormat):
    """Its radius is a hundredth, where the paper's is a half."""

    def decode(self, token, dictionary):
        step = super().decode(token, dictionary)
        is_near = np.linalg.norm(self.layout.child.read(token) - dictionary[step.visit]) < 0.01
        return step if is_near else step._replace(visit=dictionary.eos)


@pytest.mark.parametrize("fault", [None, "projector", "dictionary"])
def test_theorem_5_1_notices_a_wrong_projector_or_dictionary(tables, fault):
    """The model adds a small error to the right answer."""
    signs = CodeDictionary(3, 64).signs.copy()
    if fault == "dictionary":
        signs[2, 1:], signs[2, 0] = signs[3, 1:], -signs[3, 0]  # a coherence of 31/32
    dictionary, tree = Dictionary(signs), Tree([0, 1, 1], [0, 0, 1])
    tokens = (NarrowProjector if fault == "projector" else GreedyFormat)(nodes=3, dimension=64)
    output = tokens.layout.tokens(child=dictionary[3])
    output += tokens.layout.tokens(child=0.2 * signs[2] * (np.arange(64) == 0))
    model = SimpleNamespace(decoder=lambda: lambda _: output)
    on = Predictions(Trajectories(tokens, [tree], dictionary), torch.tensor(output)[None, None])
    row = pd.DataFrame([{"n_train": 1, **tree_by_tree(model, on, np.ones(1))}])
    checks = pd.concat([tables["tree_checks"], row])
    expected = "differs" if fault else "reproduced"
    assert verdict(tables | {"tree_checks": checks}, "Theorem 5.1") == expected


def test_the_verdicts_of_three_seeds_are_as_the_docs_say():
    def verdicts_of(*seeds):
        tables = {
            name: read_seeds([REFERENCE / f"seed-{seed}/{name}.csv" for seed in seeds])
            for name in ("minimisers", "tree_checks")
        }
        return [verdict(tables, name) for name in ("Theorem 4.1", "Theorem 5.1", "Corollary 5.2")]

    best = ["consistent", "reproduced", "consistent"]
    assert verdicts_of(0) == verdicts_of(1) == verdicts_of(2) == verdicts_of(0, 1, 2) == best


def test_an_error_of_arithmetic_alone_does_not_break_a_bound(tables):
    far = tables["sweep"].query("lambda_b == 60").assign(lambda_b=400, error=2e-26, bound=2e-30)
    sweep = pd.concat([tables["sweep"].query("lambda_b == 25"), far])
    assert verdict(tables | {"sweep": sweep}, "Figure 1 left") == "reproduced"


def drawn_from_the_law(rng, zetas, depths, trials=1000):
    """A right simulation, from equation (2). Errors over 40 levels up have no chance to occur."""
    rows = []
    for zeta, depth in product(zetas, depths):
        remaining = np.arange(1, min(depth, 40) + 1)
        rates = np.where(2.0 ** (remaining - 1) < depth, zeta, 0.5**remaining / depth**2)
        wrong = rng.random((trials, len(rates))) < rates
        visits = depth + 1 + wrong @ (2 * (2.0**remaining - 1))
        rows.append(
            {"zeta": zeta, "depth": depth, "trials": trials}
            | {"greedy_success": np.mean(~wrong.any(axis=1)), "walk_mean": visits.mean()}
            | {"greedy_success_exact": exact_greedy_success(depth, zeta)}
            | {"walk_mean_exact": exact_walk_mean(depth, zeta)}
            | {"long_walks": np.sum(visits > 9 * depth + 1)}
        )
    return pd.DataFrame(rows)


@pytest.mark.parametrize("zetas", [[0.1, 0.25, 0.4], [0.01]])
@pytest.mark.stages
def test_right_simulations_are_rarely_rejected(tables, zetas):
    alarms = 0
    for seed in range(200):
        table = drawn_from_the_law(np.random.default_rng(seed), zetas, 2 ** np.arange(1, 11))
        found = {claim.judge(tables | {"separation": table})[0] for claim in separation.THEOREMS}
        alarms += found != {"reproduced"}
    assert alarms <= 1


@pytest.mark.parametrize("excess", [-0.5, -0.2, 0.2, 0.5, 1.5])
def test_the_bound_on_straying_lies_above_the_true_chance(excess):
    depth, zeta, trials = 4, 0.05, 40
    rates, costs = [zeta, zeta, 1 / 128, 1 / 256], [2, 6, 14, 30]
    errors = np.random.default_rng(0).binomial(trials, rates, size=(200_000, 4))
    strayed = errors @ costs / trials - np.dot(rates, costs)
    chance = np.mean(strayed >= excess if excess > 0 else strayed <= excess)
    assert 0 < chance <= chance_of_straying(excess, depth, zeta, trials) < 1


@pytest.mark.parametrize(
    ("claim", "policy", "head"),
    [
        ("Theorem 3.1", Greedy, "select"),
        ("Theorem 3.2", Dfs, "route"),
        ("Theorem 3.3", Implicit, "visited"),
    ],
)
def test_a_spoiled_controller_differs(tables, claim, policy, head):
    good = controller_for(policy, 8, np.random.default_rng(0))
    bad = good.without(head)
    assert verdict(tables | {"walks": walks(good, 0, 5)}, claim) == verdict(tables, claim)
    assert verdict(tables | {"walks": walks(bad, 0, 5)}, claim) == "differs"


def test_the_source_selection_loss_and_its_gradient_follow_the_definition():
    rng = np.random.default_rng(0)
    scores = [rng.normal(size=size) for size in (3, 5, 8)]
    oracles = [s >= np.sort(s)[-2] for s in scores]
    loss = SourceSelection(scores, oracles)
    mass = [
        np.exp(2 * s[o]).sum() / np.exp(2 * s).sum() for s, o in zip(scores, oracles, strict=True)
    ]
    assert loss.loss(2) == pytest.approx(-np.log(mass).mean())
    assert loss.gradient(2) == pytest.approx((loss.loss(2.0001) - loss.loss(1.9999)) / 0.0002)
