import numpy as np
import pytest

from innersearch.experiments.train.fit import blind_accuracy
from innersearch.trees.tree import complete_tree


def test_the_blind_baseline_guesses_at_26_of_78_steps():
    tree = complete_tree(3, 4, np.random.default_rng(0))
    assert blind_accuracy(tree) == pytest.approx((52 + 13 / 3 + 13 / 2) / 78)
