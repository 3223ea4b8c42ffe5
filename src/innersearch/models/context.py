"""The tokens of a prefix as parts of a tree. It reads the tokens alone, and no teacher."""

from typing import Any

import numpy as np

from innersearch.tokens.format import TokenFormat
from innersearch.tokens.kinds import EDGE, RELATIONS, STATE, UNVISITED, VISITED
from innersearch.transformer.kernels import Columns
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.tree import DUMMY

KINDS = [UNVISITED, VISITED, STATE]
OPEN = "state with an unvisited child"
DONE = "state with no unvisited child"
QUERIES = [UNVISITED, VISITED, OPEN, DONE]
QUERY_GROUPS = {EDGE: [UNVISITED, VISITED], STATE: [OPEN, DONE]} | {q: [q] for q in QUERIES}
NEVER = np.iinfo(int).max


class Context:
    """The edge or state that each token of a growing sequence stands for.

    A candidate of a generated tree counts as an edge.
    """

    def __init__(self, problem: TokenFormat, dictionary: Dictionary):
        self._problem = problem
        self._dictionary = dictionary
        self._columns = Columns(3, int)  # each token's parent, node, and whether it is a state
        self._rewards = Columns(1, float)
        self._parent_of: dict[int, int] = {}
        # For each node, the place in the sequence of its first state, and of the edge into it
        self._first_state = np.full(dictionary.nodes + 2, NEVER)
        self.edge_into: dict[int, int] = {}

    def __len__(self) -> int:
        return self._columns.filled.shape[1]

    def read(self, tokens: np.ndarray) -> Any:
        """Append the tokens of one call to a decoder, and return the last token's step.

        Any tokens before the last are the memory.
        """
        layout = self._problem.layout
        for edge in tokens[:-1]:
            parent = self._dictionary.nearest(layout["parent"].read(edge))
            child = self._dictionary.nearest(layout["child"].read(edge))
            self._add_edge(parent, child, reward=layout.reward.read(edge))
        step = self._problem.decode(tokens[-1], self._dictionary)
        if getattr(step, "child", None):
            self._add_edge(step.node, step.child, reward=step.reward)
        else:
            node = step.visit or DUMMY
            self._first_state[node] = min(self._first_state[node], len(self))
            self._add(self._parent_of.get(node, DUMMY), node, is_state=True, reward=0)
        return step

    def _add_edge(self, parent: int, child: int, *, reward: Any) -> None:
        self._parent_of[child] = parent
        self.edge_into[child] = len(self)
        self._add(parent, child, is_state=False, reward=reward)

    def _add(self, parent: int, node: int, is_state: bool, reward: float) -> None:
        self._columns.append(np.array([[parent], [node], [is_state]]), 1)
        self._rewards.append(reward, 1)

    @property
    def parents(self) -> np.ndarray:
        return self._columns.filled[0]

    @property
    def nodes(self) -> np.ndarray:
        """Each token's node: an edge's child, or the node that a state is at."""
        return self._columns.filled[1]

    @property
    def is_state(self) -> np.ndarray:
        return self._columns.filled[2] == 1

    @property
    def rewards(self) -> np.ndarray:
        return self._rewards.filled[0]

    def is_visited(self, nodes: np.ndarray) -> np.ndarray:
        """Return whether each of the nodes has a state in the sequence."""
        return self._first_state[nodes] < NEVER

    def kinds(self) -> np.ndarray:
        """Return each token's kind, as an index into `KINDS`."""
        is_visited = self.is_visited(self.nodes)
        of_edges = np.where(is_visited, KINDS.index(VISITED), KINDS.index(UNVISITED))
        return np.where(self.is_state, KINDS.index(STATE), of_edges)

    def relations(self, query: int) -> np.ndarray:
        """Return each token's relation to the token `query`, as an index into `RELATIONS`."""
        node = self.nodes[query]
        parent = self.parents[query]
        holds = {
            "own": self.nodes == node,
            "child": self.parents == node,
            "parent": self.nodes == parent,
            "sibling": self.parents == parent,
            "other": True,
        }
        return np.select([holds[name] for name in RELATIONS], range(len(RELATIONS)))

    def queries(self) -> np.ndarray:
        """Return each token's name in `QUERIES`. Under a mask, a token knows only earlier ones."""
        known_until = np.arange(len(self)) if self._problem.causal else len(self)
        edges = ~self.is_state
        entered = self._first_state[self.nodes]  # [token]: when its node was first visited
        last_child_entered = np.full_like(self._first_state, -1)  # [symbol]
        np.maximum.at(last_child_entered, self.parents[edges], entered[edges])
        of_edges = np.where(entered > known_until, UNVISITED, VISITED)
        of_states = np.where(last_child_entered[self.nodes] > known_until, OPEN, DONE)
        return np.where(edges, of_edges, of_states)

    def labels(self) -> list[str]:
        """Return a label for each token, such as "edge 1 → 2" or "step 3 at 2"."""
        steps = np.cumsum(self.is_state) - 1
        return [
            f"step {step} at {node}" if is_state else f"edge {parent} → {node}"
            for (parent, node, is_state), step in zip(self._columns.filled.T, steps, strict=True)
        ]
