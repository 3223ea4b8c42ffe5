"""The argument for a language model: in each situation, by how much the right word leads.

It follows `networks/language.py` with intervals, and allows for what a Llama's float32 does to each
line of that. docs/llama-proof.md derives the allowances.
"""

from collections.abc import Callable, Mapping

import numpy as np
from array_api_compat import array_namespace

from innersearch.proving.intervals import Array, Interval, OutOfReachError, interval
from innersearch.proving.situations import ENDS, NAMED, PRODUCTS, Table, leads, table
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

# From how far a source trails to 1 if a head may read it, and to 0 if it is ruled out.
Nearness = Callable[[Array], Array]


def is_near(trails: np.ndarray) -> np.ndarray:
    return (trails <= NEEDED_LEAD).astype(float)


def margins(weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """[situation]. Where it is positive, the right word's logit leads every other by so much."""
    for name, matrix in weights.items():
        if max(matrix.shape) > MOST_WIDTH or not np.abs(matrix).max() <= MOST_WEIGHT:
            raise OutOfReachError(f"its matrix {name} is too large for float32's allowances")
    in_float64 = {name: matrix.astype(np.float64) for name, matrix in weights.items()}
    step = Step(in_float64, table(), is_near)
    return np.where(step.squared_norms() <= MOST_NORM**2, step.margins(), -np.inf)


class Step:
    """Bounds on a step's way through both layers, in some situations. Training passes tensors."""

    def __init__(self, weights: Mapping[str, Array], cases: Table, nearness: Nearness):
        self.weights, self.cases, self.nearness = weights, cases, nearness
        self.xp, w = array_namespace(cases.own), weights
        self.code = self.constant(np.vstack([LEVEL_CODE, 0 * LEVEL_CODE[0]]))  # [level, k]
        self.identity = self.constant(np.eye(w["gate"].shape[1]))

        # The first scalar is always 1, and the others start at 0.
        ones = self.identity[[0] * len(cases.own)]  # [case, scalar]
        start = interval(ones).widened(MAP_ERROR * ones)
        scalars = _Scalars(self, start, w["first_value"], self._near("first", start))
        units = _silu(scalars.mapped(w["gate"])) * scalars.mapped(w["up"])
        self.after_first_heads = scalars.mapped(self.identity)
        self.after_mlp = self.after_first_heads + _linear(w["down"], units)

        self.last_near = self._near("last", self.after_mlp)
        self.last_scalars = _Scalars(self, self.after_mlp, w["last_value"], self.last_near)
        self.gates = _silu(self.last_scalars.mapped(w["last_gate"]))

    def constant(self, values: object) -> Array:
        return self.xp.asarray(values, dtype=self.cases.own.dtype, device=self.cases.own.device)

    def margins(self) -> Array:
        """[case]. The output is a sum of symbols, and each has a coefficient in a known range."""
        w, xp, cases = self.weights, self.xp, self.cases
        gains = self.gates @ w["last_up"]  # [case, register]: the step's two symbols, and each head
        named = (gains[:, :2, None] * cases.own).total(axis=1)  # [case, name]

        # A head gives each named symbol a coefficient, and may spend the rest on strangers.
        is_named = self.constant([[[end == name for name in NAMED] for end in e] for e in ENDS])
        is_stranger = self.constant([[end == "x" for end in ends] for ends in ENDS])
        reads = xp.max(self.last_near, axis=3)  # [case, head, ends]
        of_ends = gains[:, 2:, None] * w["last_ends"]  # [case, head, parent or child]
        of_names = of_ends @ xp.reshape(xp.moveaxis(is_named, 1, 0), (2, -1))
        of_names = of_names.rearranged(lambda end: end.reshape(*reads.shape, len(NAMED)))
        named += self.mixture(of_names, reads).total(axis=1)
        positive = interval(xp.clip(of_ends.high, min=0)) @ is_stranger.T
        spent = interval(of_ends.size) @ is_stranger.T
        best_stranger = self.mixture(positive[..., None], reads).total(axis=(1, 2))
        strangers = self.mixture(spent[..., None], reads).total(axis=(1, 2))

        wanted = (named * cases.wanted).total(axis=1)
        others = named * (1 - cases.wanted)
        rival = xp.maximum(xp.max(others.high, axis=1), best_stranger.high)
        overlapping = interval(others.size).total(axis=1) + strangers
        lead = (wanted - rival) * (1 - COHERENCE) - overlapping * (2 * COHERENCE)
        return (lead - self._output_sizes() * (2 * READ_ERROR)).low

    def squared_norms(self) -> Array:
        """[case]: a bound on all that the two layers have written into the step, at any point."""
        read = interval(abs(self.weights["last_ends"])).total(axis=(0, 1))
        symbols = (self._output_sizes() + read)[:, None] * 2.0
        after_last_heads = self.last_scalars.mapped(self.identity)
        parts = [self.after_first_heads, self.after_mlp, after_last_heads, symbols]
        first, *rest = ((part * part).total(axis=1) for part in parts)
        return sum(rest, first).high

    def mixture(self, values: Interval, near: Array) -> Interval:
        """The hull of the values [case, head, source, …] that are near: [case, head, …]."""
        whole, near = values.hull(axis=2), near[..., None]
        low = near * values.low + (1 - near) * whole.high
        high = near * values.high + (1 - near) * whole.low
        return Interval(low, high).hull(axis=2)[:, :, 0]

    def _output_sizes(self) -> Interval:
        """[case]: the sum of the sizes of the output's terms."""
        sizes = interval(self.gates.size) @ abs(self.weights["last_up"])
        of_heads = sizes[:, 2:] @ abs(self.weights["last_ends"])
        return sizes[:, :2].total(axis=1) + of_heads.total(axis=1)

    def _near(self, layer: str, scalars: Interval) -> Array:
        """[case, head, ends, level]. A source is ruled out if it trails one that must exist."""
        pairs, query = self.weights[f"{layer}_pairs"], self.weights[f"{layer}_query"]
        cases, is_same = self.cases, self.constant(np.eye(len(PRODUCTS), 1))
        products = interval(is_same).widened(COHERENCE * (1 - is_same))
        # Two sources share the query, so the difference of their keys is taken first.
        by_ends = interval(pairs.reshape(-1, 4)) @ self.constant(leads()) @ products
        by_ends = by_ends.rearranged(lambda end: end[..., 0].mT)  # [kind of rival, head, ends]
        keys = self.code[cases.rival_levels][:, :, None] - self.code  # [case, rival, level, k]
        by_level = _queries(scalars, query)[:, None] @ keys.mT  # [case, rival, head, level]

        of_scalars = _queries(interval(scalars.size) + 1.0, abs(query)).total(axis=2)
        errors = (of_scalars + interval(abs(pairs)).total(axis=(1, 2))) * (2 * SCORE_ERROR)
        by_ends = by_ends[cases.rival_kinds] - errors[:, None, :, None]
        trails = self.xp.max((by_ends[..., None] + by_level[:, :, :, None]).low, axis=1)
        return self.nearness(trails) * cases.exists[:, None]


class _Scalars:
    """After a layer's heads. A map of them takes the hull of its values, which loses less."""

    def __init__(self, step: Step, before: Interval, value: Array, near: Array):
        self._step, self._before, self._value = step, before, value
        self._near = step.xp.max(near, axis=2)  # [case, head, level]
        self._values = interval(step.code) @ value.mT  # [head, level, scalar]
        self._sizes = interval(abs(value)).total(axis=(0, 2)) + before.size

    def mapped(self, weight: Array) -> Interval:
        read = self._step.mixture((self._values @ weight.T)[None], self._near).total(axis=1)
        misread = interval((interval(weight) @ self._value).size).total(axis=(0, 2)) * READ_ERROR
        rounding = (self._sizes + 1.0) @ abs(weight).T * (2 * MAP_ERROR)
        return (self._before @ weight.T + read).widened((misread + rounding).high)


def _queries(scalars: Interval, query: Array) -> Interval:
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
