import numpy as np
import pytest
import torch
from support import chain, dictionary_for, recursive_search, star

from innersearch import Tree
from innersearch.tokens.explicit import DfsFormat, GreedyFormat
from innersearch.tokens.generated import GeneratedFormat
from innersearch.training.trajectories import Trajectories
from innersearch.trees.front_ends import synthetic

TREES = [chain(5), star(5), Tree([0, 1, 1, 2, 2], [0, 1e30, -1e-30, 1, 1 + 1e-9])]
SIZES = {"nodes": 5, "dimension": 32}


def walks_of(name, stop=False):
    problem = {
        "greedy": GreedyFormat(**SIZES),
        "dfs": DfsFormat(**SIZES),
        "implicit": GeneratedFormat(**SIZES, branching=4),
    }[name]
    rng = np.random.default_rng(0)
    instances = [synthetic(tree, 32, 2, rng) for tree in TREES] if name == "implicit" else TREES
    return Trajectories(problem, instances, dictionary_for(5), stop)


@pytest.mark.parametrize("name", ["greedy", "dfs", "implicit"])
def test_the_targets_are_a_plain_search_whatever_the_rewards(name):
    walks = walks_of(name)
    for tree, steps, decoded in zip(TREES, walks.steps, walks.decode(walks.targets), strict=True):
        visits = [step.visit for step in decoded[: len(steps)] if step.visit]
        assert [tree.root, *visits] == recursive_search(tree, greedy=name == "greedy")
    assert walks.targets.shape[1] == walks.tokens.shape[1] - walks.first + 1
    assert walks.correct(walks.targets).all()


def test_padding_is_not_scored():
    walks = walks_of("greedy")
    assert (~walks.correct(-walks.targets)).sum(axis=1).tolist() == [4, 1, 2]


@pytest.mark.parametrize(("last_node", "stops"), [(0, True), (1, False)])
def test_the_stop_is_a_move_to_the_dummy(last_node, stops):
    walks = walks_of("dfs", stop=True)
    last = walks.problem.layout.tokens(3, 1, current=dictionary_for(5)[last_node])
    predicted = torch.cat([walks.targets, torch.tensor(last, dtype=torch.float32)], dim=1)
    assert walks.correct(predicted).all(axis=1).tolist() == [stops] * 3
