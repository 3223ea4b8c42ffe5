"""What the Llama computes, over named registers: two layers that read text, then the policy.

The front layers turn a reward into its triple's edge, and `<go>` and each later name into a state.
Every other token becomes a *blank*: an edge between no nodes. The policy's heads pass over a blank
as over any edge that lies elsewhere in the tree, so the policy's weights need no change.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from innersearch.constructions.causal import CausalDfs
from innersearch.controller.controller import Controller
from innersearch.llama.words import GO, TOP, Language
from innersearch.transformer import gates
from innersearch.transformer.heads import Head, match
from innersearch.transformer.registers import Layout
from innersearch.transformer.weights import FeedForward, HeadWeights
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.tree import DUMMY

DIMENSION = 64
ROW_MULTIPLE = 32  # llama.cpp's kernels work on rows of such lengths
PARENT_TAIL = 1e-6  # nothing rounds the parent before the policy reads it
FRONT_FLAGS = ["one", "is_name", "is_go", "is_boundary", "state_votes", "is_blank"]


class LookBack(NamedTuple):
    """A head that reads the token so many places earlier."""

    places: int
    value: sparse.csr_array


class Layer(NamedTuple):
    heads: dict[str, HeadWeights | LookBack]
    ffn: FeedForward  # it replaces the policy's registers, and adds to the others


class Program:
    def __init__(self, language: Language):
        self.language = language
        self.dictionary = CodeDictionary(language.nodes, DIMENSION)
        self.middle_level = (language.levels - 1) / 2
        # Any token may be an edge, and the temperatures must allow for that many.
        self.policy = CausalDfs(
            nodes=language.context,
            dimension=DIMENSION,
            reward_bound=self.middle_level,
            reward_gap=1,
        )

    @cached_property
    def layout(self) -> Layout:
        widths = self.policy.layout.widths | {"symbol": DIMENSION} | dict.fromkeys(FRONT_FLAGS, 1)
        return Layout(**widths, unused=ROW_MULTIPLE - sum(widths.values()) % ROW_MULTIPLE)

    def controller(self) -> Controller:
        """The search layers alone, in our own engine."""
        named_nodes = replace(self.policy, nodes=self.language.nodes)
        return Controller(named_nodes, self.dictionary, self.policy.weights(), np.float32)

    def embeddings(self) -> dict[str, np.ndarray]:
        """Of each word. The register `one` is added for every token of the vocabulary."""
        token, symbols = self.layout.tokens, self.dictionary.vectors
        words = {
            TOP: token(symbol=symbols[DUMMY], is_boundary=1),
            GO: token(symbol=symbols[DUMMY], is_go=1),  # the state above the root
        }
        for node, name in enumerate(self.language.names, 1):
            words[name] = token(symbol=symbols[node], is_name=1)
        for word, level in self.language.rewards.items():
            words[word] = token(reward=level - self.middle_level, is_memory=1, is_boundary=1)
        return words

    def layers(self) -> list[Layer]:
        weights = self.policy.weights()
        first_ffn, *ffns = weights.ffns
        search = [Layer(dict(heads), ffn) for heads, ffn in zip(weights.layers, ffns, strict=True)]
        return [self._read_triples(), Layer({"parent_of": self._parent_of()}, first_ffn), *search]

    def _read_triples(self) -> Layer:
        """The votes sum to 1 on a state, and to 0 or less on any other token.

        A name in the prompt has a boundary, which is a reward or `<top>`, one or two places before
        it. So have `<go>` and the name after it, and `<go>` gives both an extra vote.
        """
        x = self.layout
        heads: dict[str, HeadWeights | LookBack] = {
            "one_back": LookBack(
                1, match(x.child, x.symbol) + match(x.state_votes, x.is_go - x.is_boundary)
            ),
            "two_back": LookBack(
                2, match(x.parent, x.symbol) - match(x.state_votes, x.is_boundary)
            ),
        }
        votes = x.is_name + 2 * x.is_go + x.state_votes
        on_edges, is_state = gates.switch_on(x.is_memory, x.one), gates.relu(votes)
        writes = gates.keep(x.reward) | {
            x.parent: gates.gate_symbol(x.parent, on_edges),
            x.child: gates.gate_symbol(x.child, on_edges),
            x.current: gates.gate_symbol(x.symbol, gates.switch_on(votes, x.one)),
            x.is_state: is_state,
            x.is_memory: gates.copy(x.one) - is_state,
            x.is_blank: gates.copy(x.one - x.is_memory) - is_state,
        }
        return Layer(heads, gates.feed_forward(writes))

    def _parent_of(self) -> HeadWeights:
        """The edge into a state's node scores 1, and any other at most ε.

        Blanks score halfway between, so that an edge, or `<go>`, reads their parent of zeros.
        """
        x, eps = self.layout, self.policy.coherence
        head = Head(
            score=match(x.child, x.current) + match((1 + eps) / 2 * x.is_blank, x.one),
            writes={x.parent: x.parent},
            margin=(1 - eps) / 2,
        )
        return head.weights(head.temperature_for_tail(PARENT_TAIL, self.language.context))
