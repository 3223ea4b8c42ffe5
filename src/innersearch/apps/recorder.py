"""A decoder that notes, for each step, the token that the model wrote and what each head read."""

from typing import Any

import numpy as np

from innersearch.models.context import KINDS, Context
from innersearch.models.model import Model
from innersearch.models.readings import READINGS, shares, standing_out
from innersearch.trees.tree import DUMMY

SOURCES_SHOWN = 3  # the most sources that are listed for a head
FAINTEST = 0.005  # the least attention with which a source is listed
LEAST_NAMED = 0.1  # the least attention with which a kind of token is named
Frame = dict[str, Any]


class Recorder:
    """A model's decoder that also keeps a frame of each step, for the page."""

    def __init__(self, model: Model, over_tree: bool = False):
        """Start a recording of a model.

        `over_tree` says that rewards compare over the whole tree. Without it they may be ranks
        among siblings, so no head is said to read the best open node.
        """
        self._problem = model.format
        self._dictionary = model.dictionary
        self._decoder = model.decoder()
        self._revising = model.revising_heads
        self._context = Context(self._problem, self._dictionary)
        self._applies = np.array([over_tree or each.pick != "best open" for each in READINGS])
        self.silenced = model.silenced_heads
        self.frames: list[Frame] = []
        if not self._problem.writes_the_root:
            self.frames.append({"token": {}, "heads": {}})  # for the first step, which is given

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        context = self._context
        step = context.read(tokens)
        last = len(context) - 1
        if self.frames and not self.frames[0]["token"]:
            self.frames[0]["token"] = self._registers(tokens[-1])

        # A head that revises earlier tokens has many queries. We show the current node's edge.
        current = context.nodes[last] if step.visit else context.parents[last]
        edge = context.edge_into.get(int(current), 0)
        output = self._decoder(tokens)
        heads = {
            name: self._summary(weights, edge if name in self._revising else last)
            for name, weights in self._decoder.attention(edge).items()
        }
        self.frames.append({"token": self._registers(output), "heads": heads})
        return output

    def _registers(self, token: np.ndarray) -> dict[str, Any]:
        """Return what a token holds in each register that the nearest legal token uses.

        For a scalar that is its value. For a symbol it is the nearest node, and the signs of the
        coordinates in hexadecimal.
        """
        problem = self._problem
        dictionary = self._dictionary
        legal = problem.encode(problem.decode(token, dictionary), dictionary)
        shown: dict[str, Any] = {}
        for name, register in problem.layout.registers.items():
            if name in problem.carried or not legal[register.place].any():
                continue
            values = token[register.place]
            if register.width == 1:
                shown[name] = round(float(values[0]), 3)
            elif register.width == dictionary.dimension:
                signs = np.packbits(values > 0).tobytes().hex()
                shown[name] = [dictionary.nearest(legal[register.place]), signs]
        return shown

    def _summary(self, weights: np.ndarray, query: int) -> dict[str, Any]:
        """Return a head's query, what it read in words, and its strongest sources.

        A token is given as its node and whether it is a state. A node's states count together.
        """
        context = self._context
        groups = 2 * context.nodes + context.is_state  # [token]; `divmod` splits them again below
        totals = np.bincount(groups, weights)  # [group]
        clear = np.flatnonzero(totals >= FAINTEST)
        strongest = clear[np.argsort(-totals[clear], kind="stable")[:SOURCES_SHOWN]].tolist()
        reading = self._reading(weights, query)
        return {
            "query": (int(context.nodes[query]), int(context.is_state[query])),
            "reads": reading or self._kinds_read(weights),
            "is_vague": not reading,  # the words then leave open which tokens it read
            "unlisted": round(float(weights.sum() - totals[strongest].sum()), 4),
            "sources": [(*divmod(group, 2), round(totals[group], 4)) for group in strongest],
        }

    def _reading(self, weights: np.ndarray, query: int) -> str:
        """Return in words the reading that stands out in a head's attention, or "" if none does."""
        context = self._context
        found = shares(context, query, weights[None])
        verdict = standing_out(found.attention * self._applies, found.even[None] * self._applies)
        # A lost model may name a node that has no place in the tree, and so no relatives.
        node = context.nodes[query]
        if verdict.reading and (node in context.edge_into or node in (DUMMY, context.nodes[0])):
            words = verdict.reading.words(query_is_edge=not context.is_state[query])
            return f"{words} ({verdict.attention:.0%})"
        return ""

    def _kinds_read(self, weights: np.ndarray) -> str:
        """Return in words the kinds of token that a head read."""
        by_kind = np.bincount(self._context.kinds(), weights, len(KINDS))
        mix = {f"{kind}s": share for kind, share in zip(KINDS, by_kind, strict=True)}
        mix["words that are no edge"] = 1 - weights.sum()  # only a language model has any
        named = [kind for kind in sorted(mix, key=mix.__getitem__) if mix[kind] >= LEAST_NAMED]
        return " and ".join(f"{kind} ({mix[kind]:.0%})" for kind in reversed(named))
