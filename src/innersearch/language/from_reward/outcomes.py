"""How far a model gets by itself, if it always takes its likeliest word. No teacher judges it."""

from typing import NamedTuple

import numpy as np
import torch

from innersearch.language.format import DIMENSION, MOST_NODES
from innersearch.language.from_reward.mazes import ILLEGAL, START, Mazes
from innersearch.language.network import LanguageNetwork
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.tree import DUMMY

SPARE_NAMES = 16  # among the candidates for a word, these belong to no node of the tree
NODES_IN_BATCH = 512


class Outcome(NamedTuple):
    """Means over some trees."""

    legal: float  # the share of states in which the move goes to a neighbour
    reached: float  # the share of nodes that the walk visits
    whole: float  # the share of walks that visit every node and end at the top
    earned: float  # the walk's return, as a multiple of the root's worth


@torch.no_grad()
def outcome_of(model: LanguageNetwork, mazes: Mazes, rng: np.random.Generator) -> Outcome:
    """Let the model walk each tree once, with names that are drawn from all of a Llama's."""
    weights = {name: torch.tensor(matrix) for name, matrix in model.final_weights().items()}
    code = torch.tensor(CodeDictionary(MOST_NODES, DIMENSION).vectors, dtype=torch.float32)
    trees, names = len(mazes.nodes), mazes.size + 1 + SPARE_NAMES
    chosen = torch.tensor(rng.random((trees, len(code))).argsort(axis=1)[:, :names])
    step = max(1, NODES_IN_BATCH // mazes.size)
    batches = [slice(start, start + step) for start in range(0, trees, step)]
    logits = [mazes.rows(batch).logits(weights, code[chosen[batch]]) for batch in batches]
    moves = torch.cat(logits).argmax(dim=2).numpy()  # [tree, state]

    walks = mazes.walks(1, names, lambda states: np.take_along_axis(moves, states, axis=1))
    following = np.take_along_axis(mazes.next_states(names), moves[..., None], axis=2)
    # A walk is at the top only at its start, since the return from the root ends it.
    is_in_tree = mazes.last_two_nodes()[:, :, 1] != DUMMY
    is_in_tree[:, START] = True
    roots_worth = mazes.earnings[mazes.parent_of == DUMMY]
    return Outcome(
        legal=float((following[..., 0] != ILLEGAL)[is_in_tree].mean()),
        reached=float((walks.is_new & (walks.names != DUMMY)).sum(axis=0).mean() / mazes.size),
        whole=float((walks.is_new.sum(axis=0) == mazes.size + 1).mean()),
        earned=float((walks.returns[0, :, 0] / roots_worth).mean()),
    )
