"""The five steps put together: one finding for each thing that has to hold, with its margin.

If all hold, then after any prefix of the teacher's walk every coordinate of the computed output has
the sign of the teacher's symbol. Rounding then gives the teacher's token, and induction the walk.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from innersearch.proving.attention import (
    Reading,
    leak,
    needed_lead,
    reading,
    score_bounds,
    sibling_lead,
)
from innersearch.proving.bounds import SIGNS, Token, through
from innersearch.proving.cases import BEST_CHILD, CHOICES, SearchCases, Source, View
from innersearch.proving.certificates import Certificate, Program, least_value, program_for
from innersearch.proving.coordinate import Head, Network
from innersearch.proving.intervals import Interval, OutOfReachError, concatenated, interval
from innersearch.proving.proof import Finding
from innersearch.proving.rounding import Rounding
from innersearch.tokens.kinds import NODE, PARENT, RELATIONS, STATE, Relation, Symbol

FIRST_KNOTS = 33  # of a token before the first FFN
LAST_KNOTS = 17  # the most of each token that step 5 gets
TOKENS_PER_NODE = 3  # S nodes give at most S edges, and fewer than 2S states
# A run accepts rewards that miss their bounds a little, as float32's 0.7 - 0.6 misses 0.1.
BOUND_SLACK = 2**-19  # the share by which a reward may exceed R
GAP_SLACK = 2**-13  # the share by which a gap may fall short of Δ


class Setting(NamedTuple):
    """All that a statement assumes, apart from the gap."""

    nodes: int  # S
    reward_bound: float  # R
    coherence: float  # ε
    dtype: np.dtype


class Contribution(NamedTuple):
    """What the query itself, or one source of a head, may add to the last FFN's input."""

    symbols: Relation  # the two symbols whose signs the box depends on
    box: Interval  # [knot, signs, z]


class OutputMargin(NamedTuple):
    """How surely a register has a symbol's signs, in units of the size of a symbol's coordinate."""

    least: float  # a lower bound on a coordinate of the register, times the symbol's sign
    needed: float  # the most that the last FFN's rounding errors can take from it


class Argument:
    """The argument of docs/proof.md for one network, search and setting.

    Only the choice among siblings depends on the gap. So the bounds on tokens and scores are worked
    out once, and `findings` can be asked for many gaps. `suggest` proposes the certificates of
    step 5, and is not trusted.
    """

    def __init__(
        self,
        network: Network,
        search: SearchCases,
        setting: Setting,
        suggest: Callable[[Program, float], Certificate],
    ):
        if len(network.layers) > 1 and not search.views:
            raise OutOfReachError("it has more than the one layer that this search needs")
        self._network = network
        self._search = search
        self._setting = setting
        self._suggest = suggest
        self._cached_output_margin = cache(self._output_margin)
        most_tokens = TOKENS_PER_NODE * setting.nodes
        self._rounding = Rounding(setting.dtype, most_tokens, network.width)
        self._needed_lead = needed_lead(most_tokens)

        # The bounds on what each layer receives, by the layer and the kind of token.
        self.tokens = [self._first_tokens()]
        # What the heads before the last layer read, by the layer, the kind of query and the head.
        self.earlier: list[dict[str, dict[str, Reading]]] = []
        for layer in range(len(network.layers) - 1):
            views = search.views.items()
            self.earlier.append({kind: self._readings(layer, kind, view) for kind, view in views})
            self.tokens.append(self._next_tokens(layer))
        # What the last layer's heads read for the last token, by the case and the head.
        self.last = {case.name: self._readings(-1, STATE, case.view) for case in search.cases}

    @property
    def reads_other_nodes_early(self) -> bool:
        """Whether a head before the last layer may read a token of another node."""
        return any(
            source.relation != "own"
            for by_query in self.earlier
            for by_head in by_query.values()
            for read in by_head.values()
            for source in read.near
        )

    def findings(self, gap: float) -> Iterator[Finding]:
        """Yield what each head reads and each output's margin, if siblings are `gap` apart."""
        for by_query in self.earlier:
            for kind, by_head in by_query.items():
                for head, read in by_head.items():
                    yield self._head_finding(kind, head, read, sibling_lead=None)
        for case in self._search.cases:
            ordering = []  # the heads that read no child but the best
            for head, read in self.last[case.name].items():
                lead = self._sibling_lead(read, gap)
                if lead is not None:
                    ordering.append(head)
                yield self._head_finding(case.name, head, read, lead)
            for register, symbol in case.wanted.items():
                margin = self._cached_output_margin(case.name, register, symbol, tuple(ordering))
                part = f"output {register}"
                yield Finding(case.name, part, symbol.meaning, margin.least, margin.needed)

    def _first_tokens(self) -> dict[str, Token]:
        """Write down each kind of input token, and return its bounds after the first FFN."""
        unit = self._network.unit
        largest_reward = (interval(self._setting.reward_bound) * (1 + BOUND_SLACK)).high
        knots = np.unique(largest_reward * np.linspace(-1, 1, FIRST_KNOTS))
        tokens = {}
        for kind, registers in self._search.registers.items():
            signs = SIGNS @ np.array([unit(registers.parent), unit(registers.node)])  # [signs, z]
            embeddings = signs / math.sqrt(self._network.dimension)
            flags = sum(map(unit, registers.ones))  # [z]
            holds_reward = kind != STATE
            rewards = holds_reward * knots[:, None, None] * unit("reward")  # [knot, 1, z]
            tokens[kind] = Token(knots, interval(embeddings + flags + rewards))
        return self._through(0, tokens, _sizes(tokens))

    def _next_tokens(self, layer: int) -> dict[str, Token]:
        """Return the bounds after a layer that is not the last, and after the FFN that follows."""
        heads = self._network.layers[layer]
        sizes = _sizes(self.tokens[layer])
        # All kinds get the same knots, so that a query can add its own node's value knot by knot.
        all_knots = np.concatenate([token.knots for token in self.tokens[layer].values()])
        tokens = {kind: token.refined(all_knots) for kind, token in self.tokens[layer].items()}
        error = self._rounding.of_layer(heads.values(), sizes, runs_on=True)
        after = {}
        for kind, (knots, box) in tokens.items():
            for name, head in heads.items():
                # A head's output is a mixture of its sources' values, so it lies in their range.
                near = self.earlier[layer][kind][name].near
                values = [_value(source, head, tokens) for source in near]
                mixture = reduce(Interval.joined, values)
                box += mixture.widened(leak(head.value, tokens))
            after[kind] = Token(knots, box.widened(error))
        return self._through(layer + 1, after, self._rounding.sizes_after(heads.values(), sizes))

    def _through(self, index: int, tokens: dict[str, Token], sizes: np.ndarray) -> dict[str, Token]:
        """Return the bounds after the FFN of that index, whose inputs are at most `sizes`, [z]."""
        ffn = self._network.ffns[index]
        scalars = len(self._network.scalars)
        error = self._rounding.of_ffn(ffn, sizes)
        return {kind: through(ffn, token, scalars, error) for kind, token in tokens.items()}

    def _readings(self, layer: int, query: str, view: View) -> dict[str, Reading]:
        """Return what each head of a layer may read, for a kind of query with that view."""
        tokens = self.tokens[layer]
        found = {}
        for name, head in self._network.layers[layer].items():
            error = self._rounding.of_score(head, _sizes(tokens))
            real = score_bounds(head.score, tokens, query, view, self._setting.coherence)
            computed = {source: scores.widened(error) for source, scores in real.items()}
            found[name] = reading(computed, view, self._needed_lead)
        return found

    def _sibling_lead(self, read: Reading, gap: float) -> float | None:
        """Return the best child's lead over its siblings if that rules them out, or else None."""
        for source in set(CHOICES) & set(read.near):
            knots = self.tokens[-1][source.kind].knots
            lead = sibling_lead(read.scores[source], knots, gap * (1 - GAP_SLACK))
            if lead > self._needed_lead:
                return lead
        return None

    def _output_margin(
        self, case: str, register: str, symbol: Symbol, ordering: tuple[str, ...]
    ) -> OutputMargin:
        """Bound a register of the output, times the sign of the symbol that it should hold.

        `ordering` names the heads that read no child but the best. The search through the patterns
        of signs ends at the first that fails.
        """
        network = self._network
        rounding = self._rounding
        tokens = self.tokens[-1]
        heads = network.layers[-1]
        ffn = network.ffns[-1]
        sizes = _sizes(tokens)

        # This reads the register, on a scale at which a symbol's coordinate is ±1.
        direction = math.sqrt(network.dimension) * network.unit(register)  # [z]
        ffn_error = rounding.of_ffn(ffn, rounding.sizes_after(heads.values(), sizes))  # [z]
        needed = float((interval(ffn_error) @ direction).high)

        # The FFN's input is a sum: the query, and for each head a mixture of its contributions.
        layer_error = rounding.of_layer(heads.values(), sizes, runs_on=False)  # [z]
        query = tokens[STATE].thinned(LAST_KNOTS).box.widened(layer_error)
        summands = [[Contribution(RELATIONS["own"], query)]]
        for name, head in heads.items():
            summands.append(_contributions(head, tokens, self.last[case][name], name in ordering))

        # Try each pattern of signs of the parent, the node and the wanted symbol.
        least = math.inf
        fixed_symbols = sorted({PARENT, NODE, symbol})
        for pattern in product((1, -1), repeat=len(fixed_symbols)):
            signs = dict(zip(fixed_symbols, pattern, strict=True))
            hulls = [_boxes_with_signs(summand, signs) for summand in summands]
            program = program_for(ffn, signs[symbol] * direction, hulls)
            bound = least_value(program, self._suggest(program, needed))
            least = min(least, float(interval(bound).low))
            if least <= needed:
                break
        return OutputMargin(least, needed)

    def _head_finding(
        self, case: str, head: str, read: Reading, sibling_lead: float | None
    ) -> Finding:
        """Return the finding that lists a head's sources, with its least lead over the others."""
        sources = [
            f"{source.kind} (best child)" if source in CHOICES and sibling_lead else str(source)
            for source in read.near
        ]
        lead = min(read.lead, sibling_lead or math.inf)
        return Finding(case, f"head {head}", ", ".join(sources), lead, self._needed_lead)


def _sizes(tokens: dict[str, Token]) -> np.ndarray:
    """Return the largest absolute value that each entry of z has on any token: [z]."""
    by_kind = [token.box.size.max(axis=(0, 1)) for token in tokens.values()]
    return np.max(by_kind, axis=0)


def _value(source: Source, head: Head, tokens: dict[str, Token]) -> Interval:
    """Bound a source's value for each knot and pattern of the query, or for all at once."""
    value = tokens[source.kind].box @ head.value.T  # [knot, signs, z]
    if source.relation == "own":  # it has the query's reward and signs
        return value
    return value.hull(axis=(0, 1))  # [1, 1, z]: it may have any


def _contributions(
    head: Head, tokens: dict[str, Token], read: Reading, is_ordering: bool
) -> list[Contribution]:
    """Return what a head of the last layer may add, for each source that it may read."""
    leaked = leak(head.value, tokens)  # [z]
    contributions = []
    for source, is_near in read.near.items():
        knots, box = tokens[source.kind]
        # Keep the rewards from the first knot that may be read to the last. For the query's own
        # kind and node, the mask has one entry for all knots.
        near_knots = np.flatnonzero(np.broadcast_to(is_near, knots.shape))
        span = slice(near_knots[0], near_knots[-1] + 1)
        value = Token(knots[span], box[span] @ head.value.T).thinned(LAST_KNOTS)
        symbols = RELATIONS[source.relation]
        if source in CHOICES and is_ordering:
            symbols = Relation(parent=NODE, node=BEST_CHILD)
        contributions.append(Contribution(symbols, value.box.widened(leaked)))
    return contributions


def _boxes_with_signs(contributions: list[Contribution], signs: dict[Symbol, int]) -> Interval:
    """Return the boxes of every knot and each pattern that agrees with `signs`: [box, z].

    A symbol that `signs` does not name may have either sign.
    """
    boxes = []
    for symbols, box in contributions:
        agrees = [
            signs.get(symbols.parent, parent_sign) == parent_sign
            and signs.get(symbols.node, node_sign) == node_sign
            for parent_sign, node_sign in SIGNS
        ]
        kept = box[:, agrees]  # [knot, agreeing signs, z]
        boxes.append(kept.rearranged(lambda end: end.reshape(-1, end.shape[-1])))
    return concatenated(boxes)
