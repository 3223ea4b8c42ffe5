"""The five steps put together: one row for each thing that has to hold, with its margin.

If all hold, then after any prefix of the teacher's walk every coordinate of the output has the sign
of the teacher's symbol. Rounding then gives the teacher's token, and induction gives the walk.
"""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from innersearch.proving.attention import BOUND_SLACK, Reading, Trees, leak, reading
from innersearch.proving.bounds import SIGNS, Box, Token, through
from innersearch.proving.cases import CHOICES, SYMBOLS, Case, Search, Source
from innersearch.proving.coordinate import Head, Network, OutOfReachError
from innersearch.proving.programs import least_output
from innersearch.tokens.kinds import RELATIONS, STATE

ALLOWANCE = 0.01  # for rounding and for the solver; a symbol's coordinate has size 1
FIRST_KNOTS, SOLVER_KNOTS = 65, 17


class Finding(NamedTuple):
    """What a head reads, with its lead; or what a register gets, with its least coordinate."""

    case: str
    part: str
    what: str
    margin: float
    needed: float

    @property
    def holds(self) -> bool:
        return bool(self.margin >= self.needed)


def findings(network: Network, search: Search, trees: Trees) -> Iterator[Finding]:
    if len(network.layers) > 1 and not search.views:
        raise OutOfReachError("it has more than the one layer that this search needs")
    tokens = first_tokens(network, search, trees)
    for layer in range(len(network.layers) - 1):
        readings = earlier_readings(network.layers[layer], tokens, search, trees)
        for kind, by_head in readings.items():
            yield from _described(kind, by_head, trees)
        tokens = next_tokens(network, layer, tokens, readings)
    for case in search.cases:
        by_head = last_readings(network, tokens, case, trees)
        yield from _described(case.name, by_head, trees)
        for register, symbol in case.wanted.items():
            margin = least_coordinate(network, tokens, by_head, register, symbol)
            yield Finding(case.name, f"output {register}", SYMBOLS[symbol], margin, ALLOWANCE)


def first_tokens(network: Network, search: Search, trees: Trees) -> dict[str, Token]:
    """Each kind of token, after the first FFN."""
    largest = trees.reward_bound * (1 + BOUND_SLACK)
    tokens, knots = {}, np.unique(largest * np.linspace(-1, 1, FIRST_KNOTS))
    for kind, registers in search.symbols.items():
        symbols = SIGNS @ np.array([network.unit(name) for name in registers])
        z = symbols / math.sqrt(network.dimension) + sum(map(network.unit, search.ones[kind]))
        z = z + (kind != STATE) * knots[:, None, None] * network.unit("reward")
        tokens[kind] = through(network.ffns[0], Token(knots, Box(z, z)), len(network.scalars))
    return tokens


def earlier_readings(
    heads: dict[str, Head], tokens: dict[str, Token], search: Search, trees: Trees
) -> dict[str, dict[str, Reading]]:
    return {
        kind: {name: reading(head.score, tokens, kind, view, trees) for name, head in heads.items()}
        for kind, view in search.views.items()
    }


def next_tokens(
    network: Network, layer: int, tokens: dict[str, Token], readings: dict[str, dict[str, Reading]]
) -> dict[str, Token]:
    """After a layer that is not the last. A head's output lies in the hull of its sources."""
    knots = np.unique(np.concatenate([token.knots for token in tokens.values()]))
    tokens, after = {kind: token.at(knots) for kind, token in tokens.items()}, {}
    for kind, (_, box) in tokens.items():
        for name, head in network.layers[layer].items():
            read = [_value(source, head, tokens) for source in readings[kind][name].near]
            box = box.plus(reduce(Box.joined, read).widened(leak(head.value, tokens)))
        after[kind] = through(network.ffns[layer + 1], Token(knots, box), len(network.scalars))
    return after


def last_readings(
    network: Network, tokens: dict[str, Token], case: Case, trees: Trees
) -> dict[str, Reading]:
    heads = network.layers[-1].items()
    return {name: reading(head.score, tokens, STATE, case.view, trees) for name, head in heads}


def least_coordinate(
    network: Network,
    tokens: dict[str, Token],
    readings: dict[str, Reading],
    register: str,
    symbol: str,
) -> float:
    """Of the register times the symbol's sign, over every pattern of signs of the named nodes."""
    least, named = math.inf, sorted({"p", "v", symbol})
    query = tokens[STATE].thinned(SOLVER_KNOTS).box
    for pattern in product((1, -1), repeat=len(named)):
        signs = dict(zip(named, pattern, strict=True))
        hulls = [_with_signs(query, "pv", signs)]
        for name, head in network.layers[-1].items():
            hulls.append(_hull(head, tokens, readings[name], signs))
        goal = signs[symbol] * math.sqrt(network.dimension) * network.unit(register)
        bound = least_output(network.ffns[-1], goal, hulls)
        if not bound >= ALLOWANCE:
            return bound
        least = min(least, bound)
    return least


def _value(source: Source, head: Head, tokens: dict[str, Token]) -> Box:
    value = tokens[source.kind].box.mapped(head.value)
    # A source of the query's own node has its reward and its signs. Another may have any.
    return value if source.relation == "own" else value.hull(axis=(0, 1))


def _hull(head: Head, tokens: dict[str, Token], read: Reading, signs: dict[str, int]) -> Box:
    """What a head of the last layer may add: [box, z]."""
    boxes = []
    for source, is_near in read.near.items():
        value = tokens[source.kind].mapped(head.value)
        first, last = np.flatnonzero(np.broadcast_to(is_near, value.knots.shape))[[0, -1]]
        value = value.at(value.knots[first : last + 1])
        symbols = "vb" if source in CHOICES and read.ordered else RELATIONS[source.relation]
        boxes.append(_with_signs(value.thinned(SOLVER_KNOTS).box, symbols, signs))
    stacked = Box(*(np.vstack(ends) for ends in zip(*boxes, strict=True)))
    return stacked.widened(leak(head.value, tokens))


def _with_signs(box: Box, symbols: str, signs: dict[str, int]) -> Box:
    """The boxes of all knots, for each pattern that agrees with the signs that are given."""
    agrees = [
        all(signs.get(symbol, sign) == sign for symbol, sign in zip(symbols, pair, strict=True))
        for pair in SIGNS
    ]
    return Box(*(end[:, agrees].reshape(-1, end.shape[-1]) for end in box))


def _described(case: str, readings: dict[str, Reading], trees: Trees) -> Iterator[Finding]:
    for name, read in readings.items():
        sources = [
            f"{source.kind} (best child)" if source in CHOICES and read.ordered else str(source)
            for source in read.near
        ]
        yield Finding(case, f"head {name}", ", ".join(sources), read.lead, trees.needed_lead)
