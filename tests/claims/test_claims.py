import numpy as np
import pandas as pd
import pytest
from support import REFERENCE

from innersearch import Dfs, Greedy, Implicit
from innersearch.claims.verdicts import verdicts
from innersearch.experiments.claims.constructions.samples import controller_for
from innersearch.experiments.claims.constructions.walks import walks
from innersearch.learning.temperatures import SourceSelection
from innersearch.results.tables import read_seeds


@pytest.fixture
def tables():
    return {path.stem: read_seeds([path]) for path in (REFERENCE / "seed-0").glob("*.csv")}


def verdict(tables, claim):
    return verdicts(tables).set_index("claim").loc[claim, "verdict"]


def test_the_reference_verdicts_follow_from_the_reference_tables(tables):
    pd.testing.assert_frame_equal(verdicts(tables), pd.read_csv(REFERENCE / "claims.csv"))


@pytest.mark.parametrize(
    ("claim", "table", "spoiled", "expected"),
    [
        ("Lemma A.1", "lemma", "success = 0.3", "differs"),
        ("Theorem 3.1", "walks", "token_error = 1e-3", "differs"),
        ("Theorem 3.1", "audit", "layers = 2", "differs"),
        ("Theorem 3.1", "audit", "score_norm = score_norm * factor ** 0.25", "partly"),
        ("Theorem 3.2", "walks", "exact_projected = 0", "differs"),
        ("Theorem 3.2", "audit", "token_width = token_width + 1", "differs"),
        ("Theorem 3.2", "audit", "ffn_norm = ffn_norm * factor ** 0.25", "partly"),
        ("Theorem 3.3", "thoughts", "thought_error = 2 * bound", "differs"),
        ("Theorem 3.3", "thoughts", "discrete_exact = 0", "differs"),
        ("Theorem 4.1", "rollouts", "risk = n_train", "differs"),
        ("Theorem 4.1", "rollouts", "risk = 2 * risk_rate", "differs"),
        ("Theorem 5.1", "rollouts", "success_bound = walk_success + 0.01", "differs"),
        ("Theorem 5.1", "rollouts", "success_bound = -1", "consistent"),
        ("Corollary 5.2", "rollouts", "walk_success = 1 / n_train", "differs"),
        ("Proposition B.18", "tuning", "loss = 2 * loss_bound", "differs"),
        ("Proposition B.18", "tuning", "tail = 2 * tail_bound", "differs"),
        ("Proposition B.18", "tuning", "temperature = -step", "differs"),
        ("Proposition B.18", "tuning", "margin = 0.4", "partly"),
        ("Theorem E.1", "separation", "greedy_success = 0.8 * greedy_success", "differs"),
        ("Theorem E.1", "separation", "zeta = 0.49", "differs"),
        ("Theorem E.2", "separation", "walk_mean_exact = 0.9 * walk_mean_exact", "differs"),
        ("Theorem E.2", "separation", "long_walks = 5", "differs"),
        ("Figure 1 left", "sweep", "recovered = 0", "differs"),
        ("Figure 1 left", "sweep", "bound = error / 2", "partly"),
        ("Figure 1 right", "learning", "test_accuracy = 0.5", "differs"),
        ("Figure 1 right", "learning", "test_accuracy = 0.6 + 0.4 * (n_train > 16)", "reproduced"),
    ],
)
def test_a_changed_table_changes_the_verdict(tables, claim, table, spoiled, expected):
    assert verdict(tables, claim) != expected
    assert verdict(tables | {table: tables[table].eval(spoiled)}, claim) == expected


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
