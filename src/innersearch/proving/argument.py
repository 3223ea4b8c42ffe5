"""The five steps put together: one row for each thing that has to hold, with its margin.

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
from innersearch.proving.cases import CHOICES, SYMBOLS, SearchCases, Source, View
from innersearch.proving.certificates import Certificate, Program, least_value, program_for
from innersearch.proving.coordinate import Head, Network
from innersearch.proving.intervals import Interval, OutOfReachError, concatenated, interval
from innersearch.proving.proof import Finding
from innersearch.proving.rounding import Rounding
from innersearch.tokens.kinds import RELATIONS, STATE

FIRST_KNOTS, LAST_KNOTS = 33, 17
# Shares by which a run lets rewards miss R and Δ, as float32's 0.7 - 0.6 misses 0.1.
BOUND_SLACK, GAP_SLACK = 2**-19, 2**-13


class Setting(NamedTuple):
    """All that a statement assumes, apart from the gap."""

    nodes: int  # S
    reward_bound: float  # R
    coherence: float  # ε
    dtype: np.dtype


class Argument:
    """Only the choice among siblings depends on the gap, so all else is worked out once."""

    def __init__(
        self,
        network: Network,
        search: SearchCases,
        setting: Setting,
        suggest: Callable[[Program, float], Certificate],
    ):
        if len(network.layers) > 1 and not search.views:
            raise OutOfReachError("it has more than the one layer that this search needs")
        self._network, self._search, self._setting = network, search, setting
        self._suggest, self._least_coordinate = suggest, cache(self._least_over_signs)
        self._rounding = Rounding(setting.dtype, 3 * setting.nodes, network.width)
        self._needed = needed_lead(3 * setting.nodes)

        self.tokens = [self._first_tokens()]  # of each kind, before each layer
        self.earlier: list[dict[str, dict[str, Reading]]] = []  # by layer, query and head
        for layer in range(len(network.layers) - 1):
            views = search.views.items()
            self.earlier.append({kind: self._readings(layer, kind, view) for kind, view in views})
            self.tokens.append(self._next_tokens(layer))
        self.last = {case.name: self._readings(-1, STATE, case.view) for case in search.cases}

    @property
    def reads_other_nodes_early(self) -> bool:
        readings = (read for layer in self.earlier for by in layer.values() for read in by.values())
        return any(source.relation != "own" for read in readings for source in read.near)

    def findings(self, gap: float) -> Iterator[Finding]:
        for readings in self.earlier:
            for kind, by_head in readings.items():
                for head, read in by_head.items():
                    yield self._described(kind, head, read, sibling_lead=None)
        for case in self._search.cases:
            ordering = []  # the heads that read no child but the best
            for head, read in self.last[case.name].items():
                if (lead := self._sibling_lead(read, gap)) is not None:
                    ordering.append(head)
                yield self._described(case.name, head, read, lead)
            for register, symbol in case.wanted.items():
                margins = self._least_coordinate(case.name, register, symbol, tuple(ordering))
                yield Finding(case.name, f"output {register}", SYMBOLS[symbol], *margins)

    def _first_tokens(self) -> dict[str, Token]:
        network, unit = self._network, self._network.unit
        largest = (interval(self._setting.reward_bound) * (1 + BOUND_SLACK)).high
        knots, tokens = np.unique(largest * np.linspace(-1, 1, FIRST_KNOTS)), {}
        for kind, registers in self._search.symbols.items():
            symbols = SIGNS @ np.array([unit(name) for name in registers])
            z = symbols / math.sqrt(network.dimension) + sum(map(unit, self._search.ones[kind]))
            z = z + (kind != STATE) * knots[:, None, None] * unit("reward")
            tokens[kind] = Token(knots, interval(z))
        return self._through(0, tokens, _sizes(tokens))

    def _next_tokens(self, layer: int) -> dict[str, Token]:
        """After a layer that is not the last. A head's output lies in the hull of its sources."""
        heads, sizes = self._network.layers[layer], _sizes(self.tokens[layer])
        knots = np.concatenate([token.knots for token in self.tokens[layer].values()])
        tokens = {kind: token.refined(knots) for kind, token in self.tokens[layer].items()}
        error, after = self._rounding.of_layer(heads.values(), sizes, runs_on=True), {}
        for kind, (knots, box) in tokens.items():
            for name, head in heads.items():
                near = self.earlier[layer][kind][name].near
                read = reduce(Interval.joined, [_value(source, head, tokens) for source in near])
                box += read.widened(leak(head.value, tokens))
            after[kind] = Token(knots, box.widened(error))
        return self._through(layer + 1, after, self._rounding.sizes_after(heads.values(), sizes))

    def _through(self, index: int, tokens: dict[str, Token], sizes: np.ndarray) -> dict[str, Token]:
        ffn, scalars = self._network.ffns[index], len(self._network.scalars)
        error = self._rounding.of_ffn(ffn, sizes)
        return {kind: through(ffn, token, scalars, error) for kind, token in tokens.items()}

    def _readings(self, layer: int, query: str, view: View) -> dict[str, Reading]:
        tokens, found = self.tokens[layer], {}
        for name, head in self._network.layers[layer].items():
            error = self._rounding.of_score(head, _sizes(tokens))
            real = score_bounds(head.score, tokens, query, view, self._setting.coherence)
            computed = {source: scores.widened(error) for source, scores in real.items()}
            found[name] = reading(computed, view, self._needed)
        return found

    def _sibling_lead(self, read: Reading, gap: float) -> float | None:
        """If the best child rules its siblings out."""
        for source in set(CHOICES) & set(read.near):
            knots = self.tokens[-1][source.kind].knots
            lead = sibling_lead(read.scores[source], knots, gap * (1 - GAP_SLACK))
            if lead > self._needed:
                return lead
        return None

    def _least_over_signs(
        self, case: str, register: str, symbol: str, ordering: tuple[str, ...]
    ) -> tuple[float, float]:
        """The least of the register times the symbol's sign, and how much of it rounding may take.

        Both are scaled so that a symbol's coordinate is 1.
        """
        network, tokens, rounding = self._network, self.tokens[-1], self._rounding
        heads, sizes = network.layers[-1], _sizes(tokens)
        direction = math.sqrt(network.dimension) * network.unit(register)
        errors = rounding.of_ffn(network.ffns[-1], rounding.sizes_after(heads.values(), sizes))
        needed = float((interval(errors) @ direction).high)

        # The query and each head add one hull to the FFN's input. A part has symbols and boxes.
        error = rounding.of_layer(heads.values(), sizes, runs_on=False)
        hulls = [[("pv", tokens[STATE].thinned(LAST_KNOTS).box.widened(error))]]
        for name, head in heads.items():
            hulls.append(_hull(head, tokens, self.last[case][name], name in ordering))

        least, named = math.inf, sorted({"p", "v", symbol})
        for pattern in product((1, -1), repeat=len(named)):
            signs = dict(zip(named, pattern, strict=True))
            boxes = [concatenated([_with_signs(*part, signs) for part in hull]) for hull in hulls]
            program = program_for(network.ffns[-1], signs[symbol] * direction, boxes)
            bound = least_value(program, self._suggest(program, needed))
            least = min(least, float(interval(bound).low))
            if least <= needed:
                break
        return least, needed

    def _described(
        self, case: str, head: str, read: Reading, sibling_lead: float | None
    ) -> Finding:
        sources = [
            f"{source.kind} (best child)" if source in CHOICES and sibling_lead else str(source)
            for source in read.near
        ]
        lead = min(read.lead, sibling_lead or math.inf)
        return Finding(case, f"head {head}", ", ".join(sources), lead, self._needed)


def _sizes(tokens: dict[str, Token]) -> np.ndarray:
    return np.max([token.box.size.max(axis=(0, 1)) for token in tokens.values()], axis=0)


def _value(source: Source, head: Head, tokens: dict[str, Token]) -> Interval:
    value = tokens[source.kind].box @ head.value.T
    # A source of the query's own node has its reward and its signs. Another may have any.
    return value if source.relation == "own" else value.hull(axis=(0, 1))


def _hull(
    head: Head, tokens: dict[str, Token], read: Reading, is_ordering: bool
) -> list[tuple[str, Interval]]:
    """What a head of the last layer may add, for each of its sources."""
    parts, stray = [], leak(head.value, tokens)
    for source, is_near in read.near.items():
        knots, box = tokens[source.kind]
        places = np.flatnonzero(np.broadcast_to(is_near, knots.shape))
        span = slice(places[0], places[-1] + 1)
        value = Token(knots[span], box[span] @ head.value.T).thinned(LAST_KNOTS)
        symbols = "vb" if source in CHOICES and is_ordering else RELATIONS[source.relation]
        parts.append((symbols, value.box.widened(stray)))
    return parts


def _with_signs(symbols: str, box: Interval, signs: dict[str, int]) -> Interval:
    """The boxes of all knots, for each pattern that agrees with the signs that are given."""
    agrees = [
        all(signs.get(symbol, sign) == sign for symbol, sign in zip(symbols, pair, strict=True))
        for pair in SIGNS
    ]
    return box[:, agrees].rearranged(lambda end: end.reshape(-1, end.shape[-1]))
