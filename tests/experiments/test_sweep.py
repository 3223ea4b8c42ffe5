import numpy as np
import pytest
from support import dictionary_for

from innersearch.experiments.sweep.measure import sweep
from innersearch.search.trees import complete_tree


def test_the_sweep_agrees_with_an_independent_dense_implementation():
    rng = np.random.default_rng(0)
    trees = [complete_tree(4, 4, rng) for _ in range(2)]
    table = sweep(trees, dictionary_for(85, 64, 0.25), 1, 0.25, [5, 24, 26, 30, 40, 60])
    assert (table["error"] < table["bound"]).all()
    assert (table["recovered"] == (table["lambda_b"] >= 26)).all()
    means = table.groupby("lambda_b").mean().loc[[24, 30, 40, 60]]
    assert list(means["error"]) == pytest.approx([0.534, 0.281, 0.0614, 0.00182], rel=0.005)
    assert list(means["bound"]) == pytest.approx([2, 0.543, 0.166, 0.0055], rel=0.005)
