from itertools import islice

import numpy as np

from innersearch.experiments.trees.draw import assignments


def test_training_trees_never_equal_a_test_tree():
    rng = np.random.default_rng(0)
    held_out = list(islice(assignments(2, 3, 1, [], rng), 4))
    drawn = {tuple(tree.rewards) for tree in islice(assignments(2, 3, 1, held_out, rng), 200)}
    taken = {tuple(tree.rewards) for tree in held_out}
    assert not drawn & taken
    assert len(drawn | taken) == 2**3
