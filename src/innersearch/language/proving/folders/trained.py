"""The trained matrices, read from a Llama's last two layers.

`language/proving/bounds.py` argues about a small network whose weights treat all coordinates of a
name alike. Each function here reads some of its matrices, and checks that the tensors compute just
what that network does with them.
"""

import numpy as np

from innersearch.language.format import DIMENSION
from innersearch.language.proving.folders.contexts import STEPS, rows_of
from innersearch.language.proving.folders.places import Places
from innersearch.language.proving.folders.scores import SOFTMAX_ERROR, ScoreForm, score_form
from innersearch.language.proving.folders.tensors import Head, Layer, Llama, Mlp
from innersearch.language.proving.folders.tokens import ROUNDING
from innersearch.proving.intervals import Interval, OutOfReachError

# `NEEDED_LEAD` is 0.59 more than its bound on the stray attention needs, and a lead has two scores.
MOST_FURTHER_SCORE = 1 / 4

Weights = dict[str, np.ndarray]


def heads_in(layer: str, heads: list[Head], tokens: Interval, llama: Llama, x: Places) -> Weights:
    """Return the matrices of the heads of the layer "first" or "last", whose input is `tokens`.

    A head that writes nothing to the trained registers gets matrices of zeros.
    """
    pairs = np.zeros((len(heads), 2, 2))
    queries = np.zeros((len(heads), len(x.code), len(x.scalars)))
    values = np.zeros((len(heads), len(x.scalars), len(x.code)))
    ends = np.zeros((len(heads), 2))
    # The ranges of the other coordinates are followed through the first layer, but not the last.
    checked = x.trained if layer == "first" else np.arange(tokens.low.shape[2])
    for index, head in enumerate(heads):
        if head.output[checked].any():
            read = x.reads[index] if layer == "last" and index < len(x.reads) else None
            values[index], ends[index] = _value_of(head, read, checked, x)
            pairs[index], queries[index] = _score_of(score_form(head, llama, x), tokens, x)
    found = {f"{layer}_pairs": pairs, f"{layer}_query": queries, f"{layer}_value": values}
    return found | {"last_ends": ends} if layer == "last" else found


def _value_of(
    head: Head, read: np.ndarray | None, checked: np.ndarray, x: Places
) -> tuple[np.ndarray, np.ndarray]:
    """Return what a head adds to the scalars for a code, and how it mixes an edge's two ends."""
    writes = head.output @ head.value  # [the reader's coordinate, the source's]
    tied = np.zeros_like(writes)
    value = tied[np.ix_(x.scalars, x.code)] = writes[np.ix_(x.scalars, x.code)]
    ends = np.zeros(2)
    if read is not None:
        ends = writes[read[0], [x.parent[0], x.child[0]]]
        tied[read, x.parent], tied[read, x.child] = ends
    sizes = abs(head.output[checked]) @ abs(head.value)  # larger than `writes` if terms cancel
    _require((writes[checked] == tied[checked]).all() and (sizes == abs(tied[checked])).all())
    # The bounds let the mean of the codes err, and then apply the matrix. So the value itself must
    # carry each coordinate of the code alone, and in one row.
    carried = head.value[head.output[x.scalars].any(axis=0)] != 0
    _require((carried.sum(axis=0) <= 1).all() and (carried.sum(axis=1) <= 1).all())
    return value, ends


def _score_of(form: ScoreForm, tokens: Interval, x: Places) -> tuple[np.ndarray, np.ndarray]:
    """Return a head's weights on two names, and on the code. The rest must add little."""
    own, ends = [x.previous, x.current], [x.parent, x.child]
    pairs = form.matrix[np.ix_([each[0] for each in own], [each[0] for each in ends])]
    on_code = form.matrix[np.ix_(x.scalars, x.code)]
    tied = np.zeros_like(form.matrix)
    tied[np.ix_(np.concatenate(own), np.concatenate(ends))] = np.kron(pairs, np.eye(DIMENSION))
    tied[np.ix_(x.scalars, x.code)] = on_code

    sources = tokens.hull(axis=1)[:, 0]  # [context, coordinate]
    steps = sources[rows_of(STEPS)]
    further = (steps @ (form.matrix - tied) @ sources.rearranged(np.transpose)).size
    # The bounds have their own allowance for the rounding of the tied terms.
    errors = abs(form.errors - form.roundings * ROUNDING * abs(tied))
    further += steps.size @ errors @ sources.size.T
    further += form.by_distance.size.max() * sources.size[:, x.one].max() ** 2
    _require(1.01 * further.max() + SOFTMAX_ERROR <= MOST_FURTHER_SCORE)
    return pairs, on_code.T


def first_mlp_in(mlp: Mlp, x: Places) -> Weights:
    """Return the matrices of the first trained MLP, which may touch the scalars alone."""
    others = np.setdiff1d(np.arange(len(mlp.down)), x.scalars)
    _require(len(mlp.gate) > 0)
    _require(not (mlp.gate[:, others].any() or mlp.up[:, others].any() or mlp.down[others].any()))
    return {"gate": mlp.gate[:, x.scalars], "up": mlp.up[:, x.scalars], "down": mlp.down[x.scalars]}


def last_mlp_in(layer: Layer, top: np.ndarray, x: Places) -> tuple[Weights, Mlp]:
    """Return the matrices of the last trained MLP, and the units that are no part of it.

    Each trained gate has one unit for each coordinate of the name that is written.
    """
    mlp = layer.mlp
    is_trained = mlp.down[x.trained].any(axis=0)
    by_coordinate = [np.flatnonzero(row) for row in mlp.down[x.written]]
    _require(len({len(units) for units in by_coordinate}) == 1)
    units = np.array(by_coordinate)  # [coordinate of a name, gate]
    # Each trained unit writes just one coordinate, which lies in `written`.
    _require(0 < units.size == is_trained.sum() == np.count_nonzero(mlp.down[:, is_trained]))
    gates = mlp.gate[units]  # [coordinate of a name, gate, coordinate]
    ups = mlp.up[units] * mlp.down[x.written[:, None], units][..., None]

    mixed = np.array([x.previous, x.current, *x.reads])  # [register, coordinate of a name]
    last_gate = gates[0][:, x.scalars]
    last_up = ups[0][:, mixed[:, 0]]
    last_end = (
        ups[0][:, x.scalars[0]] / top[0]
    )  # the first scalar is 1, so this adds the top's name
    tied_gates, tied_ups = np.zeros((2, *gates.shape))
    tied_gates[:, :, x.scalars] = last_gate
    for coordinate in range(DIMENSION):
        tied_ups[coordinate][:, mixed[:, coordinate]] = last_up
        tied_ups[coordinate][:, x.scalars[0]] = last_end * top[coordinate]
    _require((gates == tied_gates).all() and (ups == tied_ups).all())

    last_up = np.pad(last_up, ((0, 0), (0, len(layer.heads) - len(x.reads))))
    weights = {"last_gate": last_gate, "last_up": last_up, "last_end": last_end}
    return weights, mlp.of_units(~is_trained)


def _require(holds: object) -> None:
    if not holds:
        raise OutOfReachError("its last two layers do not have the tied form of a trained model")
