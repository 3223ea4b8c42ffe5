"""What the page shows of a walk: each token emitted, and what each head attended to."""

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
        self._visits = 0
        # For each token read: its node, and the visit's number. An edge or a candidate has none.
        self._sources: list[tuple[int | None, int | None]] = []
        self.frames: list[dict[str, Any]] = [{"token": {}, "heads": {}}]

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        *memory, latest = tokens
        for place, edge in enumerate(memory):
            child = self._dictionary.nearest(self._problem.layout.child.read(edge))
            self._edge_into[child] = place
            self._sources.append((child, None))
        step = self._problem.decode(latest, self._dictionary)
        if not self._visits:
            self.frames[0]["token"] = self._registers(self._problem.encode(step, self._dictionary))
        if isinstance(step, Record) and step.child:
            self._sources.append((step.child, None))
        else:
            self._sources.append((step.visit, self._visits))
            self._visits += 1

        output = self._decoder(tokens)
        attention = self._decoder.attention(self._edge_into.get(step.visit, 0))
        heads = {name: self._strongest(weights) for name, weights in attention.items()}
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

    def _strongest(self, weights: np.ndarray) -> list[tuple[int | None, int | None, float]]:
        clear = np.flatnonzero(weights >= FAINTEST)
        best = clear[np.argsort(-weights[clear], kind="stable")[:SOURCES_SHOWN]]
        return [(*self._sources[int(source)], round(float(weights[source]), 3)) for source in best]
