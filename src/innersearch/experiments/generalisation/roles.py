"""Each learned head beside the construction's roles: where it attends, and what its loss breaks."""

from itertools import product

import numpy as np
import pandas as pd
import torch

from innersearch.controller.opening import open_trained
from innersearch.evaluation.roles import FAILURES, failure
from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.networks.general import GeneralNetwork
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.tokens.explicit import DfsFormat
from innersearch.training.loop import prepare
from innersearch.training.trajectories import Trajectories
from innersearch.trees.codes import scrambled_code
from innersearch.trees.shapes import mixed_trees
from innersearch.trees.teachers import dfs_walk
from innersearch.trees.tree import DUMMY, Tree

NODES, MAX_TREES = 32, 100


class Walk:
    """The teacher's. Arrays are by step, and matrices [step, source]."""

    def __init__(self, tree: Tree):
        self.tree = tree
        self.at = np.array(list(dfs_walk(tree.root, tree.children)))
        self.parent = np.array([tree.parent(node) for node in self.at])
        self.following = np.r_[self.at[1:], DUMMY]
        self.returns = self.following == self.parent
        self.names = np.r_[tree.nodes, self.at]
        self.is_edge = np.arange(len(self.names)) < len(tree)
        earlier = np.arange(len(self.names)) - len(tree) <= np.arange(len(self.at))[:, None]
        self.children = (np.r_[tree.parents, self.parent] == self.at[:, None]) & earlier
        self.visited = self.children & ~self.is_edge
        siblings = tree.parents == tree.parents[:, None]
        self.next_sibling = siblings & (tree.rewards == tree.rewards[:, None] - 1)  # [edge, edge]

    def attention(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        """From [..., query, source], the mass on each kind of source, where a query needs it."""
        edges = len(self.next_sibling)
        among_edges, weights = weights[..., :edges, :edges], weights[..., edges:, :]
        on_next = among_edges[..., self.next_sibling]

        def mass(sources: np.ndarray, steps: np.ndarray) -> np.ndarray:
            return (weights * sources).sum(axis=-1)[..., steps].mean(axis=-1)

        def named(nodes: np.ndarray) -> np.ndarray:
            return self.names == nodes[:, None]

        resumed, child_edges = self.visited.any(axis=1), self.children & self.is_edge
        return {
            "next sibling": on_next.sum(axis=-1) / max(on_next.shape[-1], 1),
            "own edge": mass(named(self.at) & self.is_edge, self.parent != DUMMY),
            "visited": mass(self.visited, resumed),
            "last visited": mass(self.visited & named(np.roll(self.at, 1)), resumed),
            "forward": mass(named(self.following) & self.is_edge, ~self.returns),
            "backtrack": mass(named(self.parent), self.returns & (self.parent != DUMMY)),
            "route": np.abs(mass(child_edges, ~self.returns) - mass(child_edges, self.returns)),
        }

    def errors(self, node: np.ndarray, wrong: np.ndarray) -> dict[str, float]:
        """The share of steps that fail in each role."""
        walk = self.at.tolist()
        failed = [
            failure(self.tree, walk[: i + 1], node[i], self.following[i])
            for i in wrong.nonzero()[0]
        ]
        return {role: failed.count(role) / len(walk) for role in FAILURES}


@torch.no_grad()
def roles(model: GeneralNetwork, seed: int, trees: int, max_children: int) -> pd.DataFrame:
    rng = stream(seed, "generalisation", "roles")
    drawn = mixed_trees(trees, NODES, max_children, rng)
    dictionaries = [scrambled_code(NODES, model.dimension, rng) for _ in drawn]
    problem = DfsFormat(nodes=NODES, dimension=model.dimension)
    forced = Trajectories(problem, drawn, dictionaries, stop=True)
    walks, rows = [Walk(tree) for tree in drawn], []
    weights = model.attention(forced.tokens, forced.first).numpy()
    masses = [walk.attention(each) for walk, each in zip(walks, weights, strict=True)]
    for layer, head in product(range(model.config.layers), range(model.config.heads)):
        predicted = forced.predict(model.without(layer, head))
        nodes = np.array([[step.node for step in steps] for steps in forced.decode(predicted)])
        errors = map(Walk.errors, walks, nodes, ~forced.correct(predicted))
        attended = ({role: mass[layer, head] for role, mass in each.items()} for each in masses)
        for evidence, by_tree in (("ablation", errors), ("attention", attended)):
            means = pd.DataFrame(by_tree).mean().astype(float).round(4)
            rows += [(evidence, layer, head, role, value) for role, value in means.items()]
    columns = ["evidence", "layer", "head", "role", "value"]
    return pd.DataFrame(rows, columns=columns).sort_values(columns[:4])


def roles_table(seed: int, settings: Settings, inputs: WeightsFile, outputs: TableFile) -> None:
    prepare("cpu")
    model = open_trained(inputs.weights).model
    assert isinstance(model, GeneralNetwork)
    trees = min(settings.generalisation.trees, MAX_TREES)
    write_table(outputs.table, roles(model, seed, trees, settings.generalisation.max_children))
