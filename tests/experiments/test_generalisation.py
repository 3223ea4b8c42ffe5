import numpy as np
from innersearch.experiments.generalisation.roles import Walk

from innersearch.evaluation.shifts import Extent, Home, shifts
from innersearch.experiments.generalisation.evaluate import constructed_steps
from innersearch.trees.codes import scrambled_code
from innersearch.trees.tree import Tree


def test_each_shift_changes_what_it_names():
    def widest(tree):
        return np.bincount(tree.parents).max()

    sets = {shift.name: shift.trees for shift in shifts(Home(16, 8), 0, Extent([64], 30, 2))}
    assert max(map(widest, sets["none"])) == 8 < min(map(widest, sets["children"]))
    assert (max(map(widest, sets["nodes"])), len(sets["nodes"][0])) == (4, 64)
    assert max(map(widest, sets["nodes, up to 8 children"])) == 8
    assert all((tree.rewards % 1).any() for tree in sets["rewards"])
    for trees in sets.values():
        dictionary = scrambled_code(len(trees[0]), 16, np.random.default_rng(0))
        assert constructed_steps(trees[:2], [dictionary] * 2).all()


def test_an_error_is_put_down_to_the_right_role():
    walk = Walk(Tree([0, 1, 1, 1], [0, 3, 2, 1]))  # 1 2 1 3 1 4 1, and then the dummy
    predicted = np.array([3, 1, 2, 1, 0, 1, 0])
    wrong = np.array([1, 1, 1, 0, 1, 0, 0], dtype=bool)  # at step 1 only the parent is
    assert walk.errors(predicted, wrong) == dict.fromkeys(
        ["visited", "route", "forward", "backtrack"], 1 / 7
    )
