"""What the compiled Llama computes, over named registers: the front layers, then the policy.

A token that is neither an edge nor a state becomes a *blank*: an edge between no nodes. The
policy's heads pass over it as over any edge that lies elsewhere, so its weights need no change.
"""

from dataclasses import replace

import numpy as np

from innersearch.constructions.causal import CausalDfs
from innersearch.controller.controller import Controller
from innersearch.language.llama import blocks
from innersearch.language.llama.blocks import Layer, mlp_for
from innersearch.language.llama.front import DIMENSION, AnyHead, Front
from innersearch.language.words import Language
from innersearch.transformer import gates
from innersearch.transformer.heads import Head, match
from innersearch.transformer.weights import HeadWeights

PARENT_TAIL = 1e-6  # nothing rounds the parent before the policy reads it
# For each precision, a number of bits b such that it holds 1 + 2^-b and no lower precision does.
# bfloat16 has 7 bits after the point, and float16 has 10.
PROBE_BITS = {"float32": 12, "float16": 9, "bfloat16": 0}


class Program:
    """The constructed model's embeddings and layers, ready to be compiled."""

    norm_gain = 1024.0  # a larger one would cost float16 its precision
    logit_scale = 64

    def __init__(self, language: Language):
        self.language = language
        self.middle_level = (language.levels - 1) / 2
        # Any token may be an edge, and the temperatures must allow for that many.
        self.policy = CausalDfs(
            nodes=language.context,
            dimension=DIMENSION,
            reward_bound=self.middle_level,
            reward_gap=1,
        )
        self.precisions = tuple(language.precisions)
        lowest_precision = self.precisions[-1]
        self.front = Front(language, self.policy.layout.widths, PROBE_BITS[lowest_precision])
        self.layout = self.front.layout
        self.dictionary = self.front.dictionary
        # The logits are read from these: the names', that of `<error>`, and that of the end.
        self.next_node = self.layout.current
        self.refusal = 8 * self.front.alarm
        self.ending = 512 * self.layout.is_error

    @property
    def head_size(self) -> int:
        heads = [layer.heads.values() for layer in self.layers()]
        return blocks.head_size(heads, self.language.context)

    def controller(self) -> Controller:
        """Return the search layers alone, as a controller that runs in our own engine."""
        named_nodes = replace(self.policy, nodes=self.language.nodes)
        return Controller(named_nodes, self.dictionary, self.policy.weights(), np.float32)

    def embeddings(self) -> dict[str, np.ndarray]:
        """Return each word's embedding. A reward's also holds its level less the middle one."""
        words = self.front.embeddings()
        for word, level in self.language.rewards.items():
            words[word] = words[word] + self.layout.tokens(reward=level - self.middle_level)
        return words

    def layers(self) -> list[Layer]:
        """Return the two front layers, and then the policy's."""
        x = self.layout
        front = self.front
        weights = self.policy.weights()
        writes = front.word_writes()
        writes[x.is_state] = front.when(x.one, front.is_step)
        writes[x.is_memory] = gates.copy(x.one) - writes[x.is_state]
        heads: list[dict[str, AnyHead]] = [
            front.word_heads(),
            {"parent_of": self._parent_of(), **front.edge_heads()},
        ]
        for layer in weights.layers:
            heads.append({**layer})
        heads[2]["faults"] = front.gathering_head()
        mlps = [mlp_for(gates.feed_forward(writes), x, replaced=2 * DIMENSION)]
        # The policy's FFNs replace its registers. Only the logits follow the last one.
        mlps += [mlp_for(ffn, x, replaced=self.policy.layout.width) for ffn in weights.ffns]
        mlps[-1] = mlps[-1].writing_to(self.next_node)
        return list(map(Layer, heads, mlps))

    def _parent_of(self) -> HeadWeights:
        """Return the head with which a state reads its parent from the edge into its node.

        That edge scores 1, and any other at most ε. Blanks score halfway between, so that an edge,
        or `<go>`, reads their parent of zeros.
        """
        x = self.layout
        eps = self.policy.coherence
        is_blank = x.is_memory - self.front.word.reward
        head = Head(
            score=match(x.child, x.current) + match((1 + eps) / 2 * is_blank, x.one),
            writes={x.parent: x.parent},
            margin=(1 - eps) / 2,
        )
        return head.weights(head.temperature_for_tail(PARENT_TAIL, self.language.context))
