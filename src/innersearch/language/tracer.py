"""A decoder that traces a language model's whole text, and the kinds of step in that text."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product

import numpy as np
import torch

from innersearch.language.format import TextFormat
from innersearch.language.network import LanguageNetwork, as_tokens, text_of
from innersearch.language.trace import LanguageTrace
from innersearch.models.context import Context
from innersearch.transformer.trace import Overwrite
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.tree import DUMMY

START = "<go>"
DOWN = "down"
UP = "up"
JUMP = "a jump"
END = "the end"
LAST_MOVES = [f"after {move}" for move in (START, DOWN, UP, JUMP)]
NEXT_MOVES = [f"before {move}" for move in (DOWN, UP, JUMP, END)]
# A kind of query is a step's last move with its next one.
QUERIES = [", ".join(moves) for moves in product(LAST_MOVES, NEXT_MOVES)]

Ablations = Sequence[tuple[str, str]]  # each a head, and the kind of query for which it is silent


def query_kinds(parent_of: Mapping[int, int], nodes: list[int], following: list[int]) -> list[str]:
    """Name each step, given its node and the node that follows it. The first step is `<go>`."""

    def move(node: int, to: int) -> str:
        if to == DUMMY:
            return END
        if parent_of.get(to) == node:
            return DOWN
        return UP if parent_of.get(node) == to else JUMP

    last_moves = [START, *(move(node, to) for node, to in pairwise(nodes))]
    next_moves = [move(node, to) for node, to in zip(nodes, following, strict=True)]
    return [f"after {a}, before {b}" for a, b in zip(last_moves, next_moves, strict=True)]


class LanguageTracer:
    """A decoder that runs the whole text at each step, so that any part of it can be changed."""

    def __init__(
        self,
        network: LanguageNetwork,
        tokens: TextFormat,
        dictionary: Dictionary,
        ablations: Ablations = (),
        overwrite: Overwrite | None = None,
    ):
        self._network = network
        self._dictionary = dictionary
        self._ablations = ablations
        self._overwrite = overwrite
        self._tokens: list[np.ndarray] = []
        self.context = Context(tokens, dictionary)

    def append(self, tokens: np.ndarray) -> None:
        """Add the prompt with `<go>`, or else one more step."""
        self._tokens.append(tokens)
        self.context.read(tokens)

    def trace(self, also_silenced: str | None = None) -> LanguageTrace:
        """Run the text so far. One further head may be silenced in every step."""
        silenced: dict[str, np.ndarray] = {}
        # The intact model's own choice gives a step's next move, so that no teacher plays a part.
        kinds = self.kinds(self.choices(self._trace({}))) if self._ablations else []
        for head, on in self._ablations:
            mask = np.array([on in (kind, *kind.split(", ")) for kind in kinds])
            silenced[head] = silenced.get(head, False) | mask
        if also_silenced:
            silenced[also_silenced] = np.ones(len(self._tokens), dtype=bool)
        return self._trace(silenced)

    def choices(self, trace: LanguageTrace) -> list[int]:
        """Return the node that each step writes. The dictionary's last symbol has no word."""
        logits = trace.register("written", "ffn2") @ self._dictionary.vectors[:-1].T
        return logits.argmax(axis=1).tolist()

    def kinds(self, following: list[int]) -> list[str]:
        """Return each step's kind of query, if these are the nodes that follow the steps."""
        context = self.context
        is_edge = ~context.is_state
        parent_of = dict(zip(context.nodes[is_edge], context.parents[is_edge], strict=True))
        return query_kinds(parent_of, context.nodes[context.is_state].tolist(), following)

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        self.append(tokens)
        self._latest = self.trace()
        return as_tokens(torch.from_numpy(self._latest.register("written", "ffn2")[-1])).numpy()

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        """Return each head's attention in the last step, as `TextDecoder` does."""
        on_edges = {head: self._latest.attention(head)[-1, :-1] for head in self._network.heads}
        return {head: np.pad(row, (0, len(self._tokens))) for head, row in on_edges.items()}

    def _trace(self, silenced: Mapping[str, np.ndarray]) -> LanguageTrace:
        edge_count = len(self._tokens[0]) - 1
        text = text_of(torch.tensor(np.vstack(self._tokens))[None], first=edge_count + 1)
        edges = self.context.labels()[:edge_count]
        walk = self.context.nodes[edge_count + 1 :]
        steps = [START, *(f"step {step} at {node}" for step, node in enumerate(walk))]
        return LanguageTrace(self._network, text, edges, steps, self._overwrite, silenced)
