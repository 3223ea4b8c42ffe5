"""The argument for a language model: in each situation, by how much the right word leads.

It follows `networks/language.py` with intervals, and allows for what a Llama's float32 does to each
line of that. docs/llama.md derives the allowances.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from array_api_compat import array_namespace

from innersearch.proving.intervals import Array, Interval, OutOfReachError, interval
from innersearch.proving.situations import ENDS, NAMED, PRODUCTS, Table, table
from innersearch.tokens.text import LEVEL_CODE

COHERENCE = 1 / 8
# Each is a share of the sum of the terms' sizes.
MAP_ERROR = 2.0**-14  # of a norm and a linear map, with the errors of the front layers
SCORE_ERROR = 3 * MAP_ERROR
READ_ERROR = 2.0**-8  # of a head's output, and of the last MLP's use of it
NEEDED_LEAD = 20  # sources that trail by more get under 2^-14 together, even 2^14 of them
NEEDED_MARGIN = 2.0**-4  # it outweighs the logits of the words that are no names
# Within these limits nothing overflows, RMSNorm changes little, and the allowances hold.
MOST_WEIGHT, MOST_WIDTH, MOST_NORM = 2.0**20, 64, 2.0**10
LEAST_SILU = -0.27847  # it lies between the inputs -1.2785 and -1.2784

Weights = Mapping[str, Array]
# From how far a source trails to 1 if a head may read it, and to 0 if it is ruled out.
Nearness = Callable[[Array], Array]


def is_near(trails: np.ndarray) -> np.ndarray:
    return (trails <= NEEDED_LEAD).astype(float)


def margins(weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """[situation]: a lower bound on the lead of the right word's logit over every other."""
    for name, matrix in weights.items():
        if max(matrix.shape) > MOST_WIDTH or not np.abs(matrix).max() <= MOST_WEIGHT:
            raise OutOfReachError(f"its matrix {name} is too large for float32's allowances")
    in_float64 = {name: matrix.astype(np.float64) for name, matrix in weights.items()}
    found = outcome(in_float64, table(), is_near)
    return np.where(found.squared_norms <= MOST_NORM**2, found.margins, -np.inf)


class Outcome(NamedTuple):
    margins: Array  # [case]
    squared_norms: Array  # of what the layers write into the step, at any point


def outcome(weights: Weights, cases: Table, nearness: Nearness) -> Outcome:
    return _Bounds(weights, cases, nearness).outcome()


class _Bounds:
    def __init__(self, weights: Weights, cases: Table, nearness: Nearness):
        self.weights, self.cases, self.nearness = weights, cases, nearness
        self.xp = array_namespace(cases.own)
        self.code = self.constant(np.vstack([LEVEL_CODE, 0 * LEVEL_CODE[0]]))  # [level, k]

    def constant(self, values: object) -> Array:
        return self.xp.asarray(values, dtype=self.cases.own.dtype, device=self.cases.own.device)

    def outcome(self) -> Outcome:
        w, xp = self.weights, self.xp
        # The first scalar is always 1, and the others start at 0.
        start = self.constant(np.eye(1, w["gate"].shape[1]).repeat(len(self.cases.own), axis=0))
        before = interval(start).widened(MAP_ERROR * start)
        near = self.near(w["first_pairs"], w["first_query"], before)
        scalars = _Scalars(self, before, w["first_value"], near)
        units = _silu(scalars.mapped(w["gate"])) * scalars.mapped(w["up"])
        identity = self.constant(np.eye(start.shape[1]))
        passed = scalars.mapped(identity)
        before = passed + _linear(w["down"], units)

        near = self.near(w["last_pairs"], w["last_query"], before)
        scalars = _Scalars(self, before, w["last_value"], near)
        gates = _silu(scalars.mapped(w["last_gate"]))
        gains = gates @ w["last_up"]  # [case, register]: the step's two symbols, and each head's
        named = (gains[:, :2, None] * self.cases.own).total(axis=1)  # [case, name]

        # A head gives each named symbol a coefficient, and may spend the rest on strangers.
        ends = self.constant([[[end == name for name in NAMED] for end in each] for each in ENDS])
        is_stranger = self.constant([[end == "x" for end in each] for each in ENDS])
        reads = xp.max(near, axis=3)  # [case, head, ends]
        of_ends = gains[:, 2:, None] * w["last_ends"]  # [case, head, parent or child]
        of_names = (of_ends[:, :, None, :, None] * ends).total(axis=3)
        named += self.mixture(of_names, reads).total(axis=1)
        positive = interval(xp.clip(of_ends.high, min=0)) @ is_stranger.T
        spent = interval(of_ends.size) @ is_stranger.T
        best_stranger, strangers = (
            self.mixture(each[..., None], reads).total(axis=(1, 2)) for each in (positive, spent)
        )

        wanted = (named * self.cases.wanted).total(axis=1)
        others = named * (1 - self.cases.wanted)
        rival = xp.maximum(xp.max(others.high, axis=1), best_stranger.high)
        overlapping = interval(others.size).total(axis=1) + strangers
        sizes = interval(gates.size) @ abs(w["last_up"])
        stray = sizes[:, :2].total(axis=1) + (sizes[:, 2:] @ abs(w["last_ends"])).total(axis=1)
        lead = (wanted - rival) * (1 - COHERENCE) - overlapping * (2 * COHERENCE)

        read = interval(abs(w["last_ends"])).total(axis=(0, 1))
        parts = [passed, before, scalars.mapped(identity), (stray + read)[:, None] * 2.0]
        first, *rest = ((part * part).total(axis=1) for part in parts)
        return Outcome((lead - stray * (2 * READ_ERROR)).low, sum(rest, first).high)

    def near(self, pairs: Array, query: Array, scalars: Interval) -> Array:
        """[case, head, ends, level]. A source is ruled out if it trails one that must exist."""
        cases, xp, heads = self.cases, self.xp, len(pairs)
        is_same = self.constant(np.eye(len(PRODUCTS), 1))
        products = interval(is_same).widened(COHERENCE * (1 - is_same))
        # Two sources share the query, so the difference of their keys is taken first.
        by_ends = interval(pairs.reshape(heads, 4)) @ cases.leads @ products
        by_ends = by_ends.rearranged(lambda end: end[..., 0].mT)  # [case, rival, head, ends]
        keys = self.code[cases.rival_levels][:, :, None] - self.code  # [case, rival, level, k]
        by_level = _mapped(scalars, query)[:, None] @ keys.mT  # [case, rival, head, level]

        of_scalars = _mapped(interval(scalars.size + 1), abs(query)).total(axis=2)
        errors = (of_scalars + interval(abs(pairs)).total(axis=(1, 2))) * (2 * SCORE_ERROR)
        by_ends -= errors[:, None, :, None]
        trails = xp.max((by_ends[..., None] + by_level[:, :, :, None]).low, axis=1)
        return self.nearness(trails) * cases.exists[:, None]

    def mixture(self, values: Interval, near: Array) -> Interval:
        """The hull of the values [case, head, source, …] that are near: [case, head, …]."""
        whole, near = values.hull(axis=2), near[..., None]
        low = near * values.low + (1 - near) * whole.high
        high = near * values.high + (1 - near) * whole.low
        return Interval(low, high).hull(axis=2)[:, :, 0]


class _Scalars:
    """After a layer's heads. A map of them takes the hull of its values, which loses less."""

    def __init__(self, bounds: _Bounds, before: Interval, value: Array, near: Array):
        self._bounds, self._before = bounds, before
        self._near = bounds.xp.max(near, axis=2)  # [case, head, level]
        self._values = interval(bounds.code) @ value.mT  # [head, level, scalar]
        self._value = value
        self._sizes = interval(abs(value)).total(axis=(0, 2)) + before.size

    def mapped(self, weight: Array) -> Interval:
        read = self._bounds.mixture((self._values @ weight.T)[None], self._near).total(axis=1)
        misread = interval((interval(weight) @ self._value).size).total(axis=(0, 2)) * READ_ERROR
        rounding = (self._sizes + 1.0) @ abs(weight).T * (2 * MAP_ERROR)
        return (self._before @ weight.T + read).widened((misread + rounding).high)


def _mapped(scalars: Interval, query: Array) -> Interval:
    """[case, scalar] by [head, k, scalar] to [case, head, k]."""
    flat = scalars @ query.reshape(-1, query.shape[2]).T
    return flat.rearranged(lambda end: end.reshape(len(end), *query.shape[:2]))


def _linear(weight: Array, inputs: Interval) -> Interval:
    errors = (interval(inputs.size) + 1.0) @ abs(weight).T * MAP_ERROR
    return (inputs @ weight.T).widened(errors.high)


def _silu(inputs: Interval) -> Interval:
    """It falls, and then rises. The widening covers our `tanh`, and the Llama's `exp`."""
    xp = array_namespace(inputs.low)
    first, last = (end * (1 + xp.tanh(end / 2)) / 2 for end in (inputs.low, inputs.high))
    holds_least = (inputs.low < -1.2784) & (inputs.high > -1.2785)
    low = xp.where(holds_least, LEAST_SILU, xp.minimum(first, last))
    return Interval(low, xp.maximum(first, last)).widened((inputs.size + 1) * 2.0**-18)
