"""Trees in which a model walks by itself.

A move depends only on the walk's last two nodes. So a tree of n nodes has 2n + 1 *states*: the
start, the descent into each node, and the return from each node. One forward pass gives the model's
move in all of them, and any number of walks can then be read from that table.

A move goes to a neighbour of the current node. Any other ends the walk, and so does one to the top.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from innersearch.language.from_reward.worths import DISCOUNT, Worth, earnings
from innersearch.language.network import Text, forward
from innersearch.trees.tree import DUMMY, Tree

START = 0  # the state at `<go>`. State v is the descent into v, and n + v the return from v.
ILLEGAL = -1  # in place of a state


class Walks(NamedTuple):
    """Some walks in each tree. Every array is [move, tree, walk]."""

    states: np.ndarray  # before the move
    names: np.ndarray  # that the move wrote
    is_made: np.ndarray  # False once the walk has ended
    is_new: np.ndarray  # whether the move is legal, and the first to its node or to the top
    returns: np.ndarray  # the discounted sum of what this move and all later ones earn


class Mazes(NamedTuple):
    """Trees of one size, whose nodes are 1 to that size. Name 0 is the top."""

    parents: np.ndarray  # [tree, edge]
    nodes: np.ndarray  # [tree, edge]
    levels: np.ndarray  # [tree, edge]
    parent_of: np.ndarray  # [tree, name], with ILLEGAL for the top
    earnings: np.ndarray  # [tree, name]

    @classmethod
    def of(cls, trees: list[Tree], worth: Worth) -> "Mazes":
        """Return these trees as arrays, with the worths that the function gives."""
        parents = np.array([tree.parents for tree in trees])
        nodes = np.array([tree.nodes for tree in trees])
        levels = np.array([tree.rewards for tree in trees], dtype=int)
        parent_of = np.full((len(trees), nodes.shape[1] + 1), ILLEGAL)
        np.put_along_axis(parent_of, nodes, parents, axis=1)
        worths = np.array([earnings(worth, tree) for tree in trees])
        return cls(parents, nodes, levels, parent_of, worths)

    @property
    def size(self) -> int:
        """The number of nodes in each tree."""
        return self.nodes.shape[1]

    def rows(self, chosen: np.ndarray | slice) -> "Mazes":
        """Return the trees at these places."""
        return Mazes(*(column[chosen] for column in self))

    def last_two_nodes(self) -> np.ndarray:
        """Return [tree, state, previous or current]."""
        parents = self.parent_of[:, 1:]
        nodes = np.broadcast_to(np.arange(1, self.size + 1), parents.shape)
        top = np.full((len(parents), 1), DUMMY)
        return np.stack([np.hstack([top, parents, nodes]), np.hstack([top, nodes, parents])], -1)

    def next_states(self, names: int) -> np.ndarray:
        """Return [tree, state, name]: where writing each of the first so many names leads."""
        current = self.last_two_nodes()[:, :, 1:]
        spare = names - self.parent_of.shape[1]  # these names belong to no node
        parent_of = np.pad(self.parent_of, ((0, 0), (0, spare)), constant_values=ILLEGAL)
        is_descent = parent_of[:, None] == current
        is_return = np.arange(names) == np.take_along_axis(parent_of[..., None], current, axis=1)
        returns = np.where(is_return, self.size + current, ILLEGAL)
        return np.where(is_descent, np.arange(names), returns)

    def logits(self, weights: dict[str, Tensor], symbols: Tensor, noise: float = 0) -> Tensor:
        """Return the model's logits, [tree, state, name]. `symbols` is [tree, name, d]."""
        tree = torch.arange(len(symbols))[:, None, None]
        steps = symbols[tree, torch.tensor(self.last_two_nodes())]
        text = Text(
            edges=symbols[tree, torch.tensor(np.stack([self.parents, self.nodes], axis=-1))],
            levels=torch.tensor(self.levels, device=symbols.device),
            steps=steps,
            top=symbols[:, DUMMY],
            blanks=symbols.new_ones(steps.shape[1]),
        )
        return forward(weights, text, noise) @ symbols.mT

    def walks(self, count: int, names: int, choose: Callable[[np.ndarray], np.ndarray]) -> Walks:
        """Take `count` walks in each tree. `choose` gives a name for each state of [tree, walk].

        A walk is stopped after 2n moves, which are enough to visit every node and end.
        """
        next_states = self.next_states(names)
        tree, walk = np.arange(len(next_states))[:, None], np.arange(count)
        is_visited = np.zeros((len(tree), count, names), dtype=bool)
        states = np.full((len(tree), count), START)
        goes_on = np.ones(states.shape, dtype=bool)
        moves: list[tuple[np.ndarray, ...]] = []
        while goes_on.any() and len(moves) < 2 * self.size:
            written = choose(states)
            following = next_states[tree, states, written]
            is_legal = goes_on & (following != ILLEGAL)
            moves.append((states, written, goes_on, is_legal & ~is_visited[tree, walk, written]))
            is_visited[tree, walk, written] = True
            goes_on = is_legal & (written != DUMMY)
            states = np.where(goes_on, following, START)
        all_states, all_names, is_made, is_new = map(np.array, zip(*moves, strict=True))
        returns = self.earnings[tree, np.where(is_new, all_names, DUMMY)] * is_new
        for move in reversed(range(len(moves) - 1)):
            returns[move] += DISCOUNT * returns[move + 1]
        return Walks(all_states, all_names, is_made, is_new, returns)
