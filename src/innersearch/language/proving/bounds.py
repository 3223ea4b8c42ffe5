"""The argument for a language model: in each situation, by how much the right word leads.

It follows `forward` in `language/network.py`, with intervals in place of numbers, in four parts.

1. A head cannot read a source whose score trails far behind that of a source which must exist.
2. So a head gives some mixture of the other sources, and we keep the range of all such mixtures.
3. Those ranges pass through the first MLP, the last heads and the last gates.
4. The output is then a sum of names, each with a coefficient in a known range. Different names are
   nearly orthogonal, so that bounds the lead of the right word's logit over every other.

A compiled Llama computes the same, but in float32, with an RMSNorm before each block, and from
edges and steps that its two fixed layers have built with small errors. The allowances cover all
that. docs/llama-proof.md derives them, and `folders/` holds a Llama to them.
The axes are those of `tables.py`, where a *case* is one situation.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import array_namespace

from innersearch.language.format import DIMENSION, LEVEL_CODE
from innersearch.language.proving.situations import STRANGER
from innersearch.language.proving.tables import (
    INNER_PRODUCTS,
    NAMED_ROLES,
    WITH_ITSELF,
    Table,
    ends_with_role,
    products_in_a_lead,
)
from innersearch.proving.intervals import Array, Interval, OutOfReachError, interval

COHERENCE = 1 / 8  # the largest size of the inner product of two different names
NEEDED_LEAD = 20  # sources that trail by more get under 2^-14 together, even 2^14 of them
NEEDED_MARGIN = 2.0**-4  # it outweighs the logits of the words that are no names

# The allowances for rounding. Each is a share of the sum of the terms' sizes.
MAP_ERROR = 2.0**-14  # of a norm and a linear map, with the errors of the fixed layers
SCORE_ERROR = 3 * MAP_ERROR  # of the query's map, the key's map and their product
READ_ERROR = 2.0**-8  # of a head's output and its use, with what the ruled-out sources add
SILU_ERROR = 2.0**-18  # of our `tanh`, and of the Llama's `exp`

# Within these limits nothing overflows, RMSNorm changes little, and the allowances hold.
MOST_WEIGHT = 2.0**20
MOST_WIDTH = 64
MOST_NORM = 2.0**10

# SiLU falls to its least value at an input between these two, and rises from there.
SILU_TURNS_BETWEEN = (-1.2785, -1.2784)
LEAST_SILU = -0.27847


class Arithmetic(NamedTuple):
    """What the bounds are computed with. Training passes a quicker one, which has gradients."""

    exact: Callable[[Array], Any]  # makes an interval that holds just these numbers
    between: Callable[[Array, Array], Any]  # makes an interval from its ends
    nearness: Callable[[Array], Array]  # 0 where a source trails enough to be ruled out, else 1


def are_far_apart(names: np.ndarray) -> bool:
    """Return whether names, [name, d], are sign vectors that overlap by at most `COHERENCE`."""
    if (abs(names) != DIMENSION**-0.5).any():
        return False
    # These sums of multiples of 1/64 are exact.
    return bool(abs(names @ names.T - np.eye(len(names))).max() <= COHERENCE)


def is_near(trails: np.ndarray) -> np.ndarray:
    """Return 1 for each source that does not trail far enough to be ruled out, and else 0."""
    return np.where(trails > NEEDED_LEAD, 0.0, 1.0)


RIGOROUS = Arithmetic(interval, Interval, is_near)


def margins(weights: Mapping[str, np.ndarray], cases: Table) -> np.ndarray:
    """Return a margin for each case. If it is positive, the right name leads all others by that.

    To lead the words that are no names too, it must exceed `NEEDED_MARGIN`.
    """
    return StepBounds.of(weights, cases).margins()


class StepBounds:
    """Bounds on a step's way through both trained layers, in each of some situations."""

    def __init__(self, weights: Mapping[str, Array], cases: Table, arithmetic: Arithmetic):
        self.weights = weights
        self.cases = cases
        self.exact, self.between, self.nearness = arithmetic
        self.xp = array_namespace(cases.own)  # NumPy in a proof, and torch in training
        blanks_code = np.zeros_like(LEVEL_CODE[0])
        self.code = self.constant(np.vstack([LEVEL_CODE, blanks_code]))  # [level, k]
        self.identity = self.constant(np.eye(weights["gate"].shape[1]))  # [scalar, scalar]

        # The first scalar is always 1, and the others start at 0.
        exact_start = self.identity[[0] * len(cases.own)]  # [case, scalar]
        start = self.exact(exact_start).widened(MAP_ERROR * exact_start)

        self.first_near = self._near_sources("first", start)
        first = AfterHeads(self, start, weights["first_value"], self.first_near)
        units = self._silu(first.mapped(weights["gate"])) * first.mapped(
            weights["up"]
        )  # [case, unit]
        self.after_first_heads = first.mapped(self.identity)  # [case, scalar]
        self.after_mlp = self.after_first_heads + self._rounded_map(weights["down"], units)

        self.last_near = self._near_sources("last", self.after_mlp)
        self.last = AfterHeads(self, self.after_mlp, weights["last_value"], self.last_near)
        self.last_gates = self._silu(self.last.mapped(weights["last_gate"]))  # [case, gate]

    @classmethod
    def of(cls, weights: Mapping[str, np.ndarray], cases: Table) -> "StepBounds":
        """Return the bounds of a proof, in float64, for weights within the allowances' limits."""
        for name, matrix in weights.items():
            if max(matrix.shape) > MOST_WIDTH or not np.abs(matrix).max() <= MOST_WEIGHT:
                raise OutOfReachError(f"its matrix {name} is too large for float32's allowances")
        # A Llama takes the top's name from the first scalar, so that must stay 1.
        writers = [weights["down"][0], weights["first_value"][:, 0], weights["last_value"][:, 0]]
        if any(row.any() for row in writers):
            raise OutOfReachError("its layers write to the first scalar, which must stay 1")
        in_float64 = {name: matrix.astype(np.float64) for name, matrix in weights.items()}
        return cls(in_float64, cases, RIGOROUS)

    def constant(self, values: object) -> Array:
        """Return the values as an array of the same library and type as the cases."""
        return self.xp.asarray(values, dtype=self.cases.own.dtype, device=self.cases.own.device)

    # Part 1: what a head can read

    def _near_sources(self, layer: str, scalars: Interval) -> Array:
        """Return [case, head, shape, level], with 1 for each source that a head may read.

        A score has one part from the names, and one from the reward. We bound the lead of each
        witness over each source, and not the two scores, since the terms that they share cancel.
        """
        by_names = self._leads_by_names(layer)[
            self.cases.witness_kinds
        ]  # [case, witness, head, shape]
        by_rewards = self._leads_by_rewards(layer, scalars)  # [case, witness, head, level]
        errors = self._errors_of_two_scores(layer, scalars)  # [case, head]

        least_by_names = self.exact(by_names.widened(errors.high[:, None, :, None]).low)
        least_by_rewards = self.exact(by_rewards.low)
        leads = least_by_names[:, :, :, :, None] + least_by_rewards[:, :, :, None, :]
        trails = self.xp.max(leads.low, axis=1)  # behind the witness that is surest to lead it
        return self.nearness(trails) * self.cases.exists[:, None]

    def _leads_by_names(self, layer: str) -> Interval:
        """Return [kind of witness, head, shape]: what the names add to a witness's lead."""
        is_one = self.constant([[product == WITH_ITSELF] for product in INNER_PRODUCTS])
        products = self.exact(is_one).widened(COHERENCE * (1 - is_one))  # [inner product, 1]
        term_weights = self.exact(self.weights[f"{layer}_pairs"].reshape(-1, 4))  # [head, term]
        # [kind of witness, shape, head, inner product]
        coefficients = term_weights @ self.constant(products_in_a_lead())
        leads = (coefficients @ products)[..., 0]  # [kind of witness, shape, head]
        return leads.rearranged(lambda bound: bound.mT)

    def _leads_by_rewards(self, layer: str, scalars: Interval) -> Interval:
        """Return [case, witness, head, level]: what the rewards add to a witness's lead."""
        queries = _queries(scalars, self.weights[f"{layer}_query"])  # [case, head, k]
        witness_keys = self.code[self.cases.witness_levels]  # [case, witness, k]
        differences = witness_keys[:, :, None] - self.code  # [case, witness, level, k]
        return queries[:, None] @ differences.mT

    def _errors_of_two_scores(self, layer: str, scalars: Interval) -> Interval:
        """Return [case, head]: how much rounding can change the difference of two scores."""
        query_sizes = abs(self.weights[f"{layer}_query"])
        # Each input counts as at least 1, which covers underflow.
        of_rewards = _queries(self.exact(scalars.size) + 1.0, query_sizes).total(axis=2)
        of_names = self.exact(abs(self.weights[f"{layer}_pairs"])).total(axis=(1, 2))
        return (of_rewards + of_names) * (2 * SCORE_ERROR)

    # Part 2: what a head gives

    def mixture(self, values: Interval, near: Array) -> Interval:
        """Return the range of all weighted means of the values whose sources are near.

        `values` is [case, head, source, part], `near` is [case, head, source], and the result is
        [case, head, part]. Some source is always near, since none leads the one that scores most.
        """
        # A source that is not near takes the opposite end of the whole range, so it widens nothing.
        xp, near = self.xp, near[..., None]
        lows, highs = values.low, values.high
        lowest = xp.min(lows, axis=2, keepdims=True)
        highest = xp.max(highs, axis=2, keepdims=True)
        low = xp.min(near * lows + (1 - near) * highest, axis=2)
        high = xp.max(near * highs + (1 - near) * lowest, axis=2)
        return self.between(low, high)

    # Part 3: the MLPs. `AfterHeads` has the maps that follow a layer's heads.

    def _rounded_map(self, weight: Array, inputs: Interval) -> Interval:
        """Return the range of a linear map of the inputs, as float32 computes it."""
        errors = (self.exact(inputs.size) + 1.0) @ abs(weight).T * MAP_ERROR
        return (inputs @ weight.T).widened(errors.high)

    def _silu(self, inputs: Interval) -> Interval:
        """Return the range of SiLU. It lies between the values at the ends, unless SiLU turns."""
        xp, first, last = self.xp, inputs.low, inputs.high
        at_first, at_last = (end * (1 + xp.tanh(end / 2)) / 2 for end in (first, last))
        earliest_turn, latest_turn = SILU_TURNS_BETWEEN
        may_turn = (first < latest_turn) & (last > earliest_turn)
        low = xp.where(may_turn, LEAST_SILU, xp.minimum(at_first, at_last))
        high = xp.maximum(at_first, at_last)
        return self.between(low, high).widened((inputs.size + 1) * SILU_ERROR)

    # Part 4: the lead of the right word

    def margins(self) -> np.ndarray:
        """Return [case]: the margin, or -inf where RMSNorm might change a step that is large."""
        return np.where(self._squared_norms() <= MOST_NORM**2, self.unchecked_margins(), -np.inf)

    def unchecked_margins(self) -> Array:
        """Return [case]: if it is positive, a lower bound on the right name's lead over any other.

        The output is y = w·a + r·b + Σ cᵢ·eᵢ, where a is the right name, b is another one, and the
        eᵢ are the rest. Names have length 1, and different ones overlap by at most ε. So the lead

            ⟨y, a⟩ - ⟨y, b⟩ = (w - r)(1 - ⟨a, b⟩) + Σ cᵢ (⟨eᵢ, a⟩ - ⟨eᵢ, b⟩)

        is at least (w - r)(1 - ε) - 2ε Σ|cᵢ|, provided that w ≥ r, as a positive bound implies.
        We take the largest r, which is at least the 0 of a name that the output does not hold.

        The step also adds e times the top's name to y. The top may have any role, so we assume the
        worst: that changes a lead by up to |e|(1 + ε). Where the walk must end, the same goes for
        y. The top's name then leads by at least e(1 - ε) less (1 + ε) times all the sizes in y.
        """
        gains = (
            self.last_gates @ self.weights["last_up"]
        )  # [case, the step's two names and each head]
        own_gains, head_gains = gains[:, :2], gains[:, 2:]
        # A head passes on a fixed mixture of its source's two ends.
        end_gains = head_gains[:, :, None] * self.weights["last_ends"]  # [case, head, end]
        near_shapes = self.xp.max(self.last_near, axis=3)  # [case, head, shape]

        named = (own_gains[:, :, None] * self.cases.own).total(axis=1)  # [case, named role]
        named += self._named_coefficients(end_gains, near_shapes)
        positive_gains = self.xp.clip(end_gains.high, min=0)
        best_stranger = self._sum_over_strangers(positive_gains, near_shapes)
        all_strangers = self._sum_over_strangers(end_gains.size, near_shapes)

        right = (named * self.cases.wanted).total(axis=1)
        others = named * (1 - self.cases.wanted)  # with a 0 in the right name's place
        best_other = self.xp.maximum(self.xp.max(others.high, axis=1), best_stranger.high)
        all_others = self.exact(others.size).total(axis=1) + all_strangers
        of_top = (self.last_gates @ self.weights["last_end"][:, None])[:, 0]
        lead_of_node = (right - best_other) * (1 - COHERENCE) - all_others * (2 * COHERENCE)
        lead_of_node = lead_of_node - self.exact(of_top.size) * (1 + COHERENCE)
        lead_of_end = of_top * (1 - COHERENCE) - all_others * (1 + COHERENCE)
        rounding = self._output_sizes() * (2 * READ_ERROR)  # of both logits
        lead = self.xp.where(self.cases.ends, lead_of_end.low, lead_of_node.low)
        return self.exact(lead).widened(rounding.high).low

    def _named_coefficients(self, end_gains: Interval, near_shapes: Array) -> Interval:
        """Return [case, named role]: what all the last heads add to each named node."""
        has_role = np.stack([ends_with_role(role) for role in NAMED_ROLES], axis=-1)
        flat = end_gains @ self.constant(has_role.reshape(2, -1))
        by_shape = flat.rearranged(
            lambda bound: bound.reshape(*near_shapes.shape, len(NAMED_ROLES))
        )
        return self.mixture(by_shape, near_shapes).total(axis=1)

    def _sum_over_strangers(self, end_gains: Array, near_shapes: Array) -> Interval:
        """Return [case]: the sum of these gains over all the strangers that the last heads read."""
        by_shape = self.exact(end_gains) @ self.constant(ends_with_role(STRANGER))
        return self.mixture(by_shape[..., None], near_shapes).total(axis=(1, 2))

    def _output_sizes(self) -> Interval:
        """Return [case]: the sum of the sizes of the output's terms, before any of them cancel."""
        sizes = self.exact(self.last_gates.size) @ abs(self.weights["last_up"])
        of_own_names, of_heads = sizes[:, :2], sizes[:, 2:] @ abs(self.weights["last_ends"])
        of_top = self.exact(self.last_gates.size) @ abs(self.weights["last_end"][:, None])
        return of_own_names.total(axis=1) + of_heads.total(axis=1) + of_top[:, 0]

    def _squared_norms(self) -> Array:
        """Return [case]: a bound on the squared norm of all that the two layers write in a step.

        The scalars take three values in turn, and the sum of their squares bounds each of them.
        """
        read_names = self.exact(abs(self.weights["last_ends"])).total(axis=(0, 1))
        names = (self._output_sizes() + read_names)[:, None] * 2.0  # twice, to cover rounding
        after_last_heads = self.last.mapped(self.identity)
        parts = [self.after_first_heads, self.after_mlp, after_last_heads, names]
        squares = [(part * part).total(axis=1) for part in parts]
        return sum(squares[1:], start=squares[0]).high


class AfterHeads:
    """The scalars once a layer's heads have added to them.

    We apply a linear map to each source's value first, and take the range of the mixtures last.
    The other order would forget that the scalars vary together.
    """

    def __init__(self, step: StepBounds, before: Interval, value: Array, near: Array):
        """`value` is the heads' matrix [head, scalar, k], and `near` says what they may read."""
        exact = step.exact
        self._step = step
        self._before = before  # [case, scalar]
        self._value = value
        self._near_levels = step.xp.max(near, axis=2)  # [case, head, level]
        self._added = exact(step.code) @ value.mT  # [head, level, scalar]
        self._sizes = exact(abs(value)).total(axis=(0, 2)) + before.size  # [case, scalar]

    def mapped(self, weight: Array) -> Interval:
        """Return [case, row]: the range of the scalars times a matrix [row, scalar]."""
        exact = self._step.exact
        by_level = (self._added @ weight.T)[None]  # [1, head, level, row]
        from_heads = self._step.mixture(by_level, self._near_levels).total(axis=1)
        mapped_values = exact(weight) @ self._value  # [head, row, k]
        misread = exact(mapped_values.size).total(axis=(0, 2)) * READ_ERROR
        # Both the heads' output map and this one round.
        rounding = (self._sizes + 1.0) @ abs(weight).T * (2 * MAP_ERROR)
        return (self._before @ weight.T + from_heads).widened((misread + rounding).high)


def _queries(scalars: Interval, query: Array) -> Interval:
    """Apply each head's matrix [head, k, scalar] to [case, scalar], which gives [case, head, k]."""
    heads, width, _ = query.shape
    flat = scalars @ query.reshape(heads * width, -1).T
    return flat.rearranged(lambda bound: bound.reshape(len(bound), heads, width))
