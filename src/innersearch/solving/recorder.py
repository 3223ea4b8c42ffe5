"""What the page shows of a walk: each token emitted, and what each head attended to."""

from typing import Any

import numpy as np

from innersearch.problems.rollout import Rollout
from innersearch.search.tree_files.named import NamedTree
from innersearch.solving.setups import Setup

MAX_PAGE_NODES = 25_000
SOURCES_SHOWN, FAINTEST = 3, 0.005


class Recorder:
    """A decoder that keeps notes."""

    def __init__(self, setup: Setup):
        self._setup, self._decoder = setup, setup.decoder()
        self._edges: list[int] = []  # the node that each token of the memory leads into
        self._frames: list[dict[str, Any]] = []

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        problem, dictionary = self._setup.problem, self._setup.dictionary
        if not self._frames:
            self._edges = [dictionary.nearest(problem.layout.child.read(t)) for t in tokens[:-1]]
            self._places = {node: place for place, node in enumerate(self._edges)}
            self._frames.append({"token": self._registers(tokens[-1]), "heads": {}})
        output = self._decoder(tokens)
        edge = self._places.get(problem.decode(tokens[-1], dictionary).visit, 0)
        heads = {name: _strongest(w) for name, w in self._decoder.attention(edge).items()}
        self._frames.append({"token": self._registers(output), "heads": heads})
        return output

    def page(self, named: NamedTree, run: Rollout, title: str) -> dict[str, Any]:
        tree = self._setup.tree
        nodes = [
            {
                "name": str(edge.child),
                "label": edge.label,
                "reward": "" if edge.reward is None else str(edge.reward),
                "parent": tree.parent(node),
                "children": list(tree.children(node)),
            }
            for node, edge in enumerate(named.edges, 1)
        ]
        frames = self._frames or [{"token": {}, "heads": {}}]
        return {
            "title": title,
            "model": self._setup.description,
            "nodes": [None, *nodes],
            "memory": self._edges,
            "steps": [
                frame | {"node": step.visit}
                for frame, step in zip(frames, run.steps, strict=True)
                if step.visit
            ],
            "firstWrong": run.first_wrong and run.first_wrong.number,
        }

    def _registers(self, token: np.ndarray) -> dict[str, Any]:
        """Those that are not zero: a scalar's value, or the nearest symbol and the signs."""
        shown: dict[str, Any] = {}
        for name, register in self._setup.problem.layout.registers.items():
            values = token[register.place]
            if np.abs(values).max() <= 1e-4:
                continue
            if register.width == 1:
                shown[name] = round(float(values[0]), 3)
            elif register.width == self._setup.dictionary.dimension:
                shown[name] = [
                    self._setup.dictionary.nearest(values),
                    np.packbits(values > 0).tobytes().hex(),
                ]
        return shown


def _strongest(weights: np.ndarray) -> list[tuple[int, float]]:
    clear = np.flatnonzero(weights >= FAINTEST)
    best = clear[np.argsort(-weights[clear], kind="stable")[:SOURCES_SHOWN]]
    return [(int(source), round(float(weights[source]), 3)) for source in best]
