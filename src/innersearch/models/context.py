"""The tokens of a prefix as parts of a tree. It reads the tokens alone, and no teacher."""

from typing import Any

import numpy as np

from innersearch.tokens.format import TokenFormat
from innersearch.tokens.kinds import EDGE, RELATIONS, STATE, UNVISITED, VISITED
from innersearch.transformer.kernels import Columns
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.tree import DUMMY

KINDS = [UNVISITED, VISITED, STATE]
OPEN, DONE = "state with an unvisited child", "state with no unvisited child"
QUERIES = [UNVISITED, VISITED, OPEN, DONE]
QUERY_GROUPS = {EDGE: [UNVISITED, VISITED], STATE: [OPEN, DONE]} | {q: [q] for q in QUERIES}
NEVER = np.iinfo(int).max


class Context:
    """A growing sequence. A candidate of a generated tree counts as an edge."""

    def __init__(self, problem: TokenFormat, dictionary: Dictionary):
        self._problem, self._dictionary = problem, dictionary
        self._columns, self._rewards = Columns(3, int), Columns(1, float)
        self._parent_of: dict[int, int] = {}
        self._first_state = np.full(dictionary.nodes + 2, NEVER)  # its place, for each symbol
        self.edge_into: dict[int, int] = {}  # its place

    def __len__(self) -> int:
        return self._columns.filled.shape[1]

    def read(self, tokens: np.ndarray) -> Any:
        """What a decoder is given: the memory, if it is new, and one token. Returns its step."""
        layout, nearest = self._problem.layout, self._dictionary.nearest
        for edge in tokens[:-1]:
            ends = (nearest(layout[end].read(edge)) for end in ("parent", "child"))
            self._add_edge(*ends, reward=layout.reward.read(edge))
        step = self._problem.decode(tokens[-1], self._dictionary)
        if getattr(step, "child", None):
            self._add_edge(step.node, step.child, reward=step.reward)
        else:
            node = step.visit or DUMMY
            self._first_state[node] = min(self._first_state[node], len(self))
            self._add(self._parent_of.get(node, DUMMY), node, is_state=True, reward=0)
        return step

    def _add_edge(self, parent: int, child: int, *, reward: Any) -> None:
        self._parent_of[child], self.edge_into[child] = parent, len(self)
        self._add(parent, child, is_state=False, reward=reward)

    def _add(self, parent: int, node: int, is_state: bool, reward: float) -> None:
        self._columns.append(np.array([[parent], [node], [is_state]]), 1)
        self._rewards.append(reward, 1)

    @property
    def parents(self) -> np.ndarray:
        return self._columns.filled[0]

    @property
    def nodes(self) -> np.ndarray:
        """An edge's child, or a state's node."""
        return self._columns.filled[1]

    @property
    def is_state(self) -> np.ndarray:
        return self._columns.filled[2] == 1

    @property
    def rewards(self) -> np.ndarray:
        return self._rewards.filled[0]

    def is_visited(self, nodes: np.ndarray) -> np.ndarray:
        return self._first_state[nodes] < NEVER

    def kinds(self) -> np.ndarray:
        """Each token's place in `KINDS`."""
        return np.where(self.is_state, KINDS.index(STATE), self.is_visited(self.nodes))

    def relations(self, query: int) -> np.ndarray:
        """Each token's place in `RELATIONS`, as seen from that token."""
        node, parent = self.nodes[query], self.parents[query]
        holds = {
            "own": self.nodes == node,
            "child": self.parents == node,
            "parent": self.nodes == parent,
            "sibling": self.parents == parent,
            "other": True,
        }
        return np.select([holds[name] for name in RELATIONS], range(len(RELATIONS)))

    def queries(self) -> np.ndarray:
        """Each token's name in `QUERIES`. Under a mask, a token knows only of earlier ones."""
        known_until = np.arange(len(self)) if self._problem.causal else len(self)
        edges = ~self.is_state
        last_child_entered = np.full_like(self._first_state, -1)
        np.maximum.at(last_child_entered, self.parents[edges], self._first_state[self.nodes[edges]])
        of_edges = np.where(self._first_state[self.nodes] > known_until, UNVISITED, VISITED)
        of_states = np.where(last_child_entered[self.nodes] > known_until, OPEN, DONE)
        return np.where(edges, of_edges, of_states)

    def labels(self) -> list[str]:
        steps = np.cumsum(self.is_state) - 1
        return [
            f"step {step} at {node}" if is_state else f"edge {parent} → {node}"
            for (parent, node, is_state), step in zip(self._columns.filled.T, steps, strict=True)
        ]
