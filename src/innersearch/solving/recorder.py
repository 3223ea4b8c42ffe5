"""What the page shows of a walk: each token emitted, and what each head attended to."""

from collections import defaultdict
from typing import Any

import numpy as np

from innersearch.problems.controller.walker import Walker
from innersearch.problems.inspection.context import KINDS, Context
from innersearch.problems.inspection.readings import Verdict, shares, standing_out

SOURCES_SHOWN, FAINTEST = 3, 0.005


class Recorder:
    """A decoder that keeps a frame for each step."""

    def __init__(self, walker: Walker):
        self._problem, self._dictionary = walker.format, walker.dictionary
        self._decoder = walker.decoder()
        # The page shows such a head's attention for the edge into the current node.
        self.edge_heads = walker.revising_heads
        self._context = Context(self._problem, self._dictionary)
        self._visits: dict[int, list[int]] = defaultdict(list)  # each node's steps
        self._steps = 0
        self.frames: list[dict[str, Any]] = [{"token": {}, "heads": {}}]

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        context = self._context
        step, last = context.read(tokens), len(context) - 1
        if not self._steps:
            self.frames[0]["token"] = self._registers(self._problem.encode(step, self._dictionary))
        if context.is_state[last]:
            self._visits[step.visit or 0].append(self._steps)
            self._steps += 1

        output, edge = self._decoder(tokens), context.edge_into.get(step.visit, 0)
        attention, heads = self._decoder.attention(edge), {}
        for query, on_edge in ((edge, True), (last, False)):
            names = [name for name in attention if (name in self.edge_heads) == on_edge]
            if names:
                found = shares(context, query, np.stack([attention[name] for name in names]))
                for name, row in zip(names, found.attention, strict=True):
                    verdict = standing_out(row[None], found.even[None])
                    heads[name] = self._summary(attention[name], verdict, on_edge)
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

    def _summary(self, weights: np.ndarray, verdict: Verdict, on_edge: bool) -> dict[str, Any]:
        """What it read, by kind and by its strongest sources. A node's visits count together."""
        totals = np.bincount(2 * self._context.nodes + self._context.is_state, weights)
        clear = np.flatnonzero(totals >= FAINTEST)
        sources = []
        for group in clear[np.argsort(-totals[clear], kind="stable")[:SOURCES_SHOWN]].tolist():
            node, is_visit = divmod(group, 2)
            visits = self._visits[node] if is_visit else []
            sources.append(
                (node, len(visits), visits[-1] if visits else 0, round(totals[group], 3))
            )
        if verdict.reading:
            reads = f"{verdict.reading.words(on_edge)} ({verdict.attention:.0%})"
        else:
            by_kind = np.bincount(self._context.kinds(), weights, len(KINDS))
            mix = sorted(zip(by_kind, KINDS, strict=True), reverse=True)
            reads = " and ".join(f"{kind}s ({share:.0%})" for share, kind in mix if share >= 0.1)
        return {"reads": reads, "sources": sources}
