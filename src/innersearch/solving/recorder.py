"""What the page shows of a walk: each token emitted, and what each head attended to."""

from array import array
from collections import defaultdict
from typing import Any

import numpy as np

from innersearch.problems.formats.format import TokenFormat
from innersearch.problems.formats.generated import Record
from innersearch.problems.rollout import WatchedDecoder
from innersearch.search.dictionaries import Dictionary

SOURCES_SHOWN, FAINTEST = 3, 0.005


class Recorder:
    """A decoder that keeps a frame for each step."""

    def __init__(self, problem: TokenFormat, dictionary: Dictionary, decoder: WatchedDecoder):
        self._problem, self._dictionary, self._decoder = problem, dictionary, decoder
        self._edge_into: dict[int | None, int] = {}
        self._visits: dict[int, list[int]] = defaultdict(list)  # each node's steps
        self._steps = 0
        # For each token read: twice its node, plus 1 for a visit and 0 for an edge or a candidate.
        self._groups = array("q")
        self.frames: list[dict[str, Any]] = [{"token": {}, "heads": {}}]

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        *memory, latest = tokens
        for place, edge in enumerate(memory):
            child = self._dictionary.nearest(self._problem.layout.child.read(edge))
            self._edge_into[child] = place
            self._groups.append(2 * child)
        step = self._problem.decode(latest, self._dictionary)
        if not self._steps:
            self.frames[0]["token"] = self._registers(self._problem.encode(step, self._dictionary))
        if isinstance(step, Record) and step.child:
            self._groups.append(2 * step.child)
        else:
            self._groups.append(2 * (step.visit or 0) + 1)
            self._visits[step.visit or 0].append(self._steps)
            self._steps += 1

        output = self._decoder(tokens)
        attention = self._decoder.attention(self._edge_into.get(step.visit, 0))
        heads = {name: self._summary(weights) for name, weights in attention.items()}
        self.frames.append({"token": self._registers(output), "heads": heads})
        return output

    def _registers(self, token: np.ndarray) -> dict[str, Any]:
        """Those that are not zero: a scalar's value, or the nearest symbol and the signs."""
        shown: dict[str, Any] = {}
        for name, register in self._problem.layout.registers.items():
            values = token[register.place]
            if np.abs(values).max() <= 1e-4:
                continue
            if register.width == 1:
                shown[name] = round(float(values[0]), 3)
            elif register.width == self._dictionary.dimension:
                signs = np.packbits(values > 0).tobytes().hex()
                shown[name] = [self._dictionary.nearest(values), signs]
        return shown

    def _summary(self, weights: np.ndarray) -> dict[str, Any]:
        """The strongest sources, with a node's visits taken together, and the share of edges."""
        totals = np.bincount(np.array(self._groups)[: len(weights)], weights)
        clear = np.flatnonzero(totals >= FAINTEST)
        sources = []
        for group in clear[np.argsort(-totals[clear], kind="stable")[:SOURCES_SHOWN]].tolist():
            node, is_visit = divmod(group, 2)
            visits = self._visits[node] if is_visit else []
            sources.append(
                (node, len(visits), visits[-1] if visits else 0, round(totals[group], 3))
            )
        return {"sources": sources, "on_edges": round(totals[::2].sum(), 3)}
